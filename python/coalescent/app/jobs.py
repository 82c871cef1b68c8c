"""Runs the app's analyses in a process of their own, so that cancelling one stops it at once."""

import io
import multiprocessing
import signal
import threading
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Literal

from coalescent._util.wording import listed
from coalescent.app.analyses import ANALYSES, Request, run
from coalescent.engines.options import Progress
from coalescent.errors import Refusal, flags_in
from coalescent.output.reporting.folder import contents
from coalescent.output.reporting.page import Page
from coalescent.output.reporting.section import Section


@dataclass
class Job:
    """What an analysis has given so far.

    Attributes
    ----------
    parts, choices, reasons
        The HTML of each section, the flags that any refusal has named, and the words in which sections did.
    problem
        Why it stopped, if it did.
    traces
        The progress of each proposal in a race.
    page, archive
        When it is done: the report, and a zip file with that and its figures and tables.
    """

    analysis: str
    state: Literal["running", "done", "stopped"] = "running"
    parts: list[str] = field(default_factory=list)
    choices: list[str] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    problem: str = ""
    traces: dict[str, list[Progress]] = field(default_factory=dict)
    page: str = ""
    archive: bytes = b""

    def take(self, kind: str, *news: Any) -> None:
        """The state changes last, since the page reads the job from another thread."""
        if kind == "progress":
            self.traces = self.traces | {news[0]: [*self.traces.get(news[0], ()), news[1]]}
        elif kind == "part":
            self.choices += news[1]
            self.reasons += news[2]
            self.parts.append(news[0])
        elif kind == "done":
            self.page, self.archive = news
            self.state = "done"
        else:
            self.problem = news[0]
            self.choices += news[1]
            self.state = "stopped"


def _answer(request: Request, pipe: Connection) -> None:
    live = Page(figures_first=True)

    def show(section: Section) -> None:
        said = [section.finding] if section.left_out else section.notes
        reasons = [text for text in said if set(flags_in(text)) & set(section.choices)]
        pipe.send(("part", live.add(section), section.choices, reasons))

    live.command = run(request, show, lambda *news: pipe.send(("progress", *news)))
    pipe.send(("part", live.ending(), (), ()))
    whole = Page(listed([*request.sources], 2) if ANALYSES[request.analysis].takes_data else "", live.command)
    for section in live.sections:
        whole.add(section)
    page, archive = whole.html(), io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
        files.writestr("report.html", page.encode(errors="backslashreplace"))
        for name, _, content in contents(whole.sections, "svg"):
            files.writestr(name, content)
    pipe.send(("done", page, archive.getvalue()))


def _serve(pipe: Connection) -> None:
    # Ctrl-C is for the server, which ends this process as it leaves.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, BrokenPipeError):
        while request := pipe.recv():
            try:
                _answer(request, pipe)
            except Refusal as error:
                pipe.send(("problem", str(error), error.flags))
            except (MemoryError, FileNotFoundError, PermissionError) as error:
                pipe.send(("problem", str(error) or "out of memory", ()))


class Worker:
    """Runs one job at a time. Its process is kept for the next, which spares that the time of the imports."""

    def __init__(self) -> None:
        self._job: Job | None = None
        self._process: BaseProcess | None = None

    def start(self, request: Request) -> Job:
        self.cancel()
        if self._process is None or not self._process.is_alive():
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
            self._process.start()
            theirs.close()
        self._job = Job(request.analysis)
        threading.Thread(target=_follow, args=(self._job, request, self._pipe), daemon=True).start()
        return self._job

    def cancel(self) -> None:
        if self._job and self._job.state == "running":
            self.close()

    def close(self) -> None:
        if self._job and self._job.state == "running":
            self._job.take("problem", "Cancelled.", ())
        if self._process:
            self._process.kill()
            self._process.join()
            self._process = None


def _follow(job: Job, request: Request, pipe: Connection) -> None:
    message: tuple[Any, ...] = ("problem", "the analysis stopped unexpectedly; the terminal may say why", ())
    with suppress(EOFError, OSError):
        pipe.send(request)
        while job.state == "running":
            news = pipe.recv()
            if job.state == "running":
                job.take(*news)
    if job.state == "running":
        job.take(*message)
