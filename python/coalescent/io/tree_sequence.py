"""A tskit tree sequence of one tree. Its ancestral states give the root."""

from pathlib import Path
from typing import Any

import numpy as np

from coalescent._util.extras import require
from coalescent.alignments.alignment import BASES, Region, Rows, check_rows
from coalescent.alignments.dates import written_dates
from coalescent.errors import InputError


def _name(item: Any) -> str:
    return str(item.metadata.get("name", item.id) if isinstance(item.metadata, dict) else item.id)


def parse(content: bytes, region: Region | None) -> Rows:
    import tempfile

    tskit = require("tskit", "tskit")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "copy.trees")).write_bytes(content)
        try:
            trees = tskit.load(path)
        except (
            tskit.TskitException,
            tskit.FileFormatError,
            tskit.LibraryError,
            EOFError,
            ValueError,
        ) as error:
            raise InputError(f"the tree sequence is damaged: {error}") from None
    first, last = region or (0, trees.sequence_length)
    inner = trees.breakpoints(as_array=True)[1:-1]
    if count := int(((inner > first) & (inner <= last)).sum()):
        raise InputError(
            f"there are {count + 1:,} trees, and the model has no recombination; choose a --region with one"
        )
    discrete = trees.discrete_genome and trees.sequence_length > 1
    inside = (trees.sites_position >= first) & (trees.sites_position <= last)
    if region and not inside.any():
        raise InputError(f"no column lies in the region {first:.15g}-{last:.15g}")
    check_rows(trees.num_samples, int(inside.sum()))
    variants = [(each.alleles, each.genotypes.copy()) for each in trees.variants() if inside[each.site.id]]
    states = [[allele for allele in alleles if allele is not None] for alleles, _ in variants]
    has_bases = bool(states) and all(set(alleles) <= set(BASES) for alleles in states)
    if not has_bases and any(len(alleles) > 2 for alleles in states):
        raise InputError("a site has more than two alleles, and they are not nucleotides")
    # The last row is the ancestor, and a missing genotype of −1 takes the last symbol.
    cells = np.full((trees.num_samples + 1, max(1, len(variants))), ord("0"), np.uint8)
    for column, alleles, (_, genotypes) in zip(cells.T, states, variants, strict=False):
        column[:] = np.frombuffer(f"{''.join(alleles) if has_bases else '01'}?".encode(), np.uint8)[
            np.append(genotypes, 0)
        ]
    nodes = [trees.node(node) for node in trees.samples()]
    labels = [_name(trees.population(node.population)) if node.population >= 0 else "" for node in nodes]
    places = trees.sites_position[inside]
    positions = places.astype(np.int64) if discrete else places / trees.sequence_length
    share = (min(last, trees.sequence_length) - first) / trees.sequence_length
    # Times in no stated unit are generations, as msprime's are.
    unit = "generations" if trees.time_units == "unknown" else trees.time_units
    return Rows(
        [row.tobytes().decode() for row in cells],
        [*map(_name, nodes), "(ancestor)"],
        [1] * len(nodes) + [0],
        positions if variants else None,
        [*labels, ""] if all(labels) and len(set(labels)) > 1 else None,
        sites_only=True,
        length=int(trees.sequence_length) if discrete else None,
        root="(ancestor)" if has_bases else None,
        dates=[*written_dates([(node.time, node.time) for node in nodes], forwards=False), ""],
        date_unit=unit,
        region=region,
        region_share=share if region and not discrete else None,
        located=discrete,
        origin=0,
    )
