"""What the app's page does: it starts analyses, shows their sections as they come, and offers choices."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from shiny import App, Inputs, Outputs, Session, reactive, render, ui

import coalescent as co
from coalescent._util.wording import printable
from coalescent.app.access import files_in, uploaded
from coalescent.app.analyses import ANALYSES, Request
from coalescent.app.controls import CONTROLS, Control
from coalescent.app.jobs import Job, Worker
from coalescent.app.layout import choices_of, layout, widget
from coalescent.io.outputs import data_format
from coalescent.output.figures import rendered
from coalescent.output.plots.runs import growing_ess
from coalescent.output.reporting.page import image

MAX_BYTES, POLL_SECONDS = 500_000_000, 0.3
# A control that a refusal offers has a twin in the sidebar, so its name needs a prefix.
OFFER = "offer_"


def build(folder: Path) -> App:
    def server(given: Inputs, output: Outputs, session: Session) -> None:
        files = _follow_files(folder, given)
        _serve_analyses(given, session, files)
        _serve_preview(given, session)

    return App(layout(), server)


def _follow_files(folder: Path, given: Inputs) -> Callable[[], dict[str, Path]]:
    """Keeps the lists of files up to date, and returns those that may be read, by name."""
    uploads, fresh = reactive.value(dict[str, Path]()), list[str]()

    @reactive.poll(lambda: str(list(files_in(folder))), 1)
    def own() -> dict[str, Path]:
        return files_in(folder)

    @reactive.calc
    def files() -> dict[str, Path]:
        return own() | uploads()

    @reactive.effect
    @reactive.event(given.upload)
    def upload() -> None:
        added = uploaded(given.upload())
        fresh[:] = [name for name, path in added.items() if data_format(path)]
        uploads.set(uploads() | added)

    @reactive.effect
    def list_files() -> None:
        names = list(files())
        with reactive.isolate():
            chosen = fresh[:] or [name for name in given.files() or () if name in names]
            ui.update_select("files", choices=names, selected=chosen)
            if fresh:
                ui.update_radio_buttons("source", selected="files")
                fresh.clear()
            for name, control in CONTROLS.items():
                if control.kind == "file":
                    choices = choices_of(control, names)
                    ui.update_select(
                        name, choices=choices, selected=given[name]() if given[name]() in choices else ""
                    )

    return files


def _sources(given: Inputs, files: Mapping[str, Path]) -> dict[str, Path | bytes]:
    if given.source() == "bundled":
        return {given.bundled(): co.datasets.open_file(given.bundled()).read()}
    if given.source() == "table":
        return {"typed table": str(given.table()).encode(errors="replace")}
    chosen = {name: files[name] for name in given.files() or () if name in files}
    if not chosen:
        raise co.InputError("choose a file first")
    if sum(path.stat().st_size for path in chosen.values()) > MAX_BYTES:
        raise co.InputError(f"the app takes up to {MAX_BYTES // 10**6} MB of data; use the command line")
    return dict(chosen)


def _offers(job: Job) -> list[Control]:
    """The analysis's controls that its refusals have named."""
    by_flag = {control.flag: control for control in ANALYSES[job.analysis].controls}
    return [by_flag[flag] for flag in dict.fromkeys(job.choices) if flag in by_flag]


def _update(control: Control, value: Any) -> None:
    if control.kind == "switch":
        ui.update_checkbox(control.keyword, value=value)
    elif control.kind == "text":
        ui.update_text(control.keyword, value=value)
    elif control.kind == "choices":
        ui.update_checkbox_group(control.keyword, selected=list(value or ()))
    else:
        ui.update_select(control.keyword, selected=value)


