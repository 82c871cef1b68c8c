"""The pieces in which a table is made, stored and read."""

from typing import NamedTuple

from coalescent._util.arrays import Floats


class Block(NamedTuple):
    """Holds consecutive rows of one model. ``first`` counts within that model."""

    model: int
    first: int
    parameters: Floats
    statistics: Floats


Shard = list[Block]
