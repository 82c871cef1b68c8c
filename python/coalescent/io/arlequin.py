"""Arlequin projects of DNA haplotypes. Each sample is a population."""

import re

from coalescent._util.wording import quoted
from coalescent.alignments.alignment import Rows, check_rows
from coalescent.errors import InputError
from coalescent.io._shared import numbered_lines, standard_symbols, whole

_SETTING = re.compile(r"""\b(\w++)\s*+=\s*+(\{[^{}]*+\}?|"[^"\n]*+"|'[^'\n]*+'|\S*+)""")
# The settings that can be read, and what any other means.
_NEEDED = {
    "datatype": ("dna", "the file holds no DNA sequences"),
    "genotypicdata": ("0", "genotypes cannot be read; give haplotypes"),
    "frequency": ("abs", "relative frequencies do not tell the sample size"),
}


def parse(text: str) -> Rows:
    text = re.sub(r"""("[^"\n]*")|#.*""", r"\1", text)
    settings: dict[str, str] = {}
    haplotypes: dict[str, str] = {}
    entries: list[tuple[str, int, str, str]] = []
    samples = 0
    for key, value in (match.groups() for match in _SETTING.finditer(text)):
        name = key.lower()
        if name in _NEEDED and value.strip("'\"").lower() != _NEEDED[name][0]:
            raise InputError(f"{key}={value[:40]}: {_NEEDED[name][1]}")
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
    if missing := [name for name, _, sequence, _ in entries if not sequence and name not in haplotypes]:
        raise InputError(f"{quoted(missing[0])} has no sequence, on its line or in HaplList")
    sequences = [sequence or haplotypes[name] for name, _, sequence, _ in entries]
    check_rows(len(sequences), max(map(len, sequences), default=0))
    return Rows(
        [standard_symbols(sequence, "", settings.get("missingdata", "")[:1]) for sequence in sequences],
        [name for name, _, _, _ in entries],
        [count for _, count, _, _ in entries],
        populations=[label for _, _, _, label in entries],
    )