def _serve_analyses(given: Inputs, session: Session, files: Callable[[], dict[str, Path]]) -> None:
    worker, current = Worker(), reactive.value[Job | None](None)
    # They change only when there is something new to show, so what the user is typing is not redrawn.
    state, offers, shown = reactive.value(""), reactive.value(tuple[Control, ...]()), reactive.value(0)
    session.on_ended(worker.close)

    def start(name: str, changes: Mapping[str, Any]) -> None:
        worker.cancel()
        values = {keyword: given[keyword]() for keyword in CONTROLS} | dict(changes)
        try:
            sources = _sources(given, files()) if ANALYSES[name].takes_data else {}
            job = worker.start(Request(name, sources, values, files()))
        except (co.InputError, OSError) as error:
            job = Job(name, "stopped", problem=str(error))
        ui.remove_ui("#sections > *", multiple=True)
        shown.set(0)
        state.set("")
        offers.set(())
        current.set(job)

    @reactive.effect
    @reactive.event(given.run)
    def run() -> None:
        if given.analysis() in ANALYSES:
            start(given.analysis(), {})

    @reactive.effect
    @reactive.event(given.again)
    def again() -> None:
        if job := current():
            changes = {control.keyword: given[OFFER + control.keyword]() for control in offers()}
            for keyword, value in changes.items():
                _update(CONTROLS[keyword], value)
            start(job.analysis, changes)

    @reactive.effect
    @reactive.event(given.cancel)
    def cancel() -> None:
        worker.cancel()

    @reactive.effect
    def follow() -> None:
        if (job := current()) is None:
            return
        # The state is read first, so that no part of a finished job is missed.
        now, parts = job.state, job.parts[:]
        with reactive.isolate():
            for part in parts[shown() :]:
                ui.insert_ui(ui.HTML(part), "#sections")
            shown.set(len(parts))
            if now != state():
                state.set(now)
            if (named := tuple(_offers(job))) != offers():
                offers.set(named)
        if now == "running":
            reactive.invalidate_later(POLL_SECONDS)

    @render.ui
    def status() -> Any:
        if (job := current()) is None:
            return ui.p("Choose data and an analysis, and press Run.")
        if state() == "stopped":
            return _problem(job.problem)
        if state() != "done":
            return ui.p("Running…", role="status")
        buttons = ("report", "Download the report"), ("archive", "Download its figures and tables")
        return ui.div(*(ui.download_button(*each, class_="me-2 mb-3") for each in buttons))

    @render.ui
    def choices() -> Any:
        if not offers():
            return None
        with reactive.isolate():
            job = current()
            reasons = [ui.p(printable(text)) for text in dict.fromkeys(job.reasons if job else ())]
            fields = [widget(each, OFFER, given[each.keyword](), files()) for each in offers()]
        button = ui.input_action_button("again", "Run again", class_="btn-primary")
        return ui.div(ui.h5("Your choice"), *reasons, *fields, button, class_="border rounded p-3 mb-4")

    @render.ui
    def working() -> Any:
        if (job := current()) is None or state() != "running":
            return None
        if job.analysis != "race":
            return ui.p("More is on its way…", class_="text-muted mt-4") if shown() else None
        reactive.invalidate_later(3 * POLL_SECONDS)
        if not job.traces:
            return None
        figure = Figure((6.2, 3.8), layout="constrained")
        growing_ess(job.traces, figure.subplots())
        return ui.HTML(image(rendered(figure, "svg"), "the race so far"))

    @render.download_button(filename="coalescent-report.html")
    def report() -> Iterator[bytes]:
        if job := current():
            yield job.page.encode(errors="backslashreplace")

    @render.download_button(filename="coalescent-report.zip")
    def archive() -> Iterator[bytes]:
        if job := current():
            yield job.archive


def _serve_preview(given: Inputs, session: Session) -> None:
    """A typed table shows its gene tree, or its fault."""
    worker = Worker()
    session.on_ended(worker.close)

    @reactive.calc
    def typed() -> Job:
        content = str(given.table()).encode(errors="replace")
        return worker.start(Request("tree", {"typed table": content}, {"root": given.root()}, {}))

    @render.ui
    def preview() -> Any:
        job = typed()
        if job.state == "running":
            reactive.invalidate_later(POLL_SECONDS)
            return ui.p("Drawing…")
        return ui.HTML(job.parts[0]) if job.state == "done" else _problem(job.problem)


def _problem(text: str) -> ui.Tag:
    return ui.div(printable(text), class_="alert alert-warning", role="alert", style="white-space: pre-wrap")
