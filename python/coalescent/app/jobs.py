"""The app's analyses. Each runs in a process of its own, so that cancelling it stops it at once."""

import io
import multiprocessing
import threading
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

import coalescent as co
from coalescent.output.figures import figure_of
from coalescent.output.reports import image, sections
from coalescent.results.display import Displayed

ANALYSES = {
    "tree": "Gene tree",
    "mle": "Estimate θ",
    "growth": "Estimate θ and growth",
    "ancestry": "Ages of ancestors and mutations",
    "count": "Exact counts and cache profile",
    "race": "Race the proposals",
    "benchmark": "Benchmark grid (simulated data)",
    "abc": "ABC tutorial (its own data)",
}


@dataclass(frozen=True)
class Request:
    analysis: str
    name: str
    content: bytes
    root: str | None
    recombining: bool
    alleles: bool
    theta: float | None
    mutation_rate: float | None
    seconds: float
    seed: int | None


def _results(request: Request, tell: Callable[..., object]) -> tuple[dict[str, Displayed], list[co.Sample]]:
    kind, seed = request.analysis, request.seed
    if kind == "benchmark":
        return {"": co.benchmark(data_sets=1, random_seed=seed)}, []
    if kind == "abc":
        study = co.abc.Study("tutorial")
        table, observed = study.simulate(path=None), study.observed()
        assert table is not None
        return {
            "Model choice": co.abc.choose_model(table, observed, **study.fit_options),
            "Posterior under B": co.abc.fit(table, observed, model="B", **study.fit_options),
            "Validation": co.abc.validate(table, 100, random_seed=seed, **study.fit_options),
        }, []
    sample = co.read(io.BytesIO(request.content), root=request.root, recombining=request.recombining)
    data = sample.alleles() if request.alleles else sample
    analyses: dict[str, Callable[[], Displayed]] = {
        "tree": lambda: co.TreeDiagram(sample),
        "mle": lambda: co.mle(data, random_seed=seed),
        "growth": lambda: co.mle(sample, fit_growth=True, random_seed=seed),
        "ancestry": lambda: co.ancestry(
            sample, request.theta, mutation_rate=request.mutation_rate, random_seed=seed
        ),
        "count": lambda: co.Recursion(data),
        "race": lambda: co.compare(
            data,
            request.theta or co.mle(data, random_seed=seed).theta,
            seconds=request.seconds,
            callback=tell,
            random_seed=seed,
        ),
    }
    return {request.name: analyses[kind]()}, [sample]


def _work(request: Request, pipe: Connection) -> None:
    try:
        if request.analysis == "diagram":
            sample = co.read(io.BytesIO(request.content), root=request.root)
            pipe.send(("done", image(figure_of({"": co.TreeDiagram(sample)}), "the table's gene tree")))
        else:
            pipe.send(
                ("done", sections(*_results(request, lambda *news: pipe.send(("progress", news))), None))
            )
    except (co.InputError, co.UnreliableError) as error:
        pipe.send(("error", str(error)))


class Job:
    """``state`` is ``running``, ``done``, ``error`` or ``cancelled``. ``text`` is the report's
    HTML, or the message.
    """

    def __init__(self, request: Request) -> None:
        self.state, self.text = "running", ""
        self.progress: list[tuple[str, Any]] = []
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe(duplex=False)
        self._process = context.Process(target=_work, args=(request, theirs), daemon=True)
        self._process.start()
        theirs.close()
        threading.Thread(target=self._listen, args=(ours,), daemon=True).start()

    def _listen(self, pipe: Connection) -> None:
        with pipe:
            try:
                while (message := pipe.recv())[0] == "progress":
                    self.progress.append(message[1])
            except (EOFError, OSError):
                message = ("error", "the analysis stopped unexpectedly; the terminal may say why")
        if self.state == "running":
            self.text, self.state = message[1], message[0]
        self._process.join()

    def cancel(self) -> None:
        if self.state == "running":
            self.state = "cancelled"
            self._process.kill()
