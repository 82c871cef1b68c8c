"""One locus, as the chain takes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent.alignments.patterns import Patterns
from coalescent.errors import InputError

MOST_TIPS = 10_000


@dataclass(frozen=True, eq=False)
class Locus:
    """The tips are the sequences of ``patterns``: each row in turn, as often as it is counted.

    Attributes
    ----------
    rate
        Of mutation at the whole locus, relative to the rate in θ.
    groups
        Sets of tips, for the age of their common ancestor. Only the first locus's are used.
    root_is_ancestor
        Whether ``patterns.outgroup`` is the root's own sequence. Otherwise it hangs from the root by a branch
        of unknown length.
    ages
        The least and the greatest age of each tip, in two columns, if the tips are dated. Time counts back
        from their zero.
    """

    patterns: Patterns
    rate: float = 1.0
    groups: Mapping[str, Sequence[int]] = field(default_factory=dict)
    root_is_ancestor: bool = False
    ages: Floats | None = None

    @property
    def tips(self) -> int:
        return int(self.patterns.counts.sum())

    @property
    def length(self) -> int:
        return len(self.patterns.positions) + self.patterns.unlisted_sites

    @cached_property
    def native(self) -> _core.ChainData:
        patterns = self.patterns
        if patterns.length is None:
            raise InputError("the chain needs the length of the locus; give it with --length (length=)")
        if self.tips > MOST_TIPS:
            raise InputError(
                f"the Markov chain takes at most {MOST_TIPS:,} sequences, and there are {self.tips:,}. "
                "A random subset of them says nearly as much"
            )
        listed = np.array([np.count_nonzero(patterns.cells == 1 << base, axis=1) for base in range(4)])
        counts = listed @ patterns.counts / self.tips
        unlisted = patterns.unlisted_bases
        if unlisted is None:
            # A few columns say little of the rest of the locus, so their frequencies are drawn towards
            # equality.
            ends = np.rint(np.cumsum(counts + 10) / (counts + 10).sum() * patterns.unlisted_sites)
            unlisted = tuple(np.diff(ends, prepend=0).astype(int).tolist())
        # The half keeps a base that was never seen possible.
        totals = counts + unlisted + 0.5
        return _core.ChainData(
            np.ascontiguousarray(patterns.cells),
            patterns.counts.tolist(),
            None if patterns.outgroup is None else (patterns.outgroup.tobytes(), self.root_is_ancestor),
            unlisted,
            (totals / totals.sum()).tolist(),
            self.rate,
            [] if self.ages is None else self.ages.tolist(),
        )
