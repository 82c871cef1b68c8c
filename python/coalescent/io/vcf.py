"""VCF genotypes. A record is a column. The libraries that read them rightly have no wheels for Windows."""

import re
from dataclasses import dataclass, field

import numpy as np

from coalescent._util.arrays import Alleles
from coalescent._util.wording import counted, quoted
from coalescent.alignments.alignment import Region, Rows, check_rows
from coalescent.errors import InputError
from coalescent.io._shared import choose, numbered_lines, whole

_UNKNOWN, _TAB, _COLON, _PHASED, _UNPHASED = b"?\t:|/"
_BASES = frozenset("ACGT")


@dataclass
class _Calls:
    """The first and second base of each sample in each record. A haploid call has its base twice."""

    samples: list[str]
    bases: list[Alleles] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    kept: list[bool] = field(default_factory=list)
    # Where the first of each was seen, among the kept records.
    first: dict[str, str] = field(default_factory=dict)

    def add(self, position: int, reference: str, alternatives: str, keys: str, genotypes: str) -> None:
        if keys.split(":")[0] != "GT":
            raise InputError("the record has no GT field")
        text = np.frombuffer(f"\t{genotypes}\t\t\t\t".encode(), np.uint8)
        starts = np.flatnonzero(text[:-4] == _TAB) + 1
        if starts.size != len(self.samples):
            raise InputError(
                f"there are {counted(starts.size, 'call')} for {counted(len(self.samples), 'sample')}"
            )
        one, between, two, after = (text[offset:][starts] for offset in range(4))
        haploid = (between == _TAB) | (between == _COLON)
        diploid = (between == _PHASED) | (between == _UNPHASED)
        if (diploid & ((after == _PHASED) | (after == _UNPHASED))).any():
            raise InputError("a call has more than two alleles; only haploid and diploid calls can be read")
        code = np.zeros(256, np.uint8)
        alleles = [reference.upper(), *alternatives.upper().split(",")][: 1 if alternatives == "." else 10]
        code[[ord("."), *range(ord("0"), ord("0") + len(alleles))]] = [
            _UNKNOWN,
            *(ord(a) if a in _BASES else _UNKNOWN for a in alleles),
        ]
        bases = np.array([code[one], code[np.where(diploid, two, one)]])
        # The tenth alternative and those after it have two digits. No single base is among them in practice.
        long = ~haploid & ~(diploid & ((after == _TAB) | (after == _COLON)))
        if not bases.all() or (long.any() and alternatives.count(",") < 9):
            sample = self.samples[int(np.argmax(long | ~bases.all(axis=0)))]
            raise InputError(f"the call of {quoted(sample)} is not a genotype of this record's alleles")
        bases[:, long | (alleles[0] not in _BASES)] = _UNKNOWN
        kept, mixed = not (bases == _UNKNOWN).any(), bases[0] != bases[1]
        unphased = mixed & (between == _UNPHASED)
        if not kept:
            bases[:, unphased | (bases == _UNKNOWN).any(axis=0)] = _UNKNOWN
        for kind, flags in (
            ("unphased", unphased),
            ("heterozygous", mixed),
            ("haploid", haploid),
            ("diploid", diploid),
        ):
            if kept and kind not in self.first and flags.any():
                self.first[kind] = f"sample {self.samples[flags.argmax()]}, position {position}"
        self.bases.append(bases)
        self.positions.append(position)
        self.kept.append(kept)
        check_rows(2 * len(self.samples), len(self.positions))


def parse(text: str, region: Region | None, contig: str | None = None, ploidy: int | None = None) -> Rows:
    header = re.search(r"^[ \t]*#CHROM.*", text, re.MULTILINE)
    samples = [name.strip() for name in header[0].strip().split("\t")[9:]] if header else []
    if not samples:
        raise InputError("the VCF has no #CHROM line that names its samples, with tabs between")
    contigs = list(dict.fromkeys(re.findall(r"\n *([^#\s][^\t\n]*)\t", text)))
    if not contigs:
        raise InputError("the VCF has no records")
    start, calls = choose("contig", contigs, contig) + "\t", _Calls(samples)
    for number, line in numbered_lines(text):
        if line.startswith("#") or ("\t" in line and not line.startswith(start)):
            continue
        try:
            fields = line.split("\t", 9)
            if len(fields) < 10:
                raise InputError("the record has too few tab-separated fields; the file may be cut off")
            position = whole("POS", fields[1])
            if region is None or region[0] <= position <= region[1]:
                calls.add(position, fields[3], fields[4], fields[8], fields[9])
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    return _rows(calls, ploidy)


def _rows(calls: _Calls, ploidy: int | None) -> Rows:
    first, positions, kept = calls.first, np.array(calls.positions, np.int64), np.array(calls.kept, bool)
    if not calls.bases:
        raise InputError("no record lies in the region")
    if "unphased" in first:
        raise InputError(
            f"an unphased heterozygote ({first['unphased']}) leaves the haplotypes unknown; phase the calls"
        )
    doubled = "heterozygous" in first or ploidy == 2
    if doubled and "haploid" in first:
        raise InputError(f"mixed ploidy: a haploid call ({first['haploid']}) stands among diploid ones")
    distinct, times = np.unique(positions[kept], return_counts=True)
    if (times > 1).any():
        raise InputError(f"two records are at position {distinct[times.argmax()]}; merge them into one")
    bases = np.stack(calls.bases, axis=2)
    # A record with a missing call may be kept later, once its sample is left out, unless it is not alone.
    _, place, times = np.unique(positions, return_inverse=True, return_counts=True)
    bases[:, :, ~kept & (times[place] > 1)] = _UNKNOWN
    if doubled:
        names = [f"{sample}_{copy}" for sample in calls.samples for copy in (1, 2)]
        return Rows(
            [row.tobytes().decode() for pair in zip(*bases, strict=True) for row in pair],
            names,
            positions=positions,
            sites_only=True,
        )
    note = (
        "The calls are diploid but nobody is heterozygous, so each sample gives one sequence. For two, use "
        "--ploidy 2 (in Python, ploidy=2)."
    )
    sequences = [
        row.tobytes().decode() for row in np.where(bases[0] == bases[1], bases[0], np.uint8(_UNKNOWN))
    ]
    return Rows(
        sequences, calls.samples, positions=positions, sites_only=True, notes=(note,) * ("diploid" in first)
    )
