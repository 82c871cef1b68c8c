"""One analysis of several populations, side by side."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from coalescent.inference.history.result import SkylineFit
from coalescent.inference.likelihoods import Likelihood, LikelihoodCurve
from coalescent.output.quantities import Quantity, quantities_of
from coalescent.results.display import Displayed


@dataclass(frozen=True, eq=False)
class Compared(Displayed):
    """``results`` answer one question, each under its title."""

    results: Mapping[str, Displayed]

    @property
    def quantities(self) -> dict[str, dict[str, Quantity]]:
        """By label and then by title, the estimates that two results or more have."""
        found: dict[str, dict[str, Quantity]] = {}
        for title, result in self.results.items():
            for each in quantities_of(result):
                found.setdefault(each.label, {})[title] = each
        # By label, the quantity that tells the same in a unit that all populations share.
        better = {label: label.replace("per locus", "per site") for label in found if "per locus" in label}
        ages = [label for label in found if label.startswith("TMRCA")]
        better |= {label: ages[-1] for label in ages[:-1] if label.endswith("N generations")}
        return {
            label: row
            for label, row in found.items()
            if len(row) > 1 and len(found.get(better.get(label, ""), ())) < len(row)
        }

    def to_dict(self) -> dict[str, Any]:
        return {title: result.to_dict() for title, result in self.results.items()}


def compared(results: Mapping[str, Displayed]) -> Compared | None:
    """The comparison, if there are several results and they can share axes."""
    if len(results) < 2:
        return None
    for curves in (Likelihood, LikelihoodCurve, SkylineFit):
        if all(isinstance(result, curves) for result in results.values()):
            return Compared(results)
    leading = {found[0].name if (found := quantities_of(result)) else None for result in results.values()}
    return Compared(results) if len(leading) == 1 and None not in leading else None
