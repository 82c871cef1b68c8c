"""Exponential growth: the joint estimate with θ, and its test."""

import math
from statistics import NormalDist

import numpy as np

from coalescent.engines.choice import Need, choose_engine
from coalescent.engines.options import RunOptions
from coalescent.errors import InputError
from coalescent.inference.correction import Correction
from coalescent.inference.fit import GrowthFit
from coalescent.inference.likelihoods import LikelihoodCurve
from coalescent.inference.maximum import interval_drop
from coalescent.inference.profile import FASTEST, MAX_GROWTH, Profile
from coalescent.inference.provenance import DataSummary, Provenance
from coalescent.models.model import Model
from coalescent.samples.data import Data, num_mutations
from coalescent.samples.loci import Loci


def growth_p_value(statistic: float, loci: int) -> float:
    """Under constant size the statistic's root is normal, cut off at 0 since growth cannot be negative.

    For many loci that normal is standard. One genealogy leans towards growth, by the mean and sd that
    ``benches/growth_null.py`` finds, and theory has those two fade as 1/√loci and 1/loci.
    """
    null = NormalDist(0.50 / math.sqrt(loci), 1 - (1 - 0.84) / loci)
    return math.erfc(null.zscore(math.sqrt(statistic)) / math.sqrt(2)) / 2 if statistic > 0 else 1.0


def joint_fit(
    data: Data | Loci, options: RunOptions, correction: Correction, *, model: Model, level: float
) -> GrowthFit:
    choose_engine(data, model, options, Need.MAXIMUM)
    if num_mutations(data) == 0:
        raise InputError("data without variation say nothing about growth")
    drop = interval_drop(level)
    profile = Profile(data, options, drop)
    best, ends = profile.curve.argmax(), profile.curve.crossings(drop)
    slices, top = tuple(profile.slices[x] for x in profile.x), float(profile.curve(best))
    nearest = slices[int(np.argmin(np.abs(profile.x - best)))]
    log_theta = float(profile.spline([each.best for each in slices])(best))
    # θ of the present rises and falls with the growth rate, so it shares in that error.
    spread = math.hypot(correction.theta_sd, 0.4 * correction.growth_sd)
    low, high = correction.theta_interval(log_theta, profile.log_theta_interval(), spread, drop)
    statistic = max(0.0, 2 * (top - slices[0].log_likelihood)) if best > 0 else 0.0
    # Older ancestors mean slower growth.
    shift = math.log(correction.age_factor)
    centre = max(best - shift, 0.0)
    slowest, fastest = (
        max(end - shift, 0.0) for end in correction.widened(best, ends, correction.growth_sd, drop)
    )
    growth, unbounded = (
        (math.inf, True) if best > FASTEST - 0.5 else (math.expm1(centre), ends[1] == math.inf)
    )
    # The statistic is the square of an estimate over its sd, and the correction changes both.
    tested = statistic and statistic * (centre / best) ** 2 / (
        1 + statistic * (correction.growth_sd / best) ** 2
    )
    note = f"The data do not bound growth or θ from above: rates up to {MAX_GROWTH:,.0f} fit about as well."
    provenance = Provenance(
        DataSummary.of(data), model, options, profile.work, remarks=(note,) if unbounded else ()
    )
    theta = math.exp(log_theta) if growth < math.inf else math.inf
    return GrowthFit(
        theta=theta,
        interval=(low, math.inf if unbounded else high),
        level=level,
        theta_error=nearest.theta * nearest.best_error,
        log_likelihood=top,
        standard_error=float(np.interp(theta, nearest.thetas, nearest.estimates.standard_error)),
        curve=LikelihoodCurve.of(nearest.thetas, nearest.estimates, provenance),
        growth_interval=(math.expm1(slowest), math.expm1(fastest)),
        statistic=tested,
        p_value=growth_p_value(tested, provenance.data.loci),
        profile=(np.expm1(profile.x), profile.curve(np.minimum(profile.x + shift, profile.x[-1]))),
        _fitted_growth=growth,
        _provenance=provenance,
    )
