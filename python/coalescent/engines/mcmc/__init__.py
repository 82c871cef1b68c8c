"""The Markov chain over genealogies with explicit mutations. ``docs/chain.md`` describes it."""

from coalescent.engines.mcmc.draws import Draws, Genealogies
from coalescent.engines.mcmc.growth import GrowthSurface, growth_ratio, growth_surface
from coalescent.engines.mcmc.likelihood import ThetaCurve, theta_curve
from coalescent.engines.mcmc.locus import Locus
from coalescent.engines.mcmc.run import run_chains
from coalescent.engines.mcmc.specification import FittedGrowth, FittedSkyline, LogPrior, Specification

__all__ = [
    "Draws",
    "FittedGrowth",
    "FittedSkyline",
    "Genealogies",
    "GrowthSurface",
    "Locus",
    "LogPrior",
    "Specification",
    "ThetaCurve",
    "growth_ratio",
    "growth_surface",
    "run_chains",
    "theta_curve",
]
