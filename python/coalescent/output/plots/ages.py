"""The TMRCA, the ages of mutations, and lineages through time."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from coalescent._core import BIN_WIDTH
from coalescent._util.arrays import Floats
from coalescent.inference.ages.result import Age, Ancestry
from coalescent.output.plots import summary_tree
from coalescent.output.plots.pictures import Picture, Pictures, pictures
from coalescent.output.plots.style import BLUE, ORANGE, finish, focus, interval_label, room
from coalescent.output.plots.timeline import Timeline

# The width that a mutation needs for its position to be written under it.
LABEL_INCHES = 0.13


def _timeline(past: Ancestry) -> Timeline:
    return Timeline(past.unit, past.dates, (past.tmrca_years or past.tmrca).interval[1])


def _summaries(past: Ancestry, ages: Sequence[Age]) -> Floats:
    shown = (age.years or age.generations for age in ages)
    return _timeline(past).at([(each.mean, *each.interval) for each in shown]).reshape(-1, 3).T


def tmrca(past: Ancestry, ax: Axes) -> None:
    age = past.tmrca_years or past.tmrca
    (values, density), (young, old), line = age.density(), age.interval, _timeline(past)
    # Neighbouring bins differ by Monte Carlo noise alone, so a kernel smooths them, in the log.
    width = max(0.065 * np.log(old / young), 0.6 * BIN_WIDTH)
    times = np.geomspace(values[0] / np.exp(3 * width), 2 * old - young, 300)
    smooth = np.exp(-0.5 * (np.log(times[:, None] / values) / width) ** 2) @ (density * values) / times
    ax.plot(line.at(times), smooth / np.trapezoid(smooth, times), color=BLUE)
    ax.axvline(float(line.at(age.mean)), color=ORANGE, label="mean")
    low, high = sorted(line.at(age.interval))
    focus(ax, (low, high), past.level)
    line.mark(ax.xaxis, "TMRCA", "date of the common ancestor")
    finish(ax, ylabel="posterior density", ylim=(0, None), yticks=[])


def mutations(past: Ancestry, ax: Axes) -> None:
    ages = sorted(past.mutation_ages, key=lambda age: -age.mean)
    (mean, low, high), places = _summaries(past, ages), np.arange(1, len(ages) + 1)
    few = len(ages) * LABEL_INCHES <= room(ax)[0] - 0.9
    ax.plot(places, mean, "o", color=BLUE, markersize=4 if few else 2, label="mean")
    ax.vlines(
        places, low, high, color=BLUE, alpha=0.4, lw=1.5 if few else 0.7, label=interval_label(past.level)
    )
    if few:
        ax.set_xticks(places, [f"{age.position:.10g}" for age in ages], rotation=90, fontsize=7.5)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    _from_the_present(past, ax.yaxis, ax.set_ylim, "age")
    finish(
        ax, xlabel="position of the mutation" if few else "mutations, oldest first", xlim=(0, len(ages) + 1)
    )


def _from_the_present(
    past: Ancestry, axis: Axis, limit: Callable[[float, float], object], label: str
) -> None:
    axis.axes.autoscale_view()
    line, (low, high) = _timeline(past), axis.get_view_interval()
    limit(*((0, high) if line.newest is None else (low, line.newest)))
    line.mark(axis, label)


def lineages(past: Ancestry, ax: Axes) -> None:
    mean, low, high = _summaries(past, past.lineages_through_time)
    counts = [age.lineages for age in past.lineages_through_time]
    ax.plot(mean, counts, ".-", color=BLUE, label="mean")
    ax.fill_betweenx(counts, low, high, color=BLUE, alpha=0.2, linewidth=0, label=interval_label(past.level))
    _from_the_present(past, ax.xaxis, ax.set_xlim, "time ago")
    finish(ax, ylabel="ancestral lineages", yscale="log")


@pictures.register
def _of_ancestry(result: Ancestry) -> Pictures:
    interval = interval_label(result.level)
    return {
        "tmrca": Picture(
            tmrca,
            caption="The posterior distribution of the time to the most recent common ancestor (TMRCA), with "
            f"its mean and {interval}.",
        ),
        "mutations": Picture(mutations, caption=f"The mean age of each mutation, with its {interval}."),
        "lineages": Picture(
            lineages,
            caption="Lineages through time: how long ago the sample had only so many ancestors, as a mean "
            f"with its {interval}.",
        ),
        "tree": summary_tree.picture(result),
    }
