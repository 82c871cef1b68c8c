"""Simulated loci for the studies of the frequency spectrum, with repeated mutation and recombination."""

import numpy as np

from coalescent import _core


def kimura(rng, n, theta, rho, growth, *, kappa, alpha, length):
    """The bases of a locus, as a matrix of 0 to 3, with equal frequencies and a gamma rate at each site.

    A mutation then flips the same bits of whatever base it meets, so those of our simulator can be laid on
    the sites in any order. That is much faster than msprime.
    """
    flags = f"-t {theta} -r {rho} {length} -G {growth}".split()
    ((carriers, positions),) = _core.Simulator(n, flags, int(rng.integers(1, 2**31)), 0).sequences(0, [[]], 1)
    ends = rng.gamma(alpha, size=length).cumsum()
    flips = rng.choice([2, 1, 3], len(positions), p=np.array([kappa, 1, 1]) / (kappa + 2))
    bases = np.tile(rng.integers(4, size=length, dtype=np.uint8), (n, 1))
    np.bitwise_xor.at(bases.T, ends.searchsorted(positions * ends[-1]), (carriers * flips).T.astype(np.uint8))
    return bases


def as_rows(bases, *, phased=True, missing=0.0, rng=None):
    """Without phase, each two rows become one with IUPAC codes."""
    cells = 1 << bases
    if not phased:
        cells = cells[::2] | cells[1::2]
    if missing:
        cells = np.where(rng.random(cells.shape) < missing, 15, cells)
    return [row.tobytes().decode() for row in np.frombuffer(b"!ACMGRSVTWYHKDBN", np.uint8)[cells]]


def as_vcf(loci):
    """Each locus is a contig, and each two of its rows are an individual without phase."""
    people = [f"s{number}" for number in range(len(loci[0]) // 2)]
    lines = ["##fileformat=VCFv4.2"]
    lines += [f"##contig=<ID=locus{number},length={bases.shape[1]}>" for number, bases in enumerate(loci)]
    lines.append(
        "\t".join(["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *people])
    )
    for number, bases in enumerate(loci):
        for site in np.flatnonzero((bases != bases[0]).any(axis=0)):
            found, calls = np.unique(bases[:, site], return_inverse=True)
            ref, *alt = ("ACGT"[base] for base in found)
            genotypes = "\t".join(f"{low}/{high}" for low, high in np.sort(calls.reshape(-1, 2)).tolist())
            lines.append(f"locus{number}\t{site + 1}\t.\t{ref}\t{','.join(alt)}\t.\t.\t.\tGT\t{genotypes}")
    return "\n".join(lines) + "\n"
