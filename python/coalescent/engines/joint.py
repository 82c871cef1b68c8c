"""The likelihood of several loci: the sum of their logs."""

from collections.abc import Sequence
from typing import Any

from coalescent._util.arrays import Floats
from coalescent.engines.base import Engine, Settings, total_work, watterson
from coalescent.engines.importance.curves import Estimates
from coalescent.engines.peak import Peak
from coalescent.engines.search import peak_at_zero, scan
from coalescent.samples.loci import Loci


class Joint:
    trace = ()

    def __init__(self, loci: Loci, engines: Sequence[Engine], settings: Settings) -> None:
        self._loci, self._engines, self._settings = loci, engines, settings

    def curve(self, thetas: Floats, near: bool = False) -> Estimates:
        pairs = zip(self._engines, self._loci.rates, strict=True)
        return Estimates.sum([engine.curve(rate * thetas, near) for engine, rate in pairs])

    def guess(self) -> tuple[float, float]:
        return watterson(self._loci, self._settings.growth)

    def peak(self, drop: float, share: float) -> tuple[Peak, Floats, Estimates]:
        guess, spread = self.guess()
        return scan(self, guess, spread, drop) if guess else peak_at_zero(self, drop)

    def work(self) -> dict[str, Any]:
        work = total_work([engine.work() for engine in self._engines])
        return work | {"random_seed": self._settings.seed if work["draws"] else None}
