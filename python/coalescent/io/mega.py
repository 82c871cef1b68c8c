"""MEGA alignments. A ``_{group}`` at the end of a name is its population."""

import re

from coalescent._util.wording import quoted
from coalescent.alignments.alignment import Rows, check_rows
from coalescent.errors import InputError
from coalescent.io._shared import numbered_lines, standard_symbols, whole, without_comments

_COMMAND = re.compile(r"^[ \t]*!([^;]*+);?", re.MULTILINE)


def parse(text: str) -> Rows:
    text = without_comments(re.sub(r"(?im)^[ \t]*title[ \t]*:.*", "", text.lstrip()[5:]), False)
    formats = " ".join(command for command in _COMMAND.findall(text) if command[:6].lower() == "format")
    settings = {key.lower(): value for key, value in re.findall(r"(\w+)\s*=\s*(\S+)", formats)}
    if settings.get("datatype", "dna").lower() not in ("dna", "rna", "nucleotide"):
        raise InputError(
            f"the MEGA DataType is {quoted(settings['datatype'])}; only nucleotides can be analysed"
        )
    pieces: dict[str, list[str]] = {}
    row = None
    for _, line in numbered_lines(_COMMAND.sub("", text)):
        if line.startswith("#"):
            name, *rest = line[1:].split() or [""]
            row, line = pieces.setdefault(name, []), "".join(rest)
            check_rows(len(pieces))
        if row is not None:
            row.append(line)
    if "nseqs" in settings and whole("NSeqs", settings["nseqs"]) != len(pieces):
        raise InputError(f"NSeqs is {settings['nseqs']}, but there are {len(pieces):,} distinct names")
    match = settings.get("identical", settings.get("matchchar", ""))[:1]
    unknown = settings.get("missing", "")[:1] + settings.get("indel", "")[:1]
    groups = [found[1] for name in pieces if (found := re.search(r"\{([^{}]+)\}$", name))]
    sequences = [standard_symbols("".join(row), match, unknown) for row in pieces.values()]
    return Rows(sequences, list(pieces), populations=groups if len(groups) == len(pieces) else None)
