"""Whether a model could have given the observation at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.checks import resolve_seed, resolve_threads, whole_number
from coalescent._util.digits import columns, significant
from coalescent._util.wording import listed
from coalescent.abc.fits._blas import one_blas_thread
from coalescent.abc.fits.posterior import Posterior, tails
from coalescent.abc.fits.rejection import accepted, number_accepted, space_of, target_of
from coalescent.abc.models.model import Model
from coalescent.abc.models.prior import stream
from coalescent.abc.tables.table import Table, check_table
from coalescent.errors import InputError
from coalescent.results.display import Displayed, flat, plain_fields

# Streams that no model of a table uses, so that the table's seed can be given again.
PREDICTIVE_FAMILY = 2**31
# A check gets a note when its p is below this.
POOR_FIT = 0.05


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GoodnessOfFit(Displayed):
    """``distance`` is the observation's mean distance to its accepted rows, and ``null`` the replicates'."""

    model: str
    p_value: float
    distance: float
    null: Floats
    random_seed: int
    notes: list[str]

    def __repr__(self) -> str:
        p = significant(self.p_value, 2)
        return f"Goodness of fit of {self.model}: p = {p}, from {len(self.null):,} simulations"


@one_blas_thread()
def goodness_of_fit(
    table: Table,
    observed: Any,
    num_replicates: int = 200,
    *,
    model: str | None = None,
    statistics: Sequence[str] | None = None,
    tolerance: float | None = None,
    accept: int | None = None,
    random_seed: int | None = None,
) -> GoodnessOfFit:
    """Tests whether the observation lies further from a model's simulations than they do from each other."""
    check_table(table)
    number, seed = table.model_number(model), resolve_seed(random_seed)
    target = target_of(table, observed, statistics)
    space = space_of(table, target.names, number)
    replicates = min(whole_number("the number of replicates", num_replicates, 1), space.size)
    count = number_accepted(space.size, tolerance, accept)
    distance = float(np.sort(accepted(space, target, count, True).near.distances)[:count].mean())
    rows = np.sort(stream(seed).choice(space.size, replicates, replace=False))
    points = table.take({number: rows})[number][1][:, space.columns]
    points = points[np.isfinite(points).all(axis=1)]
    # Each row's nearest is itself.
    null = np.array(
        [
            np.sort(near.distances)[1 : count + 1].mean()
            for near in space.nearest(points, count + 1)
            if len(near.distances) > 1
        ]
    )
    p_value = float((1 + np.count_nonzero(null >= distance - 1e-12)) / (1 + len(null)))
    name, notes = table.models[number], list(target.notes)
    if p_value < POOR_FIT:
        notes.append(
            f"the data are unlike the simulations of {name} (p = {significant(p_value, 2)}), so that model "
            "or its priors may be wrong"
        )
    return GoodnessOfFit(
        model=name, p_value=p_value, distance=distance, null=null, random_seed=seed, notes=notes
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Predictive(Displayed):
    """Holds statistics simulated from a posterior. ``p_values`` are two-sided, and conservative if fitted."""

    statistics: dict[str, Floats]
    observed: dict[str, float]
    interval: dict[str, tuple[float, float]]
    p_values: dict[str, float]
    model: str
    level: float
    random_seed: int
    notes: list[str]

    def records(self) -> list[dict[str, Any]]:
        return [
            flat(
                {"statistic": name, "observed": self.observed[name], "interval": self.interval[name], "p": p}
            )
            for name, p in self.p_values.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in plain_fields(self).items() if key != "statistics"}

    def __repr__(self) -> str:
        rows = [
            [
                name,
                significant(self.observed[name]),
                " to ".join(map(significant, self.interval[name])),
                significant(p, 2),
            ]
            for name, p in self.p_values.items()
        ]
        header = ["", "observed", f"{100 * self.level:g}% of predictions", "p"]
        return f"Predictive check of {self.model}\n{columns([header, *rows])}"


class PredictiveOverview(Predictive):
    """Draws all of its statistics in one picture, for a page that has many other results."""


def predict(
    posterior: Posterior,
    num_replicates: int = 1000,
    *,
    observed: dict[str, float] | None = None,
    model: Model | None = None,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> Predictive:
    """Simulates from a posterior, and compares each statistic with its observed value.

    ``observed`` may hold statistics that the fit did not use. ``model`` is needed only for a function whose
    table was loaded from disk.
    """
    if not isinstance(posterior, Posterior) or not isinstance(model, Model | None):
        raise InputError("predict takes a Posterior, such as fit() returns, and perhaps its Model")
    try:
        given = {name: float(value) for name, value in dict(observed or posterior.observed).items()}
    except (TypeError, ValueError):
        raise InputError("the observed statistics are a dictionary of numbers by name") from None
    simulator = model.simulator if model else posterior._simulator
    if simulator is None:
        raise InputError("the table does not hold this model's code; give it as model=")
    seed = resolve_seed(random_seed)
    count = whole_number("the number of replicates", num_replicates, 1, 10**7)
    picks = stream(seed).choice(posterior.accepted, count, p=posterior.weights)
    draws = np.column_stack(list(posterior.samples.values()))[picks]
    names, values = simulator.run(
        posterior._support, draws, seed, PREDICTIVE_FAMILY, 0, resolve_threads(num_threads)
    )
    simulated = dict(zip(names, values.T, strict=True))
    interval, p_values = {}, {}
    for name in names:
        x = simulated[name][np.isfinite(simulated[name])]
        if len(x) and np.isfinite(given.get(name, np.nan)):
            interval[name] = tuple(np.quantile(x, tails(posterior.level)).tolist())
            tail = min(int(np.sum(x <= given[name] + 1e-9)), int(np.sum(x >= given[name] - 1e-9)))
            p_values[name] = min(1.0, 2 * (tail + 1) / (len(x) + 1))
    notes = []
    # Each of many statistics gets its share of the error, or a true model would often be doubted.
    if missed := [name for name, p in p_values.items() if p < POOR_FIT / len(p_values)]:
        notes.append(f"the fitted {posterior.model} does not reproduce the observed {listed(missed)}")
    return Predictive(
        statistics=simulated,
        observed={name: given[name] for name in p_values},
        interval=interval,
        p_values=p_values,
        model=posterior.model,
        level=posterior.level,
        random_seed=seed,
        notes=notes,
    )
