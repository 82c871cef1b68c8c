"""What the analyses return: frozen records that print for a person and convert to JSON."""

import math
from dataclasses import dataclass, field
from typing import Any, Self

from coalescent._util.arrays import Floats
from coalescent._util.digits import columns, significant, with_error
from coalescent._util.wording import counted
from coalescent.engines.importance.curves import Estimates
from coalescent.engines.importance.runs import Progress
from coalescent.gene_trees.treatment import Treatment
from coalescent.results.display import Displayed, by_row, plain


@dataclass(frozen=True, kw_only=True, eq=False)
class Result(Displayed):
    """What every analysis records about its data and its work.

    Attributes
    ----------
    method
        The method that was used.
    reliable
        False if the weights cannot be trusted, or if a treatment was forced on data that the default refuses.
    draws, seconds, setup_seconds
        The genealogies drawn, the wall time for them or for the exact sum, and that for tables and pilot
        runs.
    random_seed
        Repeats the result. None if nothing was random.
    n, mutations, model, root
        The sequences, the mutations in the gene tree, the mutation model, and the root.
    loci, growth
        The number of loci, and the growth rate per 4N generations.
    length
        The number of columns that θ refers to, where that is known.
    treatment
        What was done about sites that break the model.
    notes
        Sentences that the user should read, the reasons for ``reliable=False`` among them.
    """

    method: str
    reliable: bool
    draws: int
    seconds: float
    setup_seconds: float
    random_seed: int | None
    n: int
    mutations: int
    loci: int
    growth: float
    model: str
    root: str | None
    length: int | None
    treatment: Treatment | None = field(repr=False)
    notes: tuple[str, ...]

    def _answer(self) -> list[str]:
        raise NotImplementedError

    def summary(self) -> str:
        """The answer, then the data and the work that it rests on."""
        data = counted(self.n, "sequence") + (
            f" of {self.length:,} sites" if self.length and self.loci == 1 else ""
        )
        if self.loci > 1:
            data = f"{self.loci:,} loci, with {data} and {counted(self.mutations, 'mutation')} in all"
        elif self.treatment is None:
            data += f", {counted(self.mutations + 1, 'allele')}, infinite-alleles model"
        else:
            data += f", {counted(self.mutations, 'mutation')}, root {self.root}"
            data += {"split": "; conflicting sites split", "drop": "; conflicting sites dropped"}.get(
                self.treatment.action, ""
            )
        data += f"; growth {significant(self.growth)}" if 0 < self.growth < math.inf else ""
        work = f", {counted(self.draws, 'draw')}, seed {self.random_seed}" if self.draws else ""
        lines = [*self._answer(), f"data: {data}"]
        lines.append(f"method: {self.method}{work}, {significant(self.seconds + self.setup_seconds, 2)} s")
        return "\n".join(lines if self.reliable else [*lines, "UNRELIABLE: see the notes"])


@dataclass(frozen=True, kw_only=True, eq=False)
class Likelihood(Result):
    """The natural log of the likelihood of one θ.

    ``standard_error`` is its Monte Carlo error and ``ess`` the effective sample size: 0 and infinite if
    exact.
    """

    theta: float
    log_likelihood: float
    standard_error: float
    ess: float
    trace: tuple[Progress, ...] = field(repr=False)

    @property
    def ess_per_second(self) -> float:
        """With the set-up counted."""
        return self.ess / (self.seconds + self.setup_seconds)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"ess_per_second": plain(self.ess_per_second)}

    def _answer(self) -> list[str]:
        value = with_error(self.log_likelihood, self.standard_error)
        ess = f" (effective sample size {self.ess:,.0f})" if self.draws else ""
        return [f"log-likelihood {value} at θ = {self.theta:g}{ess}"]


@dataclass(frozen=True, kw_only=True, eq=False)
class LikelihoodCurve(Result):
    """The fields of `Likelihood`, as arrays over θ."""

    theta: Floats
    log_likelihood: Floats
    standard_error: Floats
    ess: Floats

    @classmethod
    def of(cls, thetas: Floats, at: Estimates, record: dict[str, Any]) -> Self:
        return cls(
            theta=thetas,
            log_likelihood=at.log_likelihood,
            standard_error=at.standard_error,
            ess=at.ess,
            **record,
        )

    def _answer(self) -> list[str]:
        return [self.table()]

    def table(self) -> str:
        points = zip(self.theta, self.log_likelihood, self.standard_error, self.ess, strict=True)
        rows = [["θ", "log-likelihood", "ESS"]]
        rows += [
            [f"{theta:g}", with_error(value, error), f"{ess:,.0f}"] for theta, value, error, ess in points
        ]
        return columns(rows if self.draws else [row[:2] for row in rows])

    def records(self) -> list[dict[str, Any]]:
        return by_row(
            theta=self.theta,
            log_likelihood=self.log_likelihood,
            standard_error=self.standard_error,
            ess=self.ess,
        )
