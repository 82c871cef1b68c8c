"""All that an analysis assumes about how the data arose, other than θ."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from coalescent._util.checks import truth
from coalescent._util.files import PathLike
from coalescent.errors import InputError
from coalescent.models.demes_graph import from_demes, is_demes
from coalescent.models.demography import ConstantSize, Demography, ExponentialGrowth, growing_at
from coalescent.models.process import Process


class Mutation(StrEnum):
    """How sequences mutate. Under HKY, κ and the shape of the sites' gamma rates are estimated."""

    INFINITE_SITES = "infinite-sites"
    INFINITE_ALLELES = "infinite-alleles"
    HKY = "hky"


@dataclass(frozen=True)
class Model:
    """A history and a process of mutation. With ``fit_growth`` the population grows at an unknown rate."""

    demography: Demography = ConstantSize()  # noqa: RUF009
    mutation: Mutation = Mutation.INFINITE_SITES
    fit_growth: bool = False
    # A user's own law of the genealogy, in place of the demography.
    process: Process | None = None

    @classmethod
    def checked(
        cls, *, growth: float = 0.0, demography: Demography | PathLike | None = None, fit_growth: bool = False
    ) -> Self:
        """The model that a public function's keywords describe."""
        shorthand = growing_at(growth)
        if sum([shorthand != ConstantSize(), demography is not None, truth("fit_growth", fit_growth)]) > 1:
            raise InputError("give only one of a growth rate, a demography, and the choice to fit growth")
        if demography is None:
            return cls(shorthand, fit_growth=fit_growth)
        if is_demes(demography):
            demography = from_demes(demography).demography
        if not isinstance(demography, Demography):
            raise InputError(
                "a demography is a ConstantSize, ExponentialGrowth, Skyline, Populations or a demes model, "
                f"not a {type(demography).__name__}"
            )
        return cls(growing_at(demography.rate) if isinstance(demography, ExponentialGrowth) else demography)

    @property
    def growth(self) -> float:
        """The known exponential rate per 4N generations, which is 0 under any other history."""
        return self.demography.rate if isinstance(self.demography, ExponentialGrowth) else 0.0
