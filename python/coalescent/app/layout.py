"""What the app's one page holds."""

from collections.abc import Collection, Iterable
from typing import Any

from shiny import ui

import coalescent as co
from coalescent.app.analyses import ANALYSES, MENU
from coalescent.app.controls import CONTROLS, Control
from coalescent.output.reporting.page import STYLE

SOURCES = {"bundled": "Bundled", "files": "Your files", "table": "Type a table"}
TABLE = "name,12,57,90,count\nA,0,0,0,5\nB,1,0,0,3\nC,1,1,0,1\nD,0,0,1,2\n"
# These are in view at once, and the others under their headings.
USUAL = (
    "study",
    "fit_growth",
    "inheritance",
    "population_map",
    "dates",
    "site_mutation_rate",
    "generation_time",
)
_STYLE = """
.sidebar .shiny-input-container { margin-bottom: .1rem; width: 100% }
.sidebar .sidebar-content { gap: .5rem !important }
.control { margin-bottom: .6rem } .control .form-text { margin: 0; line-height: 1.25 }
#choices .control .shiny-input-container { margin-bottom: .1rem }
#sections section:first-child h2 { margin-top: 0 }
#main, #sections, #preview { margin: 0; max-width: 62em }
#preview section :is(h2, .table, .notes) { display: none }
"""


def _when(name: str, values: Iterable[str], *children: Any) -> ui.Tag:
    return ui.panel_conditional(f"{list(values)}.includes(input.{name})", *children)


def choices_of(control: Control, files: Collection[str]) -> dict[str, str]:
    words = [*control.choices, *(files if control.kind == "file" else ())]
    return {"": "not given"} | {word: word for word in words}


def widget(control: Control, prefix: str = "", value: Any = None, files: Collection[str] = ()) -> ui.Tag:
    name, label = prefix + control.keyword, control.label
    if control.kind == "switch":
        field = ui.input_checkbox(name, label, value is True)
    elif control.kind == "text":
        field = ui.input_text(name, label, value or "")
    elif control.kind == "choices":
        field = ui.input_checkbox_group(
            name, label, list(control.choices), selected=list(value or ()), inline=True
        )
    else:
        field = ui.input_select(name, label, choices_of(control, files), selected=value)
    return ui.div(field, ui.div(control.help, class_="form-text"), class_="control")


def _offered(controls: Iterable[Control]) -> tuple[set[str], list[ui.Tag]]:
    """Each control shows for the analyses that have it. Returns those analyses too."""
    users = {
        each: [name for name, analysis in ANALYSES.items() if each in analysis.controls] for each in controls
    }
    shown = [_when("analysis", names, widget(control)) for control, names in users.items()]
    return {name for names in users.values() for name in names}, shown


def _sections_of_options() -> list[ui.Tag]:
    headings: dict[str, list[Control]] = {}
    for control in CONTROLS.values():
        if control.keyword not in USUAL:
            headings.setdefault(control.heading, []).append(control)
    groups = {heading: _offered(controls) for heading, controls in headings.items()}
    return [
        _when(
            "analysis",
            sorted(names),
            ui.tags.details(ui.tags.summary(f"More on {heading}", class_="mb-2"), *shown),
        )
        for heading, (names, shown) in groups.items()
    ]


def layout() -> Any:
    menu = {heading: {name: each.title for name, each in group.items()} for heading, group in MENU.items()}
    files = ui.input_select("files", "One file, or one for each locus", [], multiple=True, size="5")
    sidebar = ui.sidebar(
        ui.input_radio_buttons("source", "Data", SOURCES, inline=True),
        _when("source", ["bundled"], ui.input_select("bundled", "Data set", co.datasets.names())),
        _when("source", ["files"], files),
        _when(
            "source", ["table"], ui.input_text_area("table", "Haplotypes, or any other format", TABLE, rows=8)
        ),
        ui.input_file("upload", "Add sequences, a population map or dates", multiple=True),
        ui.input_select("analysis", "Analysis", menu),
        ui.div(
            ui.input_action_button("run", "Run", class_="btn-primary"),
            " ",
            ui.input_action_button("cancel", "Cancel"),
            class_="my-2",
        ),
        ui.div(*_offered(CONTROLS[name] for name in USUAL)[1], *_sections_of_options()),
        width=380,
        open={"desktop": "open", "mobile": "always-above"},
    )
    return ui.page_sidebar(
        sidebar,
        ui.head_content(ui.tags.style(ui.HTML(STYLE + _STYLE))),
        ui.div(
            _when("source", ["table"], ui.output_ui("preview", class_="report")),
            ui.output_ui("status"),
            ui.output_ui("choices"),
            ui.div(id="sections", class_="report"),
            ui.output_ui("working"),
            id="main",
        ),
        title="coalescent",
    )
