"""ABC's posteriors, choices and checks."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from coalescent._util.digits import significant
from coalescent.abc.fits.checks import GoodnessOfFit, Predictive, PredictiveOverview
from coalescent.abc.fits.choice import ModelChoice
from coalescent.abc.fits.posterior import Posterior
from coalescent.abc.fits.validation import Comparison, Validation
from coalescent.output.plots.pictures import Picture, Pictures, pictures
from coalescent.output.plots.style import (
    BLACK,
    BLUE,
    GREY,
    ORANGE,
    RED,
    colour,
    finish,
    interval_label,
    literal,
    shade,
    width_points,
)

MOST_STATISTICS = 40


def density(posterior: Posterior, ax: Axes, name: str) -> None:
    """Draws a posterior over its prior, on a log scale where that is the prior's own."""
    prior, is_discrete = posterior._prior[name], name in posterior._support.discrete
    low, middle, high = np.quantile(prior, [0.002, 0.5, 0.998])
    is_log = not is_discrete and posterior._support.limits(name)[0] > 0 and high > 5 * middle > 25 * low
    is_log = is_log and posterior.samples[name].min() > 0
    if is_discrete or low == high:
        values, counts = np.unique(prior, return_counts=True)
        ax.plot(values, counts / prior.size, "s", color=GREY, alpha=0.5, label="prior")
    else:
        edges = np.geomspace(low, high, 26) if is_log else np.linspace(low, high, 26)
        heights = np.histogram(prior, edges)[0] / prior.size / np.diff(np.log10(edges) if is_log else edges)
        ax.stairs(heights, edges, fill=True, color=GREY, alpha=0.3, label="prior")
    points, heights = posterior.density(name, log=bool(is_log))
    is_masses = is_discrete or np.ptp(points) <= 1e-9 * abs(points[0])
    ax.plot(points, heights, "o" if is_masses else "-", color=BLUE, label="posterior")
    ax.set_xscale("log" if is_log else "linear")
    if name in posterior.bounds_passed:
        ax.axvline(posterior.bounds_passed[name], color=RED, label="bound that the data pass")
    shade(ax, posterior.interval[name], posterior.level)
    ylabel = "density per tenfold change" if is_log else "density"
    finish(ax, xlabel=literal(name), ylabel="probability" if is_masses else ylabel, ylim=(0, None))


def probabilities(choice: ModelChoice, ax: Axes) -> None:
    places = range(len(choice.probabilities))
    ax.bar_label(ax.bar(places, list(choice.probabilities.values()), 0.6, color=BLUE), fmt="%.3f")
    ax.set_xticks(places, map(literal, choice.probabilities))
    finish(ax, xlabel="model", ylabel="posterior probability", ylim=(0, 1.08))


def confusion(check: Validation, ax: Axes) -> None:
    counts, names = (
        np.array([list(row.values()) for row in check.confusion.values()]),
        list(map(literal, check.confusion)),
    )
    ax.imshow(counts, cmap="Blues", vmin=0, aspect="auto")
    for (row, column), count in np.ndenumerate(counts):
        ax.text(
            column,
            row,
            f"{count:,}",
            ha="center",
            va="center",
            color="white" if count > counts.max() / 2 else BLACK,
        )
    ax.set_xticks(range(len(names)), names)
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="chosen model", ylabel="true model")


def coverage(check: Validation, ax: Axes) -> None:
    errors = [
        2 * np.sqrt(check.level * (1 - check.level) / len(check.truth[name])) for name in check.coverage
    ]
    places = range(len(errors))
    ax.errorbar(
        list(check.coverage.values()), places, xerr=errors, fmt="o", color=BLUE, label="found ± 2 s.e."
    )
    ax.axvline(check.level, color=BLACK, linestyle="--", linewidth=1, label="nominal")
    ax.set_yticks(places, map(literal, check.coverage))
    finish(
        ax,
        xlabel="share of intervals that hold the truth",
        ylabel="parameter",
        xlim=(0, 1.05),
        ylim=(len(places) - 0.5, -0.5),
    )


def recovery(check: Validation, ax: Axes, name: str) -> None:
    ax.plot(check.truth[name], check.estimates[name], "o", color=BLUE, markersize=3, alpha=0.6)
    ax.axline((check.truth[name][0],) * 2, slope=1, color=BLACK, linestyle="--", linewidth=1)
    finish(ax, xlabel=f"true {literal(name)}", ylabel=f"posterior median of {literal(name)}")


