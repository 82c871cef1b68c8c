"""ABC's posteriors, choices and checks."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from coalescent._util.digits import significant
from coalescent.abc.fits.checks import GoodnessOfFit, Predictive
from coalescent.abc.fits.choice import ModelChoice
from coalescent.abc.fits.posterior import Posterior
from coalescent.abc.fits.validation import Comparison, Validation
from coalescent.output.plots.pictures import Picture, Pictures, pictures
from coalescent.output.plots.style import BLACK, BLUE, GREY, ORANGE, colour, finish, literal, shade


def density(posterior: Posterior, ax: Axes, name: str) -> None:
    discrete = name in posterior._support.discrete
    if name in posterior._prior:
        draws = posterior._prior[name]
        if discrete:
            values, counts = np.unique(draws, return_counts=True)
            ax.plot(values, counts / draws.size, "s", color=GREY, alpha=0.5, label="prior")
        else:
            counts, edges = np.histogram(draws, 25, tuple(np.quantile(draws, [0.002, 0.998])))
            ax.stairs(
                counts / draws.size / np.diff(edges), edges, fill=True, color=GREY, alpha=0.3, label="prior"
            )
    ax.plot(*posterior.density(name), "o" if discrete else "-", color=BLUE, label="posterior")
    shade(ax, posterior.interval[name], posterior.level)
    finish(ax, xlabel=literal(name), ylabel="probability" if discrete else "density", ylim=(0, None))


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
    ax.imshow(counts, cmap="Blues", vmin=0)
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
    ax.errorbar(
        range(len(errors)), list(check.coverage.values()), errors, fmt="o", color=BLUE, label="found ± 2 s.e."
    )
    ax.axhline(check.level, color=BLACK, linestyle="--", linewidth=1, label="nominal")
    ax.set_xticks(range(len(errors)), map(literal, check.coverage))
    finish(ax, xlabel="parameter", ylabel="share of intervals that hold the truth", ylim=(0, 1.05))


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
    ax.hist(test.null, 25, color=BLUE, label="simulated")
    ax.axvline(test.distance, color=ORANGE, label=f"observed, p = {significant(test.p_value, 2)}")
    finish(ax, xlabel="mean distance to the accepted rows", ylabel="simulations")


def predicted(check: Predictive, ax: Axes, name: str) -> None:
    ax.hist(check.statistics[name][np.isfinite(check.statistics[name])], 25, color=BLUE, label="predicted")
    ax.axvline(check.observed[name], color=ORANGE, label="observed")
    finish(ax, xlabel=literal(name), ylabel="simulations")


@pictures.register
def _of_posterior(result: Posterior) -> Pictures:
    varying = [name for name in result.samples if name not in result._support.fixed]
    return {name: Picture(partial(density, name=name)) for name in varying}


@pictures.register
def _of_choice(result: ModelChoice) -> Pictures:
    return {"probabilities": Picture(probabilities)}


@pictures.register
def _of_validation(result: Validation) -> Pictures:
    offered = {}
    if result.accuracy is not None:
        offered["confusion"] = Picture(confusion)
    if result.error:
        offered["coverage"] = Picture(coverage)
    return offered | {name: Picture(partial(recovery, name=name)) for name in result.error}


@pictures.register
def _of_comparison(result: Comparison) -> Pictures:
    return {"errors": Picture(errors)}


@pictures.register
def _of_goodness_of_fit(result: GoodnessOfFit) -> Pictures:
    return {"distances": Picture(distances)}


@pictures.register
def _of_predictive(result: Predictive) -> Pictures:
    return {name: Picture(partial(predicted, name=name)) for name in result.observed}
