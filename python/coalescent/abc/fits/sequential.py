"""ABC-SMC: population Monte Carlo (Beaumont, Cornuet, Marin and Robert 2009) with falling tolerances."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.checks import resolve_seed, resolve_threads, truth, whole_number
from coalescent._util.progress import progress_bar
from coalescent._util.wording import counted
from coalescent.abc.fits.adjustment import Adjustment
from coalescent.abc.fits.fitting import posterior_of
from coalescent.abc.fits.neighbours import TIE, Near, refuse_outside
from coalescent.abc.fits.posterior import Posterior, weighted_quantiles
from coalescent.abc.fits.rejection import ADVICE, Accepted, accepted, space_of, target_of
from coalescent.abc.models.model import Model
from coalescent.abc.models.prior import Draws, Prior, stream
from coalescent.abc.tables.runs import simulate
from coalescent.errors import InputError

# The first generation is this many times the particles, and each tolerance is this quantile of the last
# distances.
FIRST_GENERATION, QUANTILE = 5, 0.4


class Kernel:
    """Perturbs particles by a normal with twice their covariance.

    A parameter without a density (a discrete one, or an earlier posterior) is drawn afresh from its prior,
    and so cancels from the weights.
    """

    def __init__(self, prior: Prior, draws: Floats, weights: Floats) -> None:
        self.prior, self.weights = prior, weights
        self.smooth = {
            place: each
            for place, (name, each) in enumerate(prior.distributions.items())
            if name not in prior.support.discrete and not isinstance(each, Draws)
        }
        self.points = draws[:, list(self.smooth)]
        centred = self.points - weights @ self.points
        covariance = 2 * centred.T @ (centred * weights[:, None])
        self.root = np.linalg.cholesky(covariance + np.diag(1e-9 * covariance.diagonal() + 1e-300))

    def _log_prior(self, draws: Floats) -> Floats:
        return sum(
            (each.logpdf(draws[:, place]) for place, each in self.smooth.items()), np.zeros(len(draws))
        )

    def propose(self, rng: np.random.Generator, count: int) -> Floats:
        """Returns at most that many draws, since those outside the prior are dropped."""
        free = self.prior.unconstrained(rng, count)
        parents = self.points[rng.choice(len(self.points), count, p=self.weights)]
        free[:, list(self.smooth)] = parents + rng.standard_normal(parents.shape) @ self.root.T
        draws = self.prior.support.complete(free[np.isfinite(self._log_prior(free))])
        return draws[self.prior.support.allows(draws)]

    def importance(self, draws: Floats) -> Floats:
        centre = self.weights @ self.points
        old, new = (
            np.linalg.solve(self.root, (x - centre).T).T for x in (self.points, draws[:, list(self.smooth)])
        )
        densities = []
        for part in np.array_split(new, min(len(new), 1 + len(new) * len(old) // 2**18)):
            squares = (part**2).sum(axis=1)[:, None] - 2 * part @ old.T + (old**2).sum(axis=1)
            densities.append(np.exp(-squares / 2) @ self.weights)
        logs = self._log_prior(draws) - np.log(np.concatenate(densities))
        weights: Floats = np.exp(logs - logs.max())
        return weights / float(weights.sum())


def smc(
    model: Model,
    observed: Any,
    num_simulations: int = 200_000,
    *,
    particles: int = 1000,
    statistics: Sequence[str] | None = None,
    method: str = "loclinear",
    transform: str | Mapping[str, str] = "auto",
    correct_variance: bool = True,
    level: float = 0.95,
    extrapolate: bool = False,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> Posterior:
    """Returns the posterior by generations of particles, each simulated around the last.

    It stops at exact matches, or with the last generation that ``num_simulations`` can complete.
    ``statistics`` are kinds, as in `simulate`, or the names that a function returns. Other options are as in
    `fit`.
    """
    if not isinstance(model, Model) or not model.prior.distributions:
        raise InputError("ABC-SMC takes one Model, with at least one prior")
    adjustment, support = Adjustment(method, transform, correct_variance, level), model.prior.support
    adjustment.check(model.parameters)
    truth("extrapolate", extrapolate)
    size = whole_number("the number of particles", particles, 20, 10**5)
    seed, threads = resolve_seed(random_seed), resolve_threads(num_threads)
    spent = FIRST_GENERATION * size
    budget = whole_number("the number of simulations", num_simulations, spent)
    table = simulate(model, spent, statistics=statistics, random_seed=seed, num_threads=threads)
    target = target_of(table, observed, statistics)
    space, simulator = space_of(table, target.names, 0), model.summarised_by(statistics)
    # A wide prior is the reason to be here, so the observation is judged against the last generation instead.
    near = accepted(space, target, size, True).near
    weights = np.full(len(near.distances), 1 / len(near.distances))
    generations, rate = 1, 1 / FIRST_GENERATION
    rng = stream(seed, 0, 2)
    with progress_bar("simulating") as progress:
        while spent < budget and (edge := near.distances.max()) > 1e-12:
            # With discrete statistics the quantile may be the edge itself, and the next step is then inside
            # it.
            inside = near.distances[near.distances < edge * (1 - TIE)].max(initial=0)
            tolerance = (
                min(float(weighted_quantiles(near.distances, weights, QUANTILE)), inside) * (1 + TIE) + 1e-12
            )
            kernel, parts, found, start = Kernel(model.prior, near.parameters, weights), [], 0, spent
            while found < size and spent < budget:
                wanted = int(np.clip((size - found) / rate, 100, 100_000))
                draws = kernel.propose(rng, wanted)[: budget - spent]
                if not len(draws):
                    continue
                values = simulator.run(support, draws, seed, 0, spent, threads)[1][:, space.columns]
                distances = np.linalg.norm((values - target.values) / space.scale, axis=1)
                labels = np.zeros(len(draws), np.int64)
                parts.append(Near(distances, labels, labels, draws, values).keep(distances <= tolerance))
                spent, found = spent + len(draws), found + len(parts[-1].distances)
                rate = (found + 1) / (spent - start)
                if progress:
                    progress(spent / budget)
            if found >= size:
                near = Near._make(map(np.concatenate, zip(*parts, strict=True)))
                weights, generations = kernel.importance(near.parameters), generations + 1
    low, high = near.statistics.min(axis=0), near.statistics.max(axis=0)
    notes, is_outside = [], False
    try:
        refuse_outside(target.names, target.values, low, high, np.maximum(space.scale, high - low), ADVICE)
    except InputError:
        if not extrapolate:
            raise
        is_outside = True
        notes.append("the particles never reached the observation, so the result is unreliable")
    if 1 / (weights @ weights) < len(weights) / 10:
        notes.append("a few particles carry most of the weight, so the result is rough; use more particles")
    notes.append(f"ABC-SMC completed {counted(generations, 'generation')}")
    adjusted = adjustment.apply(near, support, target.names, target.values, space.scale, weights)
    return posterior_of(table, 0, target, Accepted(near, is_outside, notes), adjusted, level, spent)
