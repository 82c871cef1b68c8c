"""The likelihood over θ and the growth rate together."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Floats
from coalescent._util.digits import columns, with_error
from coalescent.engines.choice import Need, choose_engine
from coalescent.engines.methods import Method
from coalescent.engines.options import RunOptions
from coalescent.engines.protocols import Estimates, Work
from coalescent.errors import InputError
from coalescent.inference.guards import on_one_genealogy
from coalescent.inference.provenance import DataSummary, Provenance
from coalescent.inference.results import Result
from coalescent.models.demography import checked_growth
from coalescent.models.grids import MAX_POINTS, checked_thetas
from coalescent.models.model import Model
from coalescent.results.display import by_row
from coalescent.samples.data import Data, samples_of
from coalescent.samples.limits import past_limit
from coalescent.samples.loci import Loci


@dataclass(frozen=True, kw_only=True, eq=False)
class Surface(Result):
    """The log-likelihood, its Monte Carlo error and its ESS have a row for each of the ``growths``."""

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
    method: Method = "auto",
    draws: int | None = None,
    seconds: float | None = None,
    standard_error: float | None = None,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> Surface:
    """The log-likelihood at every pair of θ and growth rate. The options are those of `likelihood_curve`.

    Each set of draws is reweighted to the points around it that it serves well.
    """
    options = RunOptions.checked(
        method=method,
        draws=draws,
        seconds=seconds,
        standard_error=standard_error,
        random_seed=random_seed,
        num_threads=num_threads,
    )
    points = checked_thetas(thetas)
    rates = np.array([checked_growth(each) for each in np.ravel(growths).tolist()])
    if not 0 < points.size * rates.size <= MAX_POINTS:
        raise InputError(f"a surface has from 1 to {MAX_POINTS:,} points")
    data, model = on_one_genealogy(sample), Model(fit_growth=True)
    summary, doubts = DataSummary.of(data), past_limit(data)
    grid_thetas, grid_growths = (axis.ravel() for axis in np.meshgrid(points, rates))
    parts, work = [], []
    for index, locus in enumerate(samples_of(data)):
        engine = choose_engine(locus, model, options.fork(index), Need.WEIGHTS)
        relative_rate = data.rates[index] if isinstance(data, Loci) else 1.0
        parts.append(engine.surface(relative_rate * grid_thetas, grid_growths))
        work.append(engine.work)
    total, shape = Estimates.sum(parts), (rates.size, points.size)
    return Surface(
        theta=points,
        growths=rates,
        log_likelihood=total.log_likelihood.reshape(shape),
        standard_error=total.standard_error.reshape(shape),
        ess=total.ess.reshape(shape),
        _provenance=Provenance(summary, model, options, Work.total(work), doubts),
    )
