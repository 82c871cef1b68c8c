"""How a locus is inherited, which ties θ to a number of individuals."""

from typing import NamedTuple


class Inheritance(NamedTuple):
    """θ is ``copies`` times Nμ per generation, where N is the number of ``counted``."""

    copies: int
    counted: str


INHERITANCE = {
    "autosomal": Inheritance(4, "diploid individuals"),
    "x": Inheritance(3, "diploid individuals"),
    "mitochondrial": Inheritance(2, "females"),
    "y": Inheritance(2, "males"),
    "haploid": Inheritance(2, "haploid individuals"),
}
# These come from one parent, so they cannot recombine.
UNIPARENTAL = ("mitochondrial", "y")
