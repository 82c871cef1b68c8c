"""Simulates a reference table: in memory or in shards on disk, here or on an executor."""

import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass
from itertools import islice
from typing import Any, overload

import numpy as np

from coalescent._util.checks import resolve_seed, resolve_threads, whole_number
from coalescent._util.files import PathLike
from coalescent._util.memory import allowance
from coalescent._util.progress import progress_bar
from coalescent.abc.models.model import Model
from coalescent.abc.models.prior import Prior
from coalescent.abc.models.simulators import Function, MsLoci
from coalescent.abc.tables.blocks import Block, Shard
from coalescent.abc.tables.storage import MANIFEST, Folder, as_path
from coalescent.abc.tables.table import Table, check_names
from coalescent.errors import InputError
from coalescent.results.display import plain

MAX_SHARD_CELLS = 1_000_000
MAX_PENDING = 1000


@dataclass(frozen=True)
class Plan:
    """Holds all that decides the rows. The models take turns, so any run of rows has some of each."""

    names: list[str]
    priors: list[Prior]
    simulators: list[MsLoci | Function]
    seed: int

    @staticmethod
    def of(models: Model | Mapping[str, Model], statistics: Sequence[str] | None, seed: int) -> "Plan":
        named = {"model": models} if isinstance(models, Model) else models
        if not (
            isinstance(named, Mapping)
            and named
            and all(isinstance(name, str) and isinstance(model, Model) for name, model in named.items())
        ):
            raise InputError("give a Model, or a dictionary from names to Models")
        priors = [model.prior for model in named.values()]
        return Plan(list(named), priors, [model.summarised_by(statistics) for model in named.values()], seed)

    def block(self, model: int, start: int, stop: int, threads: int) -> tuple[list[str], Block]:
        prior = self.priors[model]
        draws = prior.rows(self.seed, model, start, stop)
        columns, values = self.simulators[model].run(prior.support, draws, self.seed, model, start, threads)
        return columns, Block(model, start, draws, values)

    def shard(self, start: int, stop: int, columns: list[str], threads: int) -> Shard:
        spans = [(self.before(start, model), self.before(stop, model)) for model in range(len(self.names))]
        made = [self.block(model, *span, threads) for model, span in enumerate(spans) if span[0] < span[1]]
        if any(own != columns for own, _ in made):
            raise InputError("the function must return the same statistics, in one order, for every draw")
        return [block for _, block in made]

    def before(self, row: int, model: int) -> int:
        return len(range(model, row, len(self.names)))

    def manifest(self, rows: int) -> dict[str, Any]:
        # The first rows show up a change that the descriptions miss, such as one in a function's globals.
        first = [self.block(model, 0, 2, 1) for model in range(len(self.names))]
        designs = [
            [[size for size in sizes if size] for sizes in each.samples()]
            for each in self.simulators
            if isinstance(each, MsLoci)
        ]
        if any(columns != first[0][0] for columns, _ in first) or any(each != designs[0] for each in designs):
            raise InputError("the models must have the same statistics, loci and sample sizes in each deme")
        check_names([name for prior in self.priors for name in prior.support.names], first[0][0])
        models = [
            {
                "name": name,
                "rows": self.before(rows, model),
                **self.priors[model].record(),
                **self.simulators[model].record(),
            }
            for model, name in enumerate(self.names)
        ]
        return {
            "seed": self.seed,
            "rows": rows,
            "models": models,
            "statistics": first[0][0],
            "groups": self.simulators[0].groups(),
            "first_rows": plain(
                [x for _, block in first for x in np.hstack([block.parameters, block.statistics]).ravel()]
            ),
        }


def check_same(folder: Folder, wanted: dict[str, Any]) -> None:
    """Refuses a folder that holds another run than the one with this manifest."""
    ours, theirs = (json.loads(json.dumps(each)) for each in (wanted, folder.manifest))
    # Requirements decide no row.
    for model in ours["models"] + theirs["models"]:
        model.get("loci", {}).pop("requirements", None)
    keys = [key for key in ("seed", "rows", "statistics", "models", "shard_size") if key in ours]
    differences = [key.replace("_", " ") for key in keys if ours[key] != theirs.get(key)]
    # A line is its own full description, and stays the same model if a release draws its rows in another way.
    if not differences and any("function" in model for model in ours["models"]):
        rows = [np.array(each["first_rows"], float) for each in (ours, theirs)]
        if not np.allclose(rows[0], rows[1], rtol=1e-9, atol=1e-12, equal_nan=True):
            differences = ["first rows (a function must take its random numbers from its rng argument)"]
    if differences:
        raise InputError(
            f"{folder.path} holds another run, which differs in its {differences[0]}; "
            "use another folder, or remove this one"
        )


