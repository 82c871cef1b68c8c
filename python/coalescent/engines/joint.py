"""The likelihood of several loci, which is the sum of their logs."""

from collections.abc import Sequence

from coalescent._util.arrays import Floats
from coalescent.engines.guess import watterson
from coalescent.engines.protocols import Estimates, LikelihoodEngine, Scanner, Work
from coalescent.models.model import Model
from coalescent.samples.data import about_locus
from coalescent.samples.loci import Loci


class Joint:
    trace = ()

    def __init__(self, loci: Loci, engines: Sequence[LikelihoodEngine], model: Model) -> None:
        self._loci, self._engines, self._model = loci, engines, model

    @property
    def work(self) -> Work:
        return Work.total([engine.work for engine in self._engines])

    def curve(self, thetas: Floats, near: bool = False) -> Estimates:
        parts = []
        for index, (engine, rate) in enumerate(zip(self._engines, self._loci.rates, strict=True)):
            with about_locus(self._loci, index):
                parts.append(engine.curve(rate * thetas, near))
        return Estimates.sum(parts)

    def guess(self) -> tuple[float, float]:
        return watterson(self._loci, self._model.growth)

    def scanner(self, drop: float, share: float) -> Scanner:
        return Scanner.around(self, *self.guess(), drop)