def errors(comparison: Comparison, ax: Axes) -> None:
    checks = list(comparison.results.values())
    for index, name in enumerate(checks[0].error):
        ax.plot([check.error[name] for check in checks], "o", color=colour(index), label=literal(name))
    ax.update_datalim([(-0.5, 0), (len(checks) - 0.5, 1)])
    ax.autoscale_view()
    ax.set_xticks(range(len(checks)), ["\n".join(map(literal, key)) for key in comparison.results])
    finish(
        ax,
        xlabel="statistics and transform",
        ylabel="squared error over the prior's variance",
        ylim=(0, None),
    )


def distances(test: GoodnessOfFit, ax: Axes) -> None:
    # A few simulations from the far tails of the prior would squeeze the rest into one bar.
    most = max(float(np.quantile(test.null, 0.98)), test.distance) if len(test.null) else test.distance
    ax.hist(test.null.clip(max=most), 25, color=BLUE, label="simulated")
    ax.axvline(test.distance, color=ORANGE, label=f"observed, p = {significant(test.p_value, 2)}")
    finish(ax, xlabel="mean distance to the accepted rows", ylabel="simulations")


def predicted(check: Predictive, ax: Axes, name: str) -> None:
    ax.hist(check.statistics[name][np.isfinite(check.statistics[name])], 25, color=BLUE, label="predicted")
    ax.axvline(check.observed[name], color=ORANGE, label="observed")
    finish(ax, xlabel=literal(name), ylabel="simulations")


def all_predicted(check: Predictive, ax: Axes) -> None:
    """Draws each observed statistic at its rank among the predictions."""
    names = list(check.observed)[:MOST_STATISTICS]
    ranks = []
    for name in names:
        x = check.statistics[name][np.isfinite(check.statistics[name])]
        ranks.append(50 * (np.mean(x < check.observed[name]) + np.mean(x <= check.observed[name])))
    ax.plot(ranks, range(len(names)), "o", color=BLUE, clip_on=False)
    ax.axvspan(50 - 50 * check.level, 50 + 50 * check.level, color=ORANGE, alpha=0.18, linewidth=0)
    ax.set_yticks(range(len(names)), map(literal, names))
    xlabel = f"percentile of the observed value among predictions ({100 * check.level:g}% shaded)"
    finish(ax, xlabel=xlabel, ylabel="statistic", xlim=(0, 100), ylim=(len(names) - 0.5, -0.5))


@pictures.register
def _of_posterior(result: Posterior) -> Pictures:
    interval = interval_label(result.level)
    return {
        name: Picture(partial(density, name=name), caption=f"The posterior of {name}, with its {interval}.")
        for name in result.samples
        if name not in result._support.fixed
    }


@pictures.register
def _of_choice(result: ModelChoice) -> Pictures:
    width = _width_for(result.probabilities)
    return {"probabilities": Picture(probabilities, 3.2, width, "The posterior probability of each model.")}


@pictures.register
def _of_validation(result: Validation) -> Pictures:
    offered = {}
    if result.accuracy is not None:
        caption = "How many data sets from each model were given to each."
        offered["confusion"] = Picture(confusion, width_inches=_width_for(result.confusion), caption=caption)
    if result.error:
        caption = f"How often each parameter's {interval_label(result.level)} held the true value."
        offered["coverage"] = Picture(coverage, width_inches=_width_for(result.coverage), caption=caption)
    for name in result.error:
        caption = f"The estimates of {name} from simulated data, against the true values."
        offered[name] = Picture(partial(recovery, name=name), caption=caption)
    return offered


@pictures.register
def _of_comparison(result: Comparison) -> Pictures:
    caption = "The error of each parameter under each choice of statistics and transform. Lower is better."
    return {
        "errors": Picture(
            errors, width_inches=_width_for(max(key, key=len) for key in result.results), caption=caption
        )
    }


@pictures.register
def _of_goodness_of_fit(result: GoodnessOfFit) -> Pictures:
    caption = "How far the data lie from the model's simulations, beside how far simulated data do."
    return {"distances": Picture(distances, caption=caption)}


@pictures.register
def _of_predictive(result: Predictive) -> Pictures:
    return {
        name: Picture(partial(predicted, name=name), caption=f"The observed {name}, among its predictions.")
        for name in result.observed
    }


@pictures.register
def _of_predictive_overview(result: PredictiveOverview) -> Pictures:
    rows = min(len(result.observed), MOST_STATISTICS)
    caption = "Each observed statistic among its predictions. The model fails on those outside the shading."
    return {"predictions": Picture(all_predicted, max(3.8, 0.2 * rows + 1), caption=caption)}


def _width_for(names: Iterable[str]) -> float:
    """The inches in which these names can stand side by side under an axis."""
    labels = [*map(literal, names)]
    return max(5.0, 1.2 + len(labels) * (width_points(labels, 10) + 8) / 72)