@overload
def simulate(
    models: Model | Mapping[str, Model],
    num_simulations: int,
    *,
    statistics: Sequence[str] | None = None,
    random_seed: int | None = None,
    path: PathLike | None = None,
    shard: None = None,
    shard_size: int | None = None,
    executor: Executor | None = None,
    num_threads: int | None = None,
) -> Table: ...
@overload
def simulate(
    models: Model | Mapping[str, Model],
    num_simulations: int,
    *,
    statistics: Sequence[str] | None = None,
    random_seed: int | None = None,
    path: PathLike | None = None,
    shard: tuple[int, int],
    shard_size: int | None = None,
    executor: Executor | None = None,
    num_threads: int | None = None,
) -> None: ...
def simulate(
    models: Model | Mapping[str, Model],
    num_simulations: int,
    *,
    statistics: Sequence[str] | None = None,
    random_seed: int | None = None,
    path: PathLike | None = None,
    shard: tuple[int, int] | None = None,
    shard_size: int | None = None,
    executor: Executor | None = None,
    num_threads: int | None = None,
) -> Table | None:
    """Makes a reference table of that many rows, evenly from the models. The seed alone decides the rows.

    Parameters
    ----------
    statistics
        Kinds of statistic, as in `Simulation.statistics`. A fit can use any subset of them.
    path
        A folder to keep the table in, rather than memory. A run that is already there is resumed.
    shard
        ``(3, 20)`` does the third of twenty shares of the work and returns nothing. `load` the table when all
        are done.
    shard_size
        Rows in each file or task. By default a hundredth of the table, within limits.
    executor, num_threads
        Any `concurrent.futures.Executor` to run the shards, and the threads for each: by default one on an
        executor, and every core otherwise.
    """
    earlier = Folder(path).manifest if path is not None and (as_path(path) / MANIFEST).exists() else {}
    if executor is not None and not hasattr(executor, "submit"):
        raise InputError(f"the executor must be a concurrent.futures.Executor, not {executor!r}")
    if shard is not None and not (isinstance(shard, tuple | list) and len(shard) == 2):
        raise InputError(f"a shard is a job's number and the number of jobs, such as (3, 20), not {shard!r}")
    if shard is not None and (path is None or random_seed is None):
        raise InputError("jobs that share a run need the same folder and the same seed; give both")
    job, jobs = shard or (1, 1)
    job = whole_number("the job's number", job, 1, whole_number("the number of jobs", jobs, 1))
    plan = Plan.of(
        models, statistics, resolve_seed(earlier.get("seed") if random_seed is None else random_seed)
    )
    rows = whole_number("the number of simulations", num_simulations, len(plan.names), 10**11)
    threads = 1 if executor and num_threads is None else resolve_threads(num_threads)
    manifest = plan.manifest(rows)
    width = len(manifest["statistics"]) + max(len(prior.support.names) for prior in plan.priors)
    if shard_size is None:
        share = rows // 10 if path is None and executor is None else rows // 100
        shard_size = earlier.get("shard_size") or max(1, min(max(share, 100), MAX_SHARD_CELLS // width))
    size = whole_number("the shard size", shard_size, 1)
    manifest |= {"shard_size": size, "shards": -(-rows // size)}
    simulators = dict(zip(plan.names, plan.simulators, strict=True))
    if path is None:
        allowance(8.0 * width * rows, 1e9, "the table", "keep it on disk by giving a path")
        made = dict(_make(plan, manifest, range(manifest["shards"]), executor, threads))
        return Table(manifest, [made[number] for number in sorted(made)], simulators)
    folder = Folder.create(path, manifest)
    check_same(folder, manifest)
    own, missing = range(job - 1, len(folder), jobs), set(folder.missing())
    for number in own:
        if number not in missing:
            folder.read(number)
    for number, blocks in _make(plan, manifest, [each for each in own if each in missing], executor, threads):
        folder.write(number, blocks)
    return None if shard else Table(folder.manifest, folder, simulators)


def _make(
    plan: Plan, manifest: dict[str, Any], numbers: Sequence[int], executor: Executor | None, threads: int
) -> Iterator[tuple[int, Shard]]:
    size = manifest["shard_size"]
    tasks = (
        (n, (n * size, min((n + 1) * size, manifest["rows"]), manifest["statistics"], threads))
        for n in numbers
    )
    made = _gather(executor, plan, tasks) if executor else ((n, plan.shard(*task)) for n, task in tasks)
    with progress_bar("simulating") as progress:
        for done, result in enumerate(made, 1):
            yield result
            if progress:
                progress(done / len(numbers))


def _gather(executor: Executor, plan: Plan, tasks: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Shard]]:
    """Yields the shards that workers send back. They need no shared disk, and may run a task twice."""
    pending: dict[Future[Shard], int] = {}
    try:
        while True:
            for number, task in islice(tasks, MAX_PENDING - len(pending)):
                pending[executor.submit(plan.shard, *task)] = number
            if not pending:
                return
            # Finished work is handed over before any failure is raised.
            finished = wait(pending, return_when=FIRST_COMPLETED).done
            for future in sorted(finished, key=lambda each: each.cancelled() or each.exception() is not None):
                yield pending.pop(future), future.result()
    finally:
        for future in pending:
            future.cancel()
