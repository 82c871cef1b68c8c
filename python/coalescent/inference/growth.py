"""Exponential growth: the joint estimate with θ, and its test."""

import math
import time
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from coalescent.engines.finite_sites import Run
from coalescent.engines.mcmc.growth import growth_ratio, growth_surface
from coalescent.engines.options import RunOptions
from coalescent.engines.protocols import Estimates
from coalescent.errors import InputError
from coalescent.inference.fit import GrowthFit
from coalescent.inference.likelihoods import LikelihoodCurve
from coalescent.inference.maximum import interval_drop
from coalescent.inference.profile import FASTEST, MAX_GROWTH, Profile
from coalescent.inference.provenance import DataSummary, Provenance
from coalescent.models.model import Model
from coalescent.samples.data import Data
from coalescent.samples.loci import Loci


def growth_p_value(statistic: float, loci: int) -> float:
    """Under constant size the statistic's root is normal, cut off at 0 since growth cannot be negative.

    For many loci that normal is standard. One genealogy leans towards growth, by the mean and sd that
    ``benches/growth_null.py`` finds, and theory has those two fade as 1/√loci and 1/loci.
    """
    null = NormalDist(0.50 / math.sqrt(loci), 1 - (1 - 0.84) / loci)
    return math.erfc(null.zscore(math.sqrt(statistic)) / math.sqrt(2)) / 2 if statistic > 0 else 1.0


def growth_by_likelihood(data: Data | Loci, model: Model, options: RunOptions, level: float) -> GrowthFit:
    summary, drop = DataSummary.of(data), interval_drop(level)
    require_variation(summary.mutations > 0)
    profile = Profile(data, options, drop)
    best, ends = profile.curve.argmax(), profile.curve.crossings(drop)
    slices, top = [profile.slices[x] for x in profile.x], float(profile.curve(best))
    nearest = slices[int(np.argmin(np.abs(profile.x - best)))]
    theta = math.exp(profile.spline([each.best for each in slices])(best))
    low, high = map(math.exp, profile.log_theta_interval())
    statistic = max(0.0, 2 * (top - slices[0].log_likelihood)) if best > 0 else 0.0
    provenance = Provenance(summary, model, options, profile.work)
    fit = GrowthFit(
        theta=theta,
        interval=(low, high),
        level=level,
        theta_error=nearest.theta * nearest.best_error,
        log_likelihood=top,
        standard_error=float(np.interp(theta, nearest.thetas, nearest.estimates.standard_error)),
        curve=LikelihoodCurve.of(nearest.thetas, nearest.estimates, provenance),
        growth_interval=(math.expm1(max(ends[0], 0.0)), math.expm1(ends[1])),
        statistic=statistic,
        p_value=growth_p_value(statistic, summary.loci),
        profile=(np.expm1(profile.x), profile.curve(profile.x)),
        _fitted_growth=math.expm1(best),
        _provenance=provenance,
    )
    return _with_open_ends(fit)


def growth_by_chain(run: Run, provenance: Provenance, level: float) -> GrowthFit:
    surface, drop, options = growth_surface(run.draws), interval_drop(level), provenance.options
    start = time.perf_counter()
    log_ratio, error = growth_ratio(
        surface, run.loci, clock=run.specification.clock, seed=options.fork(0).seed, threads=options.threads
    )
    provenance = replace(provenance, work=replace(provenance.work, setup_seconds=time.perf_counter() - start))
    growths, _, values, _ = surface.profile()
    thetas = surface.theta * np.geomspace(0.1, 10, 201)
    curve = surface(thetas, np.full(thetas.size, surface.growth))
    is_drawn = np.isfinite(curve)
    fit = GrowthFit(
        theta=surface.theta,
        interval=surface.theta_interval(drop),
        level=level,
        theta_error=surface.theta_error,
        log_likelihood=None,
        standard_error=error,
        curve=LikelihoodCurve.of(thetas[is_drawn], Estimates.exact(curve[is_drawn]), provenance),
        growth_interval=surface.growth_interval(drop),
        statistic=2 * log_ratio,
        p_value=growth_p_value(2 * log_ratio, provenance.data.loci),
        profile=(growths, values),
        _fitted_growth=surface.growth,
        _provenance=provenance,
    )
    return _with_open_ends(fit)


def require_variation(varies: bool) -> None:
    if not varies:
        raise InputError("data without variation say nothing about growth")


def _with_open_ends(fit: GrowthFit) -> GrowthFit:
    """Where the search ran out before the likelihood fell, the ends or the estimates are infinite."""
    still_rises = math.log1p(fit.growth) > FASTEST - 0.5
    if not still_rises and fit.growth_interval[1] < math.inf:
        return fit
    note = f"The data do not bound growth or θ from above: rates up to {MAX_GROWTH:,.0f} fit about as well."
    return replace(
        fit,
        theta=math.inf if still_rises else fit.theta,
        interval=(fit.interval[0], math.inf),
        growth_interval=(fit.growth_interval[0], math.inf),
        _fitted_growth=math.inf if still_rises else fit.growth,
        _provenance=replace(fit._provenance, remarks=(note, *fit._provenance.remarks)),
    )
