"""Curves, surfaces and posteriors of θ and growth."""

import math

import numpy as np
from matplotlib.axes import Axes

from coalescent._util.digits import significant
from coalescent._util.spline import Spline
from coalescent.inference.bayes import Posterior
from coalescent.inference.fit import Fit, GrowthFit
from coalescent.inference.likelihoods import LikelihoodCurve
from coalescent.inference.results import Result
from coalescent.inference.surface import Surface
from coalescent.output.plots.pictures import Picture, Pictures, pictures
from coalescent.output.plots.style import (
    BLACK,
    BLUE,
    ORANGE,
    finish,
    focus,
    interval_label,
    scale_from_zero,
    shade,
)


def _theta(result: Result) -> str:
    return f"θ = {result.time_unit.removesuffix(' generations')}μ per locus"


def _growth(result: Result) -> str:
    return f"growth rate, per {result.time_unit}"


def _line(curve: LikelihoodCurve, ax: Axes, exact: LikelihoodCurve | None) -> None:
    order = np.argsort(curve.theta)
    theta, value, error = curve.theta[order], curve.log_likelihood[order], curve.standard_error[order]
    ax.plot(
        theta,
        value,
        color=BLUE,
        marker="o" if theta.size < 10 else "",
        label="estimate ± 2 s.e." if curve.draws else "log-likelihood",
    )
    ax.fill_between(theta, value - 2 * error, value + 2 * error, color=BLUE, alpha=0.25, linewidth=0)
    if exact is not None:
        order = np.argsort(exact.theta)
        ax.plot(
            exact.theta[order], exact.log_likelihood[order], "--", color=BLACK, linewidth=1, label="exact"
        )


def curve(result: LikelihoodCurve, ax: Axes, exact: LikelihoodCurve | None = None) -> None:
    _line(result, ax, exact)
    finish(ax, xlabel=_theta(result), ylabel="log-likelihood")


def fit(result: Fit, ax: Axes, exact: LikelihoodCurve | None = None) -> None:
    _line(result.curve, ax, exact)
    ax.axvline(result.theta, color=ORANGE, label=f"θ = {significant(result.theta)}")
    shade(ax, result.interval, result.level)
    ylabel = "log-likelihood" if result.log_likelihood is not None else "log-likelihood, up to a constant"
    finish(ax, xlabel=_theta(result), ylabel=ylabel)


def profile(result: GrowthFit, ax: Axes) -> None:
    growths, values = result.profile
    fine = np.linspace(0, math.log1p(growths[-1]), 200)
    ax.plot(np.expm1(fine), Spline(np.log1p(growths), values)(fine), color=BLUE)
    scale_from_zero(ax, growths[-1])
    if math.isfinite(result.growth):
        ax.axvline(result.growth, color=ORANGE, label=f"growth = {significant(result.growth)}")
    shade(ax, result.growth_interval, result.level)
    finish(ax, xlabel=_growth(result), ylabel="log-likelihood at the best θ")


def surface(result: Surface, ax: Axes) -> None:
    across, up = np.argsort(result.theta), np.argsort(result.growths)
    theta, growths = result.theta[across], result.growths[up]
    fallen = result.log_likelihood[np.ix_(up, across)] - result.log_likelihood.max()
    mesh = ax.pcolormesh(
        theta,
        growths,
        fallen,
        shading="nearest",
        cmap="viridis",
        vmin=max(-10, fallen.min()),
        vmax=0,
        rasterized=True,
    )
    ax.figure.colorbar(
        mesh,
        ax=ax,
        label="log-likelihood less its maximum",
        extend="min" if fallen.min() < -10 else "neither",
    )
    # Half the 95% point of χ² with two degrees of freedom.
    if min(fallen.shape) > 1 and fallen.min() < math.log(0.05):
        ax.clabel(
            ax.contour(theta, growths, fallen, [math.log(0.05)], colors=BLACK, linestyles="solid"),
            fmt=lambda _: "95%",
        )
    row, column = np.unravel_index(fallen.argmax(), fallen.shape)
    ax.plot(theta[column], growths[row], "+", color=BLACK)
    # The outer cells reach half a step past the grid, which must not suggest negative values.
    xlim, ylim = np.maximum([ax.get_xlim(), ax.get_ylim()], 0)
    finish(ax, xlabel=_theta(result), ylabel=_growth(result), xlim=xlim, ylim=ylim)


def posterior(result: Posterior, ax: Axes) -> None:
    ax.plot(result.theta, result.density, color=BLUE, label="posterior")
    focus(ax, result.interval, result.level)
    finish(ax, xlabel=_theta(result), ylabel="posterior density", ylim=(0, None), yticks=[])


@pictures.register
def _of_curve(result: LikelihoodCurve) -> Pictures:
    return {
        "curve": Picture(curve, caption="The log-likelihood of θ. The band is its Monte Carlo error, if any.")
    }


@pictures.register
def _of_fit(result: Fit) -> Pictures:
    caption = (
        "The log-likelihood of θ. The vertical line is the estimate, and the shaded stretch its "
        f"{interval_label(result.level)}."
    )
    return {"fit": Picture(fit, caption=caption)}


@pictures.register
def _of_growth_fit(result: GrowthFit) -> Pictures:
    caption = (
        "The log-likelihood of each rate of exponential growth, at the θ that suits it best. A rate of 0 is "
        f"constant size. The shaded stretch is the {interval_label(result.level)}."
    )
    return {"profile": Picture(profile, caption=caption)}


@pictures.register
def _of_surface(result: Surface) -> Pictures:
    caption = "The log-likelihood of θ and growth. The cross is its top, within the joint 95% contour."
    return {"surface": Picture(surface, caption=caption)}


@pictures.register
def _of_posterior(result: Posterior) -> Pictures:
    caption = f"The posterior of θ under the prior {result.prior}, with its {interval_label(result.level)}."
    return {"posterior": Picture(posterior, caption=caption)}
