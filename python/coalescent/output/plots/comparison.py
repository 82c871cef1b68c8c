"""The results of several populations on common axes."""

import math
import re
from collections.abc import Mapping
from functools import partial
from typing import cast

import numpy as np
from matplotlib.axes import Axes

from coalescent.inference.history.result import SkylineFit
from coalescent.inference.likelihoods import Likelihood, LikelihoodCurve
from coalescent.output.comparison import Compared
from coalescent.output.plots.names import short_names
from coalescent.output.plots.pictures import Picture, Pictures, pictures
from coalescent.output.plots.style import BLUE, colour, finish, interval_label, scale_from_zero
from coalescent.output.plots.timeline import Timeline
from coalescent.output.quantities import Quantity

DASHES, MAX_BANDS = ("-", "--", ":", "-."), 5


def _labels(titles: list[str], most: int = 24) -> list[str]:
    return short_names([title.removeprefix("population ") for title in titles], most)


def _rows(ax: Axes, titles: list[str]) -> None:
    ax.set_yticks(range(len(titles)), _labels(titles), fontsize=9)
    ax.set_ylim(len(titles) - 0.5, -0.5)
    ax.grid(axis="x", color="#EEEEEE")
    ax.set_axisbelow(True)


def intervals(ax: Axes, rows: Mapping[str, Quantity], label: str) -> None:
    """A row for each estimate. An interval without an upper end runs into an arrow."""
    value, low, high = numbers = np.array([(each.value, each.low, each.high) for each in rows.values()]).T
    least, greatest = numbers.min(), numbers[np.isfinite(numbers)].max(initial=0) or 1.0
    places, is_open = np.arange(len(rows)), np.isinf(high)
    if least > 0 and greatest > 30 * least:
        ax.set_xscale("log")
        start, end = least / 1.3, greatest * (3 if is_open.any() else 1.3)
    elif greatest > 100 and label.startswith("growth"):
        start, end = 0, greatest * (3 if is_open.any() else 1.3)
        scale_from_zero(ax, end)
    else:
        start, end = 0, greatest * (1.25 if is_open.any() else 1.04)
    ax.hlines(places, low, np.minimum(high, end), color=BLUE, linewidth=1.5)
    ax.plot(
        np.where(np.isfinite(value), value, np.nan), places, "o", color=BLUE, clip_on=False, in_layout=False
    )
    ax.plot([end] * is_open.sum(), places[is_open], ">", color=BLUE, clip_on=False, in_layout=False)
    _rows(ax, list(rows))
    finish(ax, xlabel=label, xlim=(start, end))


def quantity(found: Compared, ax: Axes, label: str) -> None:
    intervals(ax, found.quantities[label], label)


def likelihoods(found: Compared, ax: Axes) -> None:
    points = cast(list[Likelihood], list(found.results.values()))
    values, errors = [each.log_likelihood for each in points], [2 * each.standard_error for each in points]
    ax.errorbar(values, range(len(points)), xerr=errors, fmt="o", color=BLUE)
    _rows(ax, list(found.results))
    finish(ax, xlabel=f"log-likelihood at θ = {points[0].theta:g}")


def curves(found: Compared, ax: Axes) -> None:
    for index, (label, result) in enumerate(
        zip(_labels([*found.results]), found.results.values(), strict=True)
    ):
        curve = cast(LikelihoodCurve, result)
        order, fallen = np.argsort(curve.theta), curve.log_likelihood - curve.log_likelihood.max()
        ax.plot(curve.theta[order], fallen[order], DASHES[index // 8 % 4], color=colour(index), label=label)
    finish(ax, xlabel="θ per locus", ylabel="log-likelihood less its maximum")


def skylines(found: Compared, ax: Axes) -> None:
    """Bands are drawn while they can be told apart. Dated populations are set against the newest of all."""
    fits = cast(list[SkylineFit], list(found.results.values()))
    dates = max((fit.dates for fit in fits if fit.dates), key=lambda each: each.newest, default=None)
    ages = [fit.times + (dates.newest - fit.dates.newest if dates and fit.dates else 0) for fit in fits]
    line = Timeline(fits[0].unit, dates, max(each[-1] for each in ages))
    for index, (label, fit) in enumerate(zip(_labels([*found.results]), fits, strict=True)):
        band, times = fit.shown[0], line.at(ages[index])
        ax.plot(times, band.median, DASHES[index // 8 % 4], color=colour(index), label=label)
        if len(fits) <= MAX_BANDS:
            ax.fill_between(times, band.low, band.high, color=colour(index), alpha=0.12, linewidth=0)
    ax.set_xlim(*sorted(line.at([0, line.oldest])))
    line.mark(ax.xaxis, "time ago")
    finish(ax, ylabel=fits[0].shown[1], yscale="log")


def rows_inches(rows: int) -> float:
    return max(0.8 + 0.22 * rows, 1.8)


@pictures.register
def _of_comparison(found: Compared) -> Pictures:
    first, count = next(iter(found.results.values())), len(found.results)
    if isinstance(first, Likelihood):
        caption = "Each log-likelihood, with two standard errors to either side."
        return {"estimate": Picture(likelihoods, rows_inches(count), caption=caption)}
    if isinstance(first, LikelihoodCurve):
        caption = "The log-likelihood of θ, with each curve lowered by its own maximum."
        return {"curve": Picture(curves, 3.6 + 0.2 * math.ceil(count / 2), caption=caption)}
    if isinstance(first, SkylineFit):
        bands = f", with its {100 * first.level:g}% band" if count <= MAX_BANDS else ""
        caption = f"Each population's median size through time{bands}, as far back as the data inform it."
        return {"skyline": Picture(skylines, 3.6 + 0.2 * math.ceil(count / 2), caption=caption)}
    offered = {}
    for label, row in found.quantities.items():
        one = next(iter(row.values()))
        caption = f"The estimates of {one.name} ({one.basis}), each with its {interval_label(one.level)}."
        if any(math.isinf(each.high) for each in row.values()):
            caption += " An arrow shows that the data set no upper limit."
        if "N generations" in label:
            caption += " N is each population's own effective size, so the unit differs between the rows."
        kind = re.sub(r"\W+", "_", label.replace("θ", "theta").lower())
        offered[kind] = Picture(partial(quantity, label=label), rows_inches(len(row)), caption=caption)
    return offered
