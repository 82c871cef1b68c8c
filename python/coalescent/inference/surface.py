"""The likelihood over θ and the growth rate together."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Floats
from coalescent._util.digits import columns, with_error
from coalescent._util.memory import DEFAULT_GB
from coalescent.engines import Sampled, Settings, record
from coalescent.engines.base import total_work
from coalescent.engines.importance.curves import Estimates
from coalescent.errors import InputError
from coalescent.inference.results import Result
from coalescent.models.grids import MAX_POINTS, checked_growth, checked_thetas
from coalescent.results.display import by_row
from coalescent.samples.data import Data, checked_data
from coalescent.samples.limits import UNCORRECTED, past_limit
from coalescent.samples.loci import Loci


@dataclass(frozen=True, kw_only=True, eq=False)
class Surface(Result):
    """The log-likelihood, its Monte Carlo error and ESS, with a row for each of ``growths`` and a
    column for each θ.
    """

    theta: Floats
    growths: Floats
    log_likelihood: Floats
    standard_error: Floats
    ess: Floats

    def records(self) -> list[dict[str, Any]]:
        theta, growth = np.meshgrid(self.theta, self.growths)
        return by_row(
            theta=theta,
            growth=growth,
            log_likelihood=self.log_likelihood,
            standard_error=self.standard_error,
            ess=self.ess,
        )

    def _answer(self) -> list[str]:
        rows = zip(self.growths, self.log_likelihood, self.standard_error, strict=True)
        body = [[f"{growth:g}", *map(with_error, values, errors)] for growth, values, errors in rows]
        return [columns([["growth \\ θ", *(f"{theta:g}" for theta in self.theta)], *body])]


def likelihood_surface(
    sample: Data | Loci,
    thetas: ArrayLike,
    growths: ArrayLike,
    *,
    draws: int | None = None,
    seconds: float | None = None,
    standard_error: float | None = None,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> Surface:
    """The log-likelihood at every pair of θ and growth rate. The options are those of `likelihood_curve`.

    Each set of draws is reweighted to the points around it that it serves well.
    """
    points, rates = (
        checked_thetas(thetas),
        np.array([checked_growth(each) for each in np.ravel(growths).tolist()]),
    )
    if not 0 < points.size * rates.size <= MAX_POINTS:
        raise InputError(f"a surface has from 1 to {MAX_POINTS:,} points")
    settings = Settings.checked(
        "mean-field", draws, seconds, standard_error, DEFAULT_GB, random_seed, num_threads
    )
    data = checked_data(sample, loci=True)
    doubts = past_limit(data, UNCORRECTED)
    loci = data if isinstance(data, Loci) else Loci([data], [1.0])
    engines = [Sampled(each, settings.fork(index)) for index, each in enumerate(loci.samples)]
    grid = [axis.ravel() for axis in np.meshgrid(points, rates)]
    total = Estimates.sum(
        [engine.surface(rate * grid[0], grid[1]) for engine, rate in zip(engines, loci.rates, strict=True)]
    )
    values, errors, ess = (
        row.reshape(rates.size, -1) for row in (total.log_likelihood, total.standard_error, total.ess)
    )
    fields = record(
        data, total_work([engine.work() for engine in engines]) | {"random_seed": settings.seed}, doubts
    )
    return Surface(
        theta=points, growths=rates, log_likelihood=values, standard_error=errors, ess=ess, **fields
    )
