"""MEGA alignments. A ``_{group}`` at the end of a name is its population."""

import re

from coalescent._util.wording import quoted
from coalescent.alignments.alignment import Rows, check_rows
from coalescent.errors import InputError
from coalescent.io._shared import numbered_lines, standard_symbols, whole, without_comments

_COMMAND = re.compile(r"^[ \t]*!([^;]*+);?", re.MULTILINE)
_GROUP = re.compile(r"_?\{([^{}]+)\}$")


def parse(text: str) -> Rows:
    text = without_comments(re.sub(r"(?im)^[ \t]*title[ \t]*:.*", "", text.lstrip()[5:]), False)
    formats = " ".join(command for command in _COMMAND.findall(text) if command[:6].lower() == "format")
    settings = {key.lower(): value for key, value in re.findall(r"(\w+)\s*=\s*(\S+)", formats)}
    if settings.get("datatype", "dna").lower() not in ("dna", "rna", "nucleotide"):
        raise InputError(
            f"the MEGA DataType is {quoted(settings['datatype'])}; only nucleotides can be analysed"
        )
    entries: list[tuple[str, list[str]]] = []
    for _, line in numbered_lines(_COMMAND.sub("", text)):
        if line.startswith("#"):
            label, *rest = line[1:].split() or [""]
            entries.append((label, rest))
        elif entries:
            entries[-1][1].extend(line.split())
    labels, pieces = [label for label, _ in entries], ["".join(words) for _, words in entries]
    rows = _rows(labels, pieces, settings)
    check_rows(len(rows))
    match = settings.get("identical", settings.get("matchchar", ""))[:1]
    unknown = settings.get("missing", "")[:1] + settings.get("indel", "")[:1]
    sequences = [standard_symbols("".join(pieces[entry] for entry in row), match, unknown) for row in rows]
    groups = [next(filter(None, (_group(labels[entry]) for entry in row)), "") for row in rows]
    return Rows(sequences, [labels[row[0]] for row in rows], populations=groups if all(groups) else None)


def _group(label: str) -> str:
    """The population in ``name_{group}``, or in ``name_{population=group|key=value}``."""
    found = _GROUP.search(label)
    if not found or "=" not in found[1]:
        return found[1] if found else ""
    values = {key.lower(): value for key, _, value in (pair.partition("=") for pair in found[1].split("|"))}
    return next((values[key] for key in ("population", "pop", "group", "species") if key in values), "")


def _rows(labels: list[str], pieces: list[str], settings: dict[str, str]) -> list[list[int]]:
    """The entries that make up each row. A name comes again in a later block, or for another sequence."""
    # A group need only be given in the first block.
    names = [_GROUP.sub("", label) for label in labels]
    by_name: dict[str, list[int]] = {}
    for entry, name in enumerate(names):
        by_name.setdefault(name, []).append(entry)
    joined, total = list(by_name.values()), len(names)
    if any(len({_group(labels[entry]) for entry in row} - {""}) > 1 for row in joined):
        names = labels
    periods = [size for size in range(len(joined), total + 1) if size and total % size == 0]
    by_place = [
        [list(range(row, total, size)) for row in range(size)]
        for size in periods
        if names[size:] == names[:-size]
    ]
    stated = {
        key: whole(key, settings[key.lower()]) for key in ("NSeqs", "NSites") if key.lower() in settings
    }

    def fits(rows: list[list[int]]) -> bool:
        lengths = {sum(len(pieces[entry]) for entry in row) for row in rows}
        has_size = stated.get("NSeqs", len(rows)) == len(rows)
        return has_size and len(lengths) == 1 and stated.get("NSites", min(lengths)) == min(lengths)

    by_place = list(filter(fits, by_place))
    if names is labels or not fits(joined):
        if not by_place and stated:
            sizes = " and ".join(f"{key} is {value:,}" for key, value in stated.items())
            raise InputError(f"{sizes}, which the sequences of the {len(joined):,} distinct names do not fit")
        return by_place[0] if by_place else joined
    if len(set(names[: len(joined)])) < len(joined) and by_place:
        twice = next(name for name, row in by_name.items() if len(row) > 1)
        raise InputError(
            f"{quoted(twice)} may name two sequences, or two pieces of one; give NSites in the !Format line"
        )
    return joined
