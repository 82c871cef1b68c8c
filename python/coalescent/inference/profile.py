"""The likelihood maximised over θ, as a function of the growth rate."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.progress import progress_bar
from coalescent._util.spline import Spline
from coalescent.engines.choice import Need, choose_engine
from coalescent.engines.guess import watterson
from coalescent.engines.options import RunOptions
from coalescent.engines.protocols import Scan, Scanner, Work
from coalescent.inference.maximum import maximise
from coalescent.models.demography import growing_at
from coalescent.models.model import Model
from coalescent.samples.data import Data, num_mutations
from coalescent.samples.loci import Loci

# Beyond this the genealogy is all but a star, and the likelihood changes only as a power of ln(growth).
MAX_GROWTH = 1e6
# A slice far from the top may be rough. That pays where draws cost more than a second set-up would: in data
# with many events, while the profile rises steeply or the share of ESS is low.
SCOUTED_EVENTS, SCOUTED_SHARE, STEEP = 300, 0.3, 6.0
FASTEST = math.log1p(MAX_GROWTH)


class Profile:
    """The likelihood maximised over θ, as a function of x = ln(1 + growth), from slices at chosen x."""

    def __init__(self, data: Data | Loci, options: RunOptions, drop: float) -> None:
        self._data, self._options, self._drop = data, options, drop
        self.slices: dict[float, Scan] = {}
        self._work: list[Work] = []
        self._rough: set[float] = set()
        self._may_scout = not options.budget.is_fixed and data.n + num_mutations(data) > SCOUTED_EVENTS
        with progress_bar("fitting growth") as progress:
            x: float | None = 0.0
            while x is not None:
                self._add(x)
                x = self._next()
                if progress:
                    progress(min(len(self._work) / 20, 0.99))
        self.x = np.array(sorted(self.slices))
        self.curve = self.spline([self.slices[x].log_likelihood for x in self.x])

    def spline(self, values: ArrayLike) -> Spline:
        return Spline(self.x, np.asarray(values, float))

    def _guess(self, x: float) -> tuple[float, float]:
        """θ at this growth, which is nearly linear in Watterson's estimate at it, and its sd in ln θ."""
        nearest = sorted(self.slices, key=lambda known: abs(known - x))[:2]
        if not nearest:
            return watterson(self._data)
        peaks = [self.slices[known] for known in nearest]
        here, *there = (watterson(self._data, math.expm1(each))[0] for each in (x, *nearest))
        slope = (peaks[0].theta - peaks[1].theta) / (there[0] - there[1]) if peaks[1:] else 0.0
        ratio = 1 + slope * (here - there[0]) / peaks[0].theta
        low, high = sorted((1.0, math.exp(x - nearest[0])))
        spread = (peaks[0].ends[1] - peaks[0].ends[0]) / (2 * math.sqrt(2 * self._drop))
        return peaks[0].theta * min(max(ratio, low), high), spread

    def _is_scouted(self, x: float) -> bool:
        if not self._may_scout or x <= max(self.slices, default=-1):
            return False
        last = [self.slices[known] for known in sorted(self.slices)[-2:]]
        return (
            not last
            or last[-1].log_likelihood - last[0].log_likelihood > STEEP
            or last[-1].estimates.ess.max() < SCOUTED_SHARE * self._work[-1].draws
        )

    def _add(self, x: float) -> None:
        options = replace(self._options.fork(len(self._work)), method="mean-field")
        self._rough.discard(x)
        if self._is_scouted(x):
            options = options.part(1 / 49)
            self._rough.add(x)
        engine = choose_engine(self._data, Model(growing_at(math.expm1(x))), options, Need.LIKELIHOOD)
        self.slices[x] = maximise(Scanner.around(engine, *self._guess(x), self._drop))
        self._work.append(engine.work)

    def _next(self) -> float | None:
        """Marches out until the profile has clearly fallen. Near the top it then fills in where the profile
        is steep, and draws again where it is rough.
        """
        x = np.array(sorted(self.slices))
        values = np.array([self.slices[each].log_likelihood for each in x])
        if x[-1] < FASTEST and (x.size < 4 or values.max() - values[-1] < self._drop + 1.5):
            following = float(x[-1] + max(0.6, 0.25 * x[-1]))
            return following if following < FASTEST - 1 else FASTEST
        # The top may lie well above the two slices around it.
        curve = Spline(x, values)
        best = curve.argmax()
        fallen = np.maximum(curve(best) - values, 0)
        near = fallen < self._drop + 0.5
        # In units of sd, neighbours that reach into the interval should be at most about one apart.
        distances = np.sqrt(2 * fallen) * np.sign(x - best)
        inside = near[:-1] | near[1:] | ((x[:-1] < best) & (best < x[1:]))
        gaps = np.where(inside & (np.diff(x) > 1e-3), np.abs(np.diff(distances)), 0)
        if gaps.max() > 1.3 and x.size < 40:
            return float(x[gaps.argmax() : gaps.argmax() + 2].mean())
        return min(self._rough.intersection(x[near].tolist()), default=None)

    def log_theta_interval(self) -> tuple[float, float]:
        """The extremes of the contour at the interval's level, with each slice as a two-piece normal."""
        logs = np.array([(self.slices[x].best, *self.slices[x].ends) for x in self.x]).T
        fine = np.interp(np.linspace(0, self.x.size - 1, 100 * self.x.size), np.arange(self.x.size), self.x)
        room = 1 - (float(self.curve(self.curve.argmax())) - self.curve(fine)) / self._drop
        centre, low, high = (self.spline(row)(fine[room >= 0]) for row in logs)
        share = np.sqrt(room[room >= 0])
        return float((centre + share * (low - centre)).min()), float((centre + share * (high - centre)).max())

    @property
    def work(self) -> Work:
        return Work.total(self._work)
