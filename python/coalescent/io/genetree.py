"""GENETREE's tree files and sequence files: ``[subpopulation] count :`` and then a path or a sequence."""

from itertools import pairwise

import numpy as np

from coalescent._util.arrays import Alleles
from coalescent.alignments.alignment import Rows, check_rows
from coalescent.errors import InputError
from coalescent.io._shared import whole


def parse(text: str, ancestor: str | None = None) -> Rows:
    check_rows(text.count(":"))
    chunks = [chunk.split() for chunk in text.split(":")]
    width = len(chunks[0])
    prefixes = [chunk[-width:] for chunk in chunks[:-1]]
    bodies = [*(chunk[:-width] for chunk in chunks[1:-1]), chunks[-1]]
    if not all(bodies):
        raise InputError(
            f"record {bodies.index([]) + 1} has nothing after its colon, or the next lacks its count"
        )
    counts = [whole(f"the count of record {number}", prefix[-1]) for number, prefix in enumerate(prefixes, 1)]
    populations = [str(whole("a subpopulation", prefix[0])) for prefix in prefixes] if width == 2 else None
    ends_once = all(body[-1] == "0" and body.count("0") == 1 for body in bodies)
    has_labels = any(word.isdecimal() and word.strip("01") for body in bodies for word in body)
    if ancestor is None and (ends_once or has_labels):
        cells, sites = _paths(bodies)
        return Rows(cells, counts=counts, positions=sites, populations=populations)
    sequences = ["".join(body) for body in bodies]
    if ancestor is not None:
        sequences = _polarised(sequences, "".join(ancestor.split()))
    return Rows(sequences, counts=counts, populations=populations, sites_only=True)


def _paths(bodies: list[list[str]]) -> tuple[Alleles, list[int]]:
    parents: dict[int, int] = {}
    paths = [[whole("a site", word) for word in body] for body in bodies]
    for number, path in enumerate(paths, 1):
        if path[-1] != 0 or 0 in path[:-1]:
            raise InputError(f"the path of record {number} must have one 0, the root, at its end")
        for site, parent in pairwise(path):
            if parents.setdefault(site, parent) != parent:
                raise InputError(
                    f"site {site} follows both {parents[site]} and {parent}, so the paths are not a tree"
                )
    columns = {site: column for column, site in enumerate(sorted(parents))}
    check_rows(len(paths), len(columns))
    cells = np.zeros((len(paths), len(columns)), np.uint8)
    for row, path in zip(cells, paths, strict=True):
        row[[columns[site] for site in path[:-1]]] = 1
    return cells, list(columns)


def _polarised(sequences: list[str], ancestor: str) -> list[str]:
    """Any characters will do, so long as a site has only one besides the ancestor's."""
    sequences, ancestor = [sequence.upper() for sequence in sequences], ancestor.upper()
    if odd := [len(sequence) for sequence in sequences if len(sequence) != len(ancestor)]:
        raise InputError(f"the ancestor has {len(ancestor):,} sites, but a sequence has {odd[0]:,}")
    for site, states in enumerate(zip(ancestor, *sequences, strict=True), 1):
        if len(set(states)) > 2:
            raise InputError(f"site {site} has a third state")
    return [
        "".join("01"[own != old] for own, old in zip(sequence, ancestor, strict=True))
        for sequence in sequences
    ]
