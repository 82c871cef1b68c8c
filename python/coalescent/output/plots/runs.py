"""How runs went, and how proposals compare."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from coalescent.engines.options import Progress
from coalescent.inference.likelihoods import Likelihood
from coalescent.output.plots.pictures import Picture, Pictures, pictures
from coalescent.output.plots.style import BLACK, BLUE, THETA, colour, finish, literal
from coalescent.workbench.means import Mean
from coalescent.workbench.race import Race
from coalescent.workbench.race_grid import Benchmark

Traces = Mapping[str, Sequence["Progress"]]


def estimates(race: Race, ax: Axes) -> None:
    _estimates({name: run.trace for name, run in race.results.items()}, ax, race.exact)


def _estimates(traces: Traces, ax: Axes, exact: float | None) -> None:
    for index, (name, trace) in enumerate(traces.items()):
        draws, value, error = np.array([(p.draws, p.log_likelihood, p.standard_error) for p in trace]).T
        ax.plot(draws, value, ".-", color=colour(index), markersize=3, label=literal(name))
        ax.fill_between(
            draws, value - 2 * error, value + 2 * error, color=colour(index), alpha=0.15, linewidth=0
        )
    if exact is not None:
        ax.axhline(exact, color=BLACK, linestyle="--", linewidth=1, label="exact")
    finish(ax, xlabel="draws", ylabel="log-likelihood ± 2 s.e.", xscale="log")


def ess(result: Race | Likelihood, ax: Axes) -> None:
    runs = result.results if hasattr(result, "results") else {result.method: result}
    growing_ess({name: run.trace for name, run in runs.items()}, ax)


def growing_ess(traces: Traces, ax: Axes) -> None:
    for index, (name, trace) in enumerate(traces.items()):
        ax.plot(
            [p.seconds for p in trace],
            [p.ess for p in trace],
            ".-",
            color=colour(index),
            markersize=3,
            label=literal(name),
        )
    finish(ax, xlabel="seconds of drawing", ylabel="effective sample size", xscale="log", yscale="log")


def estimate(result: Likelihood, ax: Axes) -> None:
    if result.trace:
        _estimates({result.method: result.trace}, ax, None)
    else:
        ax.errorbar(result.theta, result.log_likelihood, 2 * result.standard_error, fmt="o", color=BLUE)
        finish(ax, xlabel=THETA, ylabel="log-likelihood")


def equal_draws(result: Benchmark, ax: Axes) -> None:
    _grid(result.cells("draws"), ax, f"after {result.draws:,} draws each")


def equal_time(result: Benchmark, ax: Axes) -> None:
    _grid(result.cells("time"), ax, f"after {result.seconds:g} s each")


def _grid(cells: dict[tuple[float, int], dict[str, float]], ax: Axes, budget: str) -> None:
    for index, name in enumerate(next(iter(cells.values()))):
        ax.plot(
            [row[name] for row in cells.values()],
            "os^Dv<>p"[index % 8],
            color=colour(index),
            label=literal(name),
        )
    ax.set_xticks(range(len(cells)), [f"{theta:g}\n{n}" for theta, n in cells])
    finish(
        ax,
        xlabel=f"θ per locus, above the number of sequences ({budget})",
        ylabel="effective sample size over SD's",
        yscale="log",
    )


def means(result: Mean, ax: Axes) -> None:
    values = np.ravel(result.mean)
    ax.errorbar(range(values.size), values, 2 * np.ravel(result.standard_error), fmt="o", color=BLUE)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    finish(ax, xlabel="element of the function's value", ylabel="posterior mean ± 2 s.e.")


_ESS = Picture(ess, caption="The number of independent draws that the run was worth, as it went on.")
_RUNNING = "The log-likelihood as the draws came in, with two standard errors to either side."
_GRID = (
    "The effective sample size of each proposal over that of Stephens and Donnelly's (SD), after equal {}."
)


@pictures.register
def _of_likelihood(result: Likelihood) -> Pictures:
    if result.trace:
        return {"estimate": Picture(estimate, caption=_RUNNING), "ess": _ESS}
    return {"estimate": Picture(estimate, caption="The log-likelihood at the given θ.")}


@pictures.register
def _of_race(result: Race) -> Pictures:
    return {"estimates": Picture(estimates, caption=_RUNNING), "ess": _ESS}


@pictures.register
def _of_benchmark(result: Benchmark) -> Pictures:
    width = max(6.2, 1.2 + 0.4 * len(result.cells("draws")))
    return {
        "equal_draws": Picture(equal_draws, width_inches=width, caption=_GRID.format("numbers of draws")),
        "equal_time": Picture(equal_time, width_inches=width, caption=_GRID.format("times")),
    }


@pictures.register
def _of_mean(result: Mean) -> Pictures:
    return {"means": Picture(means, caption="The posterior means, with two standard errors to either side.")}
