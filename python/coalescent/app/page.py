"""The app's one page."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from shiny import App, Inputs, Outputs, Session, reactive, render, ui

import coalescent as co
from coalescent.app.access import files_in
from coalescent.app.jobs import ANALYSES, Job, Request
from coalescent.output import reports
from coalescent.output.plots.runs import growing_ess

SOURCES = {"bundled": "Bundled", "folder": "From the folder", "upload": "Upload", "table": "Type a table"}
TABLE = "name,12,57,90,count\nA,0,0,0,5\nB,1,0,0,3\nC,1,1,0,1\nD,0,0,1,2\n"
MAX_BYTES = 500_000_000


def _when(name: str, values: list[str], *children: Any) -> ui.Tag:
    return ui.panel_conditional(f"{values}.includes(input.{name})", *children)


def _optional(name: str, label: str) -> ui.Tag:
    return ui.input_numeric(name, label, None)  # type: ignore[arg-type]


def _layout() -> Any:
    sidebar = ui.sidebar(
        ui.input_radio_buttons("source", "Data", SOURCES),
        _when("source", ["bundled"], ui.input_select("bundled", "Data set", co.datasets.names())),
        _when("source", ["folder"], ui.input_select("file", "File", [])),
        _when("source", ["upload"], ui.input_file("upload", "File")),
        _when(
            "source", ["table"], ui.input_text_area("table", "Haplotypes, or any other format", TABLE, rows=8)
        ),
        ui.input_text("root", "Root", placeholder="unknown, zeros or an outgroup"),
        ui.input_checkbox("clonal", "Cannot recombine (mtDNA, Y)"),
        ui.input_select("analysis", "Analysis", ANALYSES, selected="mle"),
        _when(
            "analysis",
            ["mle", "count", "race"],
            ui.input_checkbox("alleles", "Infinite alleles, not infinite sites"),
        ),
        _when("analysis", ["ancestry", "race"], _optional("theta", "θ per locus, if known")),
        _when("analysis", ["ancestry"], _optional("rate", "Mutations per locus per year, if known")),
        _when("analysis", ["race"], ui.input_numeric("seconds", "Seconds for each proposal", 2)),
        _optional("seed", "Seed, to repeat a run"),
        ui.div(
            ui.input_action_button("run", "Run", class_="btn-primary"),
            " ",
            ui.input_action_button("cancel", "Cancel"),
        ),
        width=340,
    )
    preview = _when("source", ["table"], ui.output_ui("preview"))
    return ui.page_sidebar(sidebar, preview, ui.output_ui("result"), title="coalescent")


def _problem(text: str) -> ui.Tag:
    return ui.div(text, class_="alert alert-warning", role="alert", style="white-space: pre-wrap")


def _content(given: Inputs, folder: Path) -> tuple[str, bytes]:
    source = given.source()
    if source == "bundled":
        return given.bundled(), co.datasets.open_file(given.bundled()).read()
    if source == "table":
        return "typed table", given.table().encode()
    if source == "upload":
        name, path = next(
            ((each["name"], Path(each["datapath"])) for each in given.upload() or ()), ("", None)
        )
    else:
        name, path = given.file(), files_in(folder).get(given.file())
    if path is None:
        raise co.InputError("choose a file first")
    if path.stat().st_size > MAX_BYTES:
        raise co.InputError(f"the app takes files of up to {MAX_BYTES // 10**6} MB; use the command line")
    return name, path.read_bytes()


def build(folder: Path) -> App:
    def server(given: Inputs, output: Outputs, session: Session) -> None:
        jobs: dict[str, Job] = {}
        started, problem = reactive.value(0), reactive.value("")

        def stop() -> None:
            for job in jobs.values():
                job.cancel()

        def start(slot: str, analysis: str) -> None:
            if earlier := jobs.pop(slot, None):
                earlier.cancel()
            options = (given.root().strip() or None, not given.clonal(), given.alleles())
            numbers = (given.theta(), given.rate(), given.seconds(), given.seed())
            name, content = _content(given, folder)
            jobs[slot] = Job(Request(analysis, name, content, *options, *numbers))

        session.on_ended(stop)

        @reactive.poll(lambda: str(list(files_in(folder))), 1)
        def names() -> list[str]:
            return list(files_in(folder))

        @reactive.effect
        def list_files() -> None:
            choices = names()
            with reactive.isolate():
                ui.update_select(
                    "file", choices=choices, selected=given.file() if given.file() in choices else None
                )

        @reactive.effect
        @reactive.event(given.run)
        def run() -> None:
            problem.set("")
            try:
                start("result", given.analysis())
            except (co.InputError, OSError) as error:
                problem.set(str(error))
            started.set(started() + 1)

        @reactive.effect
        @reactive.event(given.cancel)
        def cancel() -> None:
            stop()

        @reactive.calc
        @reactive.event(given.table, given.root)
        def typed() -> Job:
            start("preview", "diagram")
            return jobs["preview"]

        @render.ui
        def preview() -> Any:
            return _shown(typed())

        @render.ui
        def result() -> Any:
            if problem() or not started():
                return (
                    _problem(problem()) if problem() else ui.p("Choose data and an analysis, and press Run.")
                )
            done = jobs["result"].state == "done"
            return ui.div(
                ui.download_button("report", "Download the report", class_="mb-3") if done else None,
                _shown(jobs["result"]),
            )

        @render.download_button(filename="coalescent-report.html")
        def report() -> Iterator[str]:
            yield reports.page(jobs["result"].text)

    return App(_layout(), server)


def _shown(job: Job) -> Any:
    if job.state == "done":
        return ui.HTML(job.text)
    if job.state != "running":
        return _problem(job.text or "Cancelled.")
    reactive.invalidate_later(0.4)
    traces: dict[str, list[Any]] = {}
    for name, point in job.progress[:]:
        traces.setdefault(name, []).append(point)
    if not traces:
        return ui.p("Running…")
    figure = Figure((6.4, 3.8), layout="constrained")
    growing_ess(traces, figure.subplots())
    return ui.div(ui.p("Running…"), ui.HTML(reports.image(figure, "the race so far")))
