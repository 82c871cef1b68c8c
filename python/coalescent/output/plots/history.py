"""The population's size through time."""

import math

from matplotlib.axes import Axes

from coalescent.inference.history.result import SkylineFit
from coalescent.output.plots.pictures import Picture, Pictures, pictures
from coalescent.output.plots.spectrum import spectrum
from coalescent.output.plots.style import GREY, band, finish
from coalescent.output.plots.timeline import Timeline

# Time is on a log scale if the most recent change would otherwise lie within this share of the axis.
CROWDED_SHARE = 0.05


def skyline(fit: SkylineFit, ax: Axes, *, log_time: bool | None = None) -> None:
    if log_time is None:
        recent = min((change.time.median for change in fit.changes), default=fit.times[-1])
        log_time = recent < CROWDED_SHARE * fit.times[-1]
    shown, name = fit.shown
    line = Timeline(fit.unit, fit.dates, math.inf if log_time else fit.times[-1])
    times, marks = line.at(fit.times), line.at([change.time.median for change in fit.changes])
    band(ax, times, shown.median, shown.low, shown.high, fit.level, "median")
    for place, mark in enumerate(marks):
        ax.axvline(mark, color=GREY, linestyle=":", label=None if place else "halfway through a change")
    ax.set(xscale="log" if log_time else "linear", xlim=sorted(times[[1 if log_time else 0, -1]]))
    line.mark(ax.xaxis, "time ago")
    finish(ax, ylabel=name, yscale="log")


@pictures.register
def _of_skyline(result: SkylineFit) -> Pictures:
    caption = (
        f"The population's size through time: the median and the {100 * result.level:g}% band, as far back "
        f"as the data inform it. {result.verdict[0].upper()}{result.verdict[1:]}."
    )
    offered = {"skyline": Picture(skyline, caption=caption)}
    if result.spectrum:
        caption = "The frequency spectrum, beside that of the fitted history."
        offered["spectrum"] = Picture(lambda fit, ax: spectrum(fit.spectrum, ax), caption=caption)
    return offered
