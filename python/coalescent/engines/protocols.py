"""What the analyses ask of an engine, and the records that they get back."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.spline import Spline
from coalescent.engines.options import Progress

SCAN_POINTS = 15


@dataclass(frozen=True)
class Work:
    """What an engine has done so far. ``doubts`` are its reasons to distrust the answer."""

    method: str
    draws: int = 0
    seconds: float = 0.0
    setup_seconds: float = 0.0
    doubts: tuple[str, ...] = ()

    @classmethod
    def total(cls, parts: Sequence["Work"]) -> Self:
        """The work of several engines as one, with the first reason for doubt."""
        return cls(
            " and ".join(sorted({name for part in parts for name in part.method.split(" and ")})),
            sum(part.draws for part in parts),
            sum(part.seconds for part in parts),
            sum(part.setup_seconds for part in parts),
            tuple(doubt for part in parts for doubt in part.doubts)[:1],
        )

    def as_setup_for(self, method: str) -> Self:
        """The same work, counted as preparation for another method."""
        return replace(
            self, method=method, draws=0, seconds=0.0, setup_seconds=self.seconds + self.setup_seconds
        )


@dataclass(frozen=True)
class Estimates:
    """At each θ. ``slope_error`` is the Monte Carlo error of the derivative with respect to ln θ."""

    log_likelihood: Floats
    standard_error: Floats
    ess: Floats
    slope_error: Floats

    @staticmethod
    def exact(log_likelihood: Floats) -> "Estimates":
        zeros = np.zeros_like(log_likelihood)
        return Estimates(log_likelihood, zeros, zeros + math.inf, zeros)

    @staticmethod
    def sum(parts: Sequence["Estimates"]) -> "Estimates":
        """Of independent loci. The ESS is the least among them."""
        values, errors, ess, slopes = np.array([list(vars(part).values()) for part in parts]).swapaxes(0, 1)
        return Estimates(
            values.sum(axis=0), np.hypot.reduce(errors), ess.min(axis=0), np.hypot.reduce(slopes)
        )


@dataclass(frozen=True)
class Scan:
    """The curve over a range of θ, with its highest point there.

    ``best`` and the ``ends`` of its interval are in ln θ. An end that lies out of the range is infinite.
    """

    thetas: Floats
    estimates: Estimates
    best: float
    log_likelihood: float
    ends: tuple[float, float]
    best_error: float = 0.0

    @classmethod
    def through(cls, thetas: Floats, estimates: Estimates, drop: float) -> Self:
        """Interpolates the estimates. The interval holds the θ within ``drop`` of the highest."""
        curve = Spline(np.log(thetas), estimates.log_likelihood)
        best = curve.argmax()
        error = float(np.interp(best, np.log(thetas), estimates.slope_error)) / curve.sharpness()
        return cls(thetas, estimates, best, float(curve(best)), curve.crossings(drop), error)

    @property
    def theta(self) -> float:
        return math.exp(self.best)

    @property
    def interval(self) -> tuple[float, float]:
        return math.exp(self.ends[0]), math.exp(self.ends[1])


@dataclass(frozen=True)
class Scanner:
    """Where to look first for the maximum, in ln θ, and how to scan such a range.

    A scan that is ``best_in_middle`` has all its draws from there, so the maximum must be brought near it.
    """

    low: float
    high: float
    scan: Callable[[float, float], Scan]
    best_in_middle: bool = False

    @classmethod
    def around(cls, engine: "LikelihoodEngine", guess: float, spread: float, drop: float) -> Self:
        """Takes one set of draws a locus for each scan, from a guess at θ and its rough sd in ln θ."""

        def scan(low: float, high: float) -> Scan:
            thetas = np.exp(np.linspace(low, high, SCAN_POINTS))
            return Scan.through(thetas, engine.curve(thetas, near=True), drop)

        reach = spread * (math.sqrt(2 * drop) + 0.9)
        return cls(math.log(guess) - reach, math.log(guess) + reach, scan, best_in_middle=True)


class LikelihoodEngine(Protocol):
    """Computes the likelihood of θ under one model."""

    @property
    def trace(self) -> tuple[Progress, ...]:
        """How the latest estimate came about."""

    @property
    def work(self) -> Work: ...

    def curve(self, thetas: Floats, near: bool = False) -> Estimates:
        """The log-likelihood at distinct, increasing θ. One set of draws serves θ that are ``near``."""

    def guess(self) -> tuple[float, float]:
        """Roughly the maximum, and its sd in ln θ. The maximum is 0 for data without variation."""

    def scanner(self, drop: float, share: float) -> Scanner:
        """Plans the search of data that vary. It may spend that ``share`` of the draws or seconds given."""
