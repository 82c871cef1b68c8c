"""The likelihood maximised over θ, as a function of the growth rate.

Fitting the sampler takes longer than drawing from it, so the profile is built from few fits. Each gives a
slice of the likelihood, and by reweighting a second one just beside it, which is as good as the slope.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Floats
from coalescent._util.progress import progress_bar
from coalescent._util.spline import Spline
from coalescent.engines.choice import Need, choose_engine
from coalescent.engines.guess import watterson
from coalescent.engines.options import RunOptions
from coalescent.engines.protocols import SCAN_POINTS, Estimates, Scan, Scanner, Work
from coalescent.inference.maximum import maximise
from coalescent.models.demography import growing_at
from coalescent.models.model import Model
from coalescent.samples.data import Data, about_locus, num_mutations, samples_of
from coalescent.samples.loci import Loci

# Beyond this the genealogy is all but a star, and the likelihood changes only as a power of ln(growth).
MAX_GROWTH = 1e6
FASTEST = math.log1p(MAX_GROWTH)

# In data with more events than this, a slice gets only the share of the draws that its place needs: at the
# top, elsewhere in the interval, or on the way there. In smaller data the fit is nearly all of the cost.
SCOUTED_EVENTS = 300
FULL, FAIR, ROUGH = 1.0, 1 / 4, 1 / 49

# A slice serves the points within this many sd of it.
SERVED_SD = 0.5
MAX_FITS = 40
USUAL_FITS = 8


class Order(NamedTuple):
    """Where to draw, in x, and with what share of the draws."""

    x: float
    effort: float


class Profile:
    """The likelihood maximised over θ, as a function of x = ln(1 + growth), from slices at chosen x."""

    def __init__(self, data: Data | Loci, options: RunOptions, drop: float) -> None:
        self._data = data
        self._options = replace(options, method="mean-field")
        self._drop = drop
        self._may_scout = not options.budget.is_fixed and data.n + num_mutations(data) > SCOUTED_EVENTS
        # How far in x the second slice of a pair lies: so near that one range of θ holds both intervals.
        self._beside = min(0.1, 0.3 / math.sqrt(num_mutations(data)))
        self.slices: dict[float, Scan] = {}
        # By the x at which the sampler was fitted.
        self._efforts: dict[float, float] = {}
        self._work: list[Work] = []
        with progress_bar("fitting growth") as progress:
            for fits in range(1, MAX_FITS + 1):
                order = self._next()
                if order is None:
                    break
                self._add(order.x, order.effort if self._may_scout else FULL)
                if progress:
                    progress(min(fits / USUAL_FITS, 0.99))
        self.curve = self._curve()

    @property
    def x(self) -> Floats:
        return np.array(sorted(self.slices))

    @property
    def work(self) -> Work:
        return Work.total(self._work)

    def spline(self, values: ArrayLike) -> Spline:
        return Spline(self.x, np.asarray(values, float))

    def _curve(self) -> Spline:
        return self.spline([self.slices[x].log_likelihood for x in self.x])

    def log_theta_interval(self) -> tuple[float, float]:
        """The extremes of the contour at the interval's level, with each slice as a two-piece normal."""
        logs = np.array([(self.slices[x].best, *self.slices[x].ends) for x in self.x]).T
        fine = np.interp(np.linspace(0, self.x.size - 1, 100 * self.x.size), np.arange(self.x.size), self.x)
        room = 1 - (float(self.curve(self.curve.argmax())) - self.curve(fine)) / self._drop
        centre, low, high = (self.spline(row)(fine[room >= 0]) for row in logs)
        share = np.sqrt(room[room >= 0])
        return float((centre + share * (low - centre)).min()), float((centre + share * (high - centre)).max())

    def _next(self) -> Order | None:
        """Marches out until the profile has clearly fallen, then serves its top and the interval's ends."""
        if not self.slices:
            return Order(0.0, ROUGH)
        last, end = max(self._efforts), FASTEST - self._beside
        values = [self.slices[x].log_likelihood for x in self.x]
        has_fallen = values[-1] < values[-2] and max(values) - values[-1] > self._drop + 1.5
        # A spline needs the four slices of two fits.
        if last == 0 or (last < end and not has_fallen):
            following = last + max(1.8, 0.35 * last)
            return Order(following if following < end - 1 else end, ROUGH)

        curve = self._curve()
        best = curve.argmax()
        fitted = np.array(sorted(self._efforts))

        def in_sd(x: ArrayLike) -> Floats:
            distance: Floats = np.sqrt(2 * np.maximum(curve(best) - curve(x), 0))
            return np.where(np.asarray(x, float) < best, -distance, distance)

        wanted = [
            Order(best, FULL),
            *(Order(x, FAIR) for x in curve.crossings(self._drop) if math.isfinite(x)),
        ]
        for x, effort in wanted:
            # Where the profile is flat, what is near in sd may still be too far to interpolate from.
            is_near = (np.abs(in_sd(fitted) - in_sd(x)) < SERVED_SD) & (np.abs(fitted - x) < max(0.5, x / 8))
            near = fitted[is_near | (np.abs(fitted - x) < 2 * self._beside)].tolist()
            if not near:
                return Order(x, effort)
            if max(self._efforts[each] for each in near) < effort:
                return Order(near[int(np.argmin(np.abs(np.subtract(near, x))))], effort)
        inside = fitted[in_sd(fitted) ** 2 / 2 < self._drop + 0.5].tolist()
        return next((Order(x, FAIR) for x in inside if self._efforts[x] < FAIR), None)

    def _guess(self, x: float) -> tuple[float, float]:
        """θ at this growth, and its sd in ln θ."""
        if not self.slices:
            return watterson(self._data)
        nearest = min(self._efforts, key=lambda known: abs(known - x))
        peak = self.slices[nearest]
        spread = (peak.ends[1] - peak.ends[0]) / (2 * math.sqrt(2 * self._drop))
        if x < max(self._efforts):
            return math.exp(float(self.spline([self.slices[each].best for each in self.x])(x))), spread
        # Further out, θ is nearly linear in Watterson's estimate, and rises no faster than growth does.
        beside = nearest + self._beside
        here, at_nearest, at_beside = (
            watterson(self._data, math.expm1(each))[0] for each in (x, nearest, beside)
        )
        slope = (self.slices[beside].theta - peak.theta) / (at_beside - at_nearest)
        theta = peak.theta + slope * (here - at_nearest)
        return min(max(theta, peak.theta), peak.theta * math.exp(x - nearest)), spread

    def _add(self, x: float, effort: float) -> None:
        places = (x, x + self._beside)
        pair: list[Scan] = []

        def scan(low: float, high: float) -> Scan:
            thetas = np.exp(np.linspace(low, high, SCAN_POINTS))
            both = self._estimates(thetas, np.expm1(places), effort)
            pair[:] = [Scan.through(thetas, estimates, self._drop) for estimates in both]
            # The search goes on until both intervals lie within the range.
            return max(pair, key=lambda each: each.ends[1] - each.ends[0])

        guess, spread = self._guess(x)
        # A rough slice looks further, and does without a second fit when the guess was somewhat off.
        reach = spread * (math.sqrt(2 * self._drop) + (4.0 if effort == ROUGH else 0.9))
        maximise(
            Scanner(math.log(guess) - reach, math.log(guess) + reach, scan, best_in_middle=effort > ROUGH)
        )
        self.slices.update(zip(places, pair, strict=True))
        self._efforts[x] = effort

    def _estimates(self, thetas: Floats, growths: Floats, effort: float) -> list[Estimates]:
        """The curve at each growth rate, from one set of draws a locus."""
        model, parts = Model(growing_at(float(growths[0]))), []
        for index, sample in enumerate(samples_of(self._data)):
            rate = self._data.rates[index] if isinstance(self._data, Loci) else 1.0
            options = self._options.fork(len(self._work)).part(effort)
            with about_locus(self._data, index):
                engine = choose_engine(sample, model, options, Need.WEIGHTS)
                parts.append(engine.patch(rate * thetas, growths))
            self._work.append(engine.work)
        return [Estimates.sum(loci) for loci in zip(*parts, strict=True)]
