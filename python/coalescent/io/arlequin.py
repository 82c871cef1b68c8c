"""Arlequin projects of DNA haplotypes. Each sample is a population."""

import re
from dataclasses import replace

import numpy as np

from coalescent._util.wording import quoted
from coalescent.alignments.alignment import Coded, Rows, check_rows
from coalescent.errors import InputError
from coalescent.io._shared import VARIABLE_ONLY, numbered_lines, standard_symbols, whole

_SETTING = re.compile(r"""\b(\w++)\s*+=\s*+(\{[^{}]*+\}?|"[^"\n]*+"|'[^'\n]*+'|\S*+)""")
# The comments in which fastsimcoal gives the number and the positions of each chromosome's variable sites.
_POLYMORPHIC = (
    r"#\s*([0-9]{1,9}) polymorphic positions on chromosome ([0-9]+)[ \t]*(?:\n\s*#([0-9, \t]+)(?=\n))?"
)
# The settings that can be read, and what any other means.
_NEEDED = {
    "datatype": ("dna", "the file holds no DNA sequences"),
    "genotypicdata": ("0", "genotypes cannot be read; give haplotypes"),
    "frequency": ("abs", "relative frequencies do not tell the sample size"),
}


def parse(text: str) -> list[Rows]:
    chromosomes = re.findall(_POLYMORPHIC, text)
    groups: list[list[str]] = []
    text = re.sub(r"""("[^"\n]*")|#.*""", r"\1", text)
    settings: dict[str, str] = {}
    haplotypes: dict[str, str] = {}
    entries: list[tuple[str, int, str, str]] = []
    samples = 0
    for key, value in (match.groups() for match in _SETTING.finditer(text)):
        name = key.lower()
        if name in _NEEDED and value.strip("'\"").lower() != _NEEDED[name][0]:
            raise InputError(f"{key}={value[:40]}: {_NEEDED[name][1]}")
        if name == "group":
            groups.append([label.strip() for label in re.findall(r'"([^"\n]*)"', value)])
        if name not in ("hapllist", "sampledata"):
            settings[name] = value.strip("'\"")
            continue
        if value[:1] + value[-1:] != "{}" or re.search(r"\bEXTERN\b", value):
            raise InputError(f"{key} must stand whole between braces; EXTERN files are not read")
        lines = [line.split() for _, line in numbered_lines(value[1:-1])]
        if name == "hapllist":
            haplotypes |= {words[0]: "".join(words[1:]) for words in lines}
            continue
        samples += 1
        label = settings.pop("samplename", "") or str(samples)
        counts = [whole(f"the count of {quoted(words[0])}", "".join(words[1:2])) for words in lines]
        if (size := whole(f"the SampleSize of {quoted(label)}", settings.pop("samplesize", ""))) != sum(
            counts
        ):
            raise InputError(
                f"the counts of {quoted(label)} add up to {sum(counts):,}, but its SampleSize is {size:,}"
            )
        entries += [
            (words[0], count, "".join(words[2:]), label) for words, count in zip(lines, counts, strict=True)
        ]
        check_rows(len(entries))
    if "nbsamples" in settings and whole("NbSamples", settings["nbsamples"]) != samples:
        raise InputError(
            f"NbSamples is {settings['nbsamples']}, but the file has {samples}; it may be cut off"
        )
    is_invariant = bool(chromosomes) and not any(int(count) for count, _, _ in chromosomes)
    if missing := [
        name for name, _, sequence, _ in entries if not (sequence or name in haplotypes or is_invariant)
    ]:
        raise InputError(f"{quoted(missing[0])} has no sequence, on its line or in HaplList")
    sequences = [sequence or haplotypes.get(name, "") for name, _, sequence, _ in entries]
    check_rows(len(sequences), max(map(len, sequences), default=0))
    sequences = [standard_symbols(each, "", settings.get("missingdata", "")[:1]) for each in sequences]
    nested = {label: str(number) for number, labels in enumerate(groups, 1) for label in labels}
    rows = Rows(
        sequences,
        [name for name, _, _, _ in entries],
        [count for _, count, _, _ in entries],
        populations=[label for _, _, _, label in entries],
        groups=nested if len(groups) > 1 and all(label in nested for _, _, _, label in entries) else None,
    )
    variable = sum(int(count) for count, _, _ in chromosomes)
    if not chromosomes or any(len(sequence) != variable for sequence in sequences):
        return [rows]
    return _by_chromosome(rows, sequences, chromosomes)


def _by_chromosome(rows: Rows, sequences: list[str], chromosomes: list[tuple[str, str, str]]) -> list[Rows]:
    """The loci of a simulation that wrote only their variable sites, side by side."""
    loci, start = [], 0
    for count, name, places in chromosomes:
        end = start + int(count)
        positions = [whole("a position", word) for word in places.replace(",", " ").split()]
        own = (
            [each[start:end] for each in sequences]
            if end > start
            else Coded(np.zeros((len(sequences), 0), np.uint8))
        )
        loci.append(
            replace(
                rows,
                sequences=own,
                positions=positions if len(set(positions)) == len(positions) == end - start else None,
                notes=(VARIABLE_ONLY,),
                sites_only=True,
                locus=name,
            )
        )
        start = end
    return loci
