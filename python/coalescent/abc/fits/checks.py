"""Whether a model could have given the observation at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.checks import resolve_seed, resolve_threads, whole_number
from coalescent._util.digits import columns, significant
from coalescent.abc.fits._blas import one_blas_thread
from coalescent.abc.fits.posterior import Posterior
from coalescent.abc.fits.rejection import accepted, number_accepted, space_of, target_of
from coalescent.abc.models.model import Model
from coalescent.abc.models.prior import stream
from coalescent.abc.tables.table import Table
from coalescent.errors import InputError
from coalescent.results.display import Displayed, plain_fields

# Streams that no model of a table uses, so that the table's seed can be given again.
PREDICTIVE_FAMILY = 2**31


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GoodnessOfFit(Displayed):
    """``distance`` is the observation's mean distance to its accepted rows, and ``null`` that of
    simulations.
    """

    model: str
    p_value: float
    distance: float
    null: Floats
    random_seed: int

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
    """Tests whether the observation lies further from the model's simulations than they do from
    each other.
    """
    number, seed = table.model_number(model), resolve_seed(random_seed)
    names, target, _ = target_of(table, observed, statistics)
    space = space_of(table, names, number)
    replicates = min(whole_number("the number of replicates", num_replicates, 1), space.size)
    count = number_accepted(space.size, tolerance, accept)
    distance = float(np.sort(accepted(space, names, target, count, True)[0].distances)[:count].mean())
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
    return GoodnessOfFit(
        model=table.models[number], p_value=p_value, distance=distance, null=null, random_seed=seed
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Predictive(Displayed):
    """Statistics simulated from a posterior. ``p_values`` are two-sided, and conservative for
    fitted statistics.
    """

    statistics: dict[str, Floats]
    observed: dict[str, float]
    interval: dict[str, tuple[float, float]]
    p_values: dict[str, float]
    random_seed: int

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
        return columns([["", "observed", "predicted", "p"], *rows])


def predict(
    posterior: Posterior,
    num_replicates: int = 1000,
    *,
    observed: dict[str, float] | None = None,
    model: Model | None = None,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> Predictive:
    """Posterior predictive simulation.

    ``observed`` may hold statistics that the fit did not use. ``model`` is needed only for a function whose
    table was loaded from disk.
    """
    simulator = model.simulator if model else posterior._simulator
    if simulator is None:
        raise InputError("the table does not hold this model's code; give it as model=")
    seed, count = (
        resolve_seed(random_seed),
        whole_number("the number of replicates", num_replicates, 1, 10**7),
    )
    picks = stream(seed).choice(posterior.accepted, count, p=posterior.weights)
    draws = np.column_stack(list(posterior.samples.values()))[picks]
    names, values = simulator.run(
        posterior._support, draws, seed, PREDICTIVE_FAMILY, 0, resolve_threads(num_threads)
    )
    simulated, given = dict(zip(names, values.T, strict=True)), observed or posterior.observed
    interval, p_values = {}, {}
    for name in names:
        x = simulated[name][np.isfinite(simulated[name])]
        if len(x) and np.isfinite(given.get(name, np.nan)):
            interval[name] = tuple(
                np.quantile(x, [(1 - posterior.level) / 2, (1 + posterior.level) / 2]).tolist()
            )
            tail = min(int(np.sum(x <= given[name] + 1e-9)), int(np.sum(x >= given[name] - 1e-9)))
            p_values[name] = min(1.0, 2 * (tail + 1) / (len(x) + 1))
    return Predictive(
        statistics=simulated,
        observed={name: given[name] for name in p_values},
        interval=interval,
        p_values=p_values,
        random_seed=seed,
    )
