"""What a sample of DNA sequences says about θ, under the coalescent.

Units are those of ``ms``: θ = 4Nμ per locus, and time in 4N generations.
"""

from typing import TYPE_CHECKING, Any

from coalescent._core import __version__
from coalescent._lazy import load_name
from coalescent.errors import ConflictError, InputError, TooLargeError, UnreliableError

if TYPE_CHECKING:
    from coalescent import abc, datasets
    from coalescent.alleles import AlleleCounts
    from coalescent.bayes import posterior
    from coalescent.estimation import likelihood, likelihood_curve, mle
    from coalescent.gene_tree import GeneTree
    from coalescent.loci import Loci
    from coalescent.means import Genealogies, mean
    from coalescent.past.inference import ancestry
    from coalescent.proposals import ExactSteps, Moves, score
    from coalescent.race import compare
    from coalescent.race_grid import benchmark
    from coalescent.readers import read
    from coalescent.recursion import Recursion
    from coalescent.reports import report
    from coalescent.sample import Sample
    from coalescent.simulation import Simulation, simulate
    from coalescent.statistics import summarise
    from coalescent.surface import likelihood_surface
    from coalescent.tree_diagram import TreeDiagram
    from coalescent.writers import write

# Names load on first use, so that a command which needs no numpy does not wait for it.
_HOMES = {
    "AlleleCounts": "alleles",
    "ExactSteps": "proposals",
    "GeneTree": "gene_tree",
    "Genealogies": "means",
    "Loci": "loci",
    "Moves": "proposals",
    "Recursion": "recursion",
    "Sample": "sample",
    "Simulation": "simulation",
    "TreeDiagram": "tree_diagram",
    "ancestry": "past.inference",
    "abc": "abc",
    "benchmark": "race_grid",
    "compare": "race",
    "datasets": "datasets",
    "likelihood": "estimation",
    "likelihood_curve": "estimation",
    "likelihood_surface": "surface",
    "mean": "means",
    "mle": "estimation",
    "posterior": "bayes",
    "read": "readers",
    "report": "reports",
    "score": "proposals",
    "simulate": "simulation",
    "summarise": "statistics",
    "write": "writers",
}

__all__ = [
    "AlleleCounts",
    "ConflictError",
    "ExactSteps",
    "GeneTree",
    "Genealogies",
    "InputError",
    "Loci",
    "Moves",
    "Recursion",
    "Sample",
    "Simulation",
    "TooLargeError",
    "TreeDiagram",
    "UnreliableError",
    "__version__",
    "abc",
    "ancestry",
    "benchmark",
    "compare",
    "datasets",
    "likelihood",
    "likelihood_curve",
    "likelihood_surface",
    "mean",
    "mle",
    "posterior",
    "read",
    "report",
    "score",
    "simulate",
    "summarise",
    "write",
]


def __getattr__(name: str) -> Any:
    return load_name(globals(), _HOMES, name)


def __dir__() -> list[str]:
    return __all__
