"""The frequency spectrum beside the fitted one."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from coalescent.inference.fit import Fit, GrowthFit
from coalescent.inference.spectrum import Spectrum, SpectrumFit
from coalescent.output.plots.pictures import Picture, Pictures, pictures
from coalescent.output.plots.style import BLUE, ORANGE, finish

# More classes than this would make bars too thin, and all but the first few too low to see.
MAX_BARS = 60
CAPTION = (
    "The frequency spectrum: how many mutations have each number of carriers, and how many the fit expects."
)


def spectrum(result: Spectrum, ax: Axes) -> None:
    if len(result.carriers) <= MAX_BARS:
        ax.bar(result.carriers, result.observed, color=BLUE, label="observed")
        ax.plot(result.carriers, result.fitted, "o-", color=ORANGE, markersize=3.5, label="fitted")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    else:
        ax.plot(result.carriers, result.observed, ".", color=BLUE, markersize=4, label="observed")
        ax.plot(result.carriers, result.fitted, color=ORANGE, label="fitted")
        ax.set_xscale("log")
        ax.set_yscale("asinh", linear_width=1)
        ax.set_ylim(bottom=0)
    allele = "rarer" if result.folded else "derived"
    finish(ax, xlabel=f"sequences with the {allele} allele, of {result.n:,}", ylabel="mutations")


@pictures.register
def _of_spectrum(result: Spectrum) -> Pictures:
    return {"spectrum": Picture(spectrum, caption=CAPTION)}


@pictures.register
def _of_fit(result: SpectrumFit) -> Pictures:
    inherited = pictures.dispatch(GrowthFit if isinstance(result, GrowthFit) else Fit)(result)
    return {"spectrum": Picture(lambda fit, ax: spectrum(fit.spectrum, ax), caption=CAPTION)} | inherited
