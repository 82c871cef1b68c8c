"""What the core can gather from weighted genealogies, besides the likelihood."""

from collections.abc import Callable
from typing import NamedTuple

from coalescent._util.arrays import Floats
from coalescent.gene_trees.gene_tree import GeneTree


class AgesRequest(NamedTuple):
    """Asks for histograms of the ages of mutations, of some numbers of lineages, and of groups' ancestors.

    A group is its number of sequences at each node of the tree.
    """

    tree: GeneTree
    lineages: list[int]
    groups: list[list[int]]
    least_log_time: float


class TreesRequest(NamedTuple):
    """Asks for whole genealogies, resampled by weight."""

    tree: GeneTree
    number: int


class LogWeightsRequest(NamedTuple):
    """Asks for the log weight of every draw."""


# A function is given each batch of genealogies, and its weighted mean is gathered.
Request = AgesRequest | TreesRequest | LogWeightsRequest | Callable[..., Floats]
