"""How well the inference does on simulations whose truth is known."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coalescent._util.arrays import Floats, Integers
from coalescent._util.checks import resolve_seed, whole_number
from coalescent._util.digits import columns
from coalescent._util.wording import counted
from coalescent.abc.fits._blas import one_blas_thread
from coalescent.abc.fits.adjustment import Adjustment
from coalescent.abc.fits.choice import CHOICE_METHODS, DEFAULT_CHOICE, local_evidence
from coalescent.abc.fits.forest import forest_evidence
from coalescent.abc.fits.neighbours import Near
from coalescent.abc.fits.posterior import tails, weighted_quantiles
from coalescent.abc.fits.rejection import number_accepted, one_of, space_of
from coalescent.abc.tables.table import Table, check_table
from coalescent.errors import InputError
from coalescent.results.display import Displayed, flat


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Validation(Displayed):
    """Holds the outcome for pseudo-observations, each left out of the table in turn.

    Attributes
    ----------
    accuracy, confusion
        The share given to the right model (None for one model), and ``confusion[true][chosen]`` as counts.
    coverage, error
        By parameter, under the true model: the share of intervals that hold the truth, and the mean squared
        error of the median over the variance of the truth, which is 0 at best and about 1 without
        information.
    by_model
        The same two for each model apart.
    truth, estimates
        By parameter, the true values and the posterior medians.
    """

    replicates: int
    accuracy: float | None
    confusion: dict[str, dict[str, int]]
    coverage: dict[str, float]
    error: dict[str, float]
    by_model: dict[str, dict[str, dict[str, float]]]
    truth: dict[str, Floats]
    estimates: dict[str, Floats]
    statistics: list[str]
    level: float
    random_seed: int
    notes: list[str]

    def __repr__(self) -> str:
        parts = [f"Validation on {counted(self.replicates, 'pseudo-observation')}"]
        if self.accuracy is not None:
            rows = [[name, *map(str, row.values())] for name, row in self.confusion.items()]
            parts += [
                f"The right model was chosen for {self.accuracy:.1%}",
                columns([["true \\ chosen", *self.confusion], *rows]),
            ]
        if self.error:
            rows = [
                [name, f"{error:.3f}", f"{self.coverage[name]:.1%}"] for name, error in self.error.items()
            ]
            parts.append(columns([["", "error", f"coverage of {100 * self.level:g}% intervals"], *rows]))
        return "\n".join(parts)


@one_blas_thread()
def validate(
    table: Table,
    num_replicates: int = 100,
    *,
    statistics: Sequence[str] | None = None,
    tolerance: float | None = None,
    accept: int | None = None,
    method: str = "loclinear",
    transform: str | Mapping[str, str] = "auto",
    correct_variance: bool = True,
    level: float = 0.95,
    choice: str = DEFAULT_CHOICE,
    random_seed: int | None = None,
) -> Validation:
    """Treats that many rows, evenly from the models, as observations.

    ``choice`` is the method of `choose_model`, and the other options are those of `fit`.
    """
    check_table(table)
    adjustment, seed = Adjustment(method, transform, correct_variance, level), resolve_seed(random_seed)
    adjustment.check(table.parameters)
    one_of("the method of model choice", choice, CHOICE_METHODS)
    models = range(len(table.models))
    most = (min(table.counts.values()) - 1) * len(models)
    total = whole_number("the number of pseudo-observations", num_replicates, len(models), most)
    defined = np.any([np.isfinite(table.pilot(model).statistics).any(axis=0) for model in models], axis=0)
    names = table.select(np.array(table.statistics)[defined].tolist() if statistics is None else statistics)
    rng, places = np.random.default_rng(seed), [table.statistics.index(name) for name in names]
    picked = {
        model: np.sort(rng.choice(size, len(range(model, total, len(models))), replace=False))
        for model, size in enumerate(table.counts.values())
    }
    targets: dict[int, Floats] = {}
    # For each parameter and model, a row for each pseudo-observation: truth, median, and the interval's ends.
    found: dict[str, dict[str, list[tuple[float, ...]]]] = defaultdict(lambda: defaultdict(list))
    for model, (truths, values) in table.take(picked).items():
        usable = np.isfinite(values[:, places]).all(axis=1)
        picked[model], targets[model] = picked[model][usable], values[usable][:, places]
        name, support = table.models[model], table._supports[model]
        if not support.bounds:
            continue
        space = space_of(table, names, model)
        count = number_accepted(space.size, tolerance, accept)
        searches = space.nearest(targets[model], count + 1)
        for row, truth, target, near in zip(
            picked[model], truths[usable], targets[model], searches, strict=True
        ):
            others = _without(near, model, row, count)
            fitted = adjustment.apply(others, support, names, target, space.scale, np.ones(len(others.rows)))
            for each, value, draws in zip(support.names, truth.tolist(), fitted.draws.T, strict=True):
                if each not in support.fixed:
                    quantiles = weighted_quantiles(draws, fitted.weights, [0.5, *tails(level)])
                    found[each][name].append((value, *quantiles))
    done = sum(map(len, picked.values()))
    if not done:
        raise InputError("no pseudo-observation has values for all the statistics; choose others")
    confusion = _confusion(table, names, picked, targets, choice, tolerance, accept, seed)
    pooled = {name: np.concatenate([np.array(rows) for rows in own.values()]) for name, own in found.items()}
    overall, notes = _scores(pooled), []
    if done < total:
        notes.append(f"left out {counted(total - done, 'pseudo-observation')} with undefined statistics")
    return Validation(
        replicates=done,
        accuracy=float(confusion.trace() / done) if len(models) > 1 else None,
        confusion={
            name: dict(zip(table.models, row, strict=True))
            for name, row in zip(table.models, confusion.tolist(), strict=True)
        },
        coverage=overall["coverage"],
        error=overall["error"],
        by_model={
            model: _scores({name: np.array(own[model]) for name, own in found.items() if model in own})
            for model in table.models
        },
        truth={name: rows[:, 0] for name, rows in pooled.items()},
        estimates={name: rows[:, 1] for name, rows in pooled.items()},
        statistics=names,
        level=level,
        random_seed=seed,
        notes=notes,
    )


def _without(near: Near, model: int, row: int, count: int) -> Near:
    others = near.keep(np.flatnonzero((near.models != model) | (near.rows != row))).closest(count)
    if not len(others.distances):
        raise InputError("too few rows have values for all the statistics")
    return others


def _scores(outcomes: Mapping[str, Floats]) -> dict[str, dict[str, float]]:
    coverage, error = {}, {}
    for name, rows in outcomes.items():
        truth, median, low, high = rows.T
        coverage[name] = float(np.mean((low <= truth) & (truth <= high)))
        error[name] = float(np.mean((median - truth) ** 2) / truth.var(ddof=1)) if np.ptp(truth) else np.nan
    return {"coverage": coverage, "error": error}


def _confusion(
    table: Table,
    names: list[str],
    picked: dict[int, Integers],
    targets: dict[int, Floats],
    method: str,
    tolerance: float | None,
    accept: int | None,
    seed: int,
) -> Integers:
    true = np.repeat(list(picked), [len(rows) for rows in picked.values()])
    if len(table.models) == 1:
        return np.array([[len(true)]])
    space, points = space_of(table, names, None), np.concatenate(list(targets.values()))
    if method == "forest":
        evidence = forest_evidence(table, space, points, seed, picked)
    else:
        count = number_accepted(space.size, tolerance, accept)
        cases = zip(
            true, np.concatenate(list(picked.values())), points, space.nearest(points, count + 1), strict=True
        )
        evidence = np.array(
            [
                local_evidence(table, space, _without(near, model, row, count), point, method)
                for model, row, point, near in cases
            ]
        )
    # A tie is broken by lot, so that the first model gains nothing.
    lots = np.random.default_rng(seed).random(evidence.shape)
    chosen = np.argmax((evidence == evidence.max(axis=1, keepdims=True)) + lots, axis=1)
    confusion = np.zeros((len(table.models), len(table.models)), np.int64)
    np.add.at(confusion, (true, chosen), 1)
    return confusion


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison(Displayed):
    """Holds a `Validation` for each choice of statistics and transform: ``comparison["five", "log"]``."""

    results: dict[tuple[str, str], Validation]
    notes: list[str]

    def records(self) -> list[dict[str, Any]]:
        return [flat(row) for row in self.to_dict()["results"]]

    def __getitem__(self, key: tuple[str, str]) -> Validation:
        return self.results[key]

    def to_dict(self) -> dict[str, Any]:
        return {
            "results": [
                {"statistics": label, "transform": transform}
                | {key: each.to_dict()[key] for key in ("accuracy", "error", "coverage")}
                for (label, transform), each in self.results.items()
            ],
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        names = list(next(iter(self.results.values())).error)
        measures = [f"{name} {what}" for name in names for what in ("error", "coverage")]
        rows = [["statistics", "transform", "right model", *measures]]
        for key, each in self.results.items():
            scores = [
                cell for name in names for cell in (f"{each.error[name]:.3f}", f"{each.coverage[name]:.1%}")
            ]
            rows.append([*key, "" if each.accuracy is None else f"{each.accuracy:.1%}", *scores])
        return columns(rows)


def compare(
    table: Table,
    num_replicates: int = 100,
    *,
    statistics: Mapping[str, Sequence[str]] | None = None,
    transforms: Sequence[str] = ("auto",),
    random_seed: int | None = None,
    **options: Any,
) -> Comparison:
    """Validates each named set of statistics with each transform, on the same pseudo-observations."""
    transforms = transforms if isinstance(transforms, list | tuple) else [str(transforms)]
    if not isinstance(statistics, Mapping | None) or not transforms:
        raise InputError(
            "name each set of statistics, as in {'two': ['pi', 'ss']}, and give at least one transform"
        )
    seed = resolve_seed(random_seed)
    sets: Mapping[str, Sequence[str] | None] = statistics if statistics else dict.fromkeys(["all"])
    results = {
        (label, str(transform)): validate(
            table, num_replicates, statistics=names, transform=transform, random_seed=seed, **options
        )
        for label, names in sets.items()
        for transform in transforms
    }
    notes = dict.fromkeys(note for each in results.values() for note in each.notes)
    return Comparison(results=results, notes=list(notes))
