"""One replicate of the output of ``ms``. Its demes are the populations."""

import re

import numpy as np

from coalescent._util.wording import counted
from coalescent.alignments.alignment import Rows, check_rows
from coalescent.errors import InputError
from coalescent.io._shared import numbered_lines, whole


def parse(text: str, replicate: int | None = None) -> Rows:
    head, *replicates = re.split(r"(?m)^[ \t]*//.*", text)
    replicates = replicates or [head]
    if (replicate or len(replicates)) > (len(replicates) if replicate else 1):
        raise InputError(
            f"the file has {counted(len(replicates), 'replicate')}; choose one with --replicate (in Python, "
            "replicate=)"
        )
    found = re.search(r"(?i)segsites:[ \t]*(\S*)\s*(?:positions:(.*))?", replicates[(replicate or 1) - 1])
    if not found:
        raise InputError("the replicate has no 'segsites:' line")
    sites, words = whole("segsites", found[1]), head.strip().split("\n")[0].split()
    size = whole("the sample size", words[1]) if len(words) > 2 and words[1].isdecimal() else None
    check_rows(size or 0)
    if sites == 0:
        if size is None:
            raise InputError("a replicate without sites needs the ms command line, for its sample size")
        return Rows(np.zeros((size, 0), np.uint8), populations=_demes(words, size))
    rows = [line for _, line in numbered_lines(found.string[found.end() :])]
    if any(len(row) != sites for row in rows) or len(rows) != (size or len(rows)):
        raise InputError(
            f"the replicate must have {size or 'its'} sequences of {sites:,} sites; it may be cut off"
        )
    try:
        positions = np.array((found[2] or "").split(), float)
    except ValueError:
        raise InputError("the positions are not all numbers") from None
    # Some simulators scale positions to the length of the locus, and then sites are simply numbered.
    fractions = positions.size == sites and bool(((positions >= 0) & (positions <= 1)).all())
    return Rows(rows, positions=positions if fractions else None, populations=_demes(words, len(rows)))


def _demes(words: list[str], size: int) -> list[str] | None:
    numbers = re.match(r"(?:.* )?-I((?: [0-9]{1,7}(?= |$))+)", " ".join(words))
    count, *sizes = map(int, numbers[1].split()) if numbers else (0,)
    if count < 2 or sum(sizes[:count]) != size:
        return None
    return [str(deme) for deme, members in enumerate(sizes[:count], 1) for _ in range(members)]
