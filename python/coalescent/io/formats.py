"""Tells a file's format from its content, never from its name."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from coalescent import io
from coalescent.alignments.alignment import Rows
from coalescent.errors import InputError
from coalescent.io.parts import Part
from coalescent.io.source import Opened, text_of


class Format(NamedTuple):
    """``reader`` loads the function that turns the text and the ``options`` into the rows of each locus."""

    name: str
    pattern: str
    reader: Callable[[], Callable[..., Rows | list[Rows]]]
    options: tuple[str, ...] = ()


VCF, TREE_SEQUENCE = "VCF", "a tree sequence"
TABLE = Format("a 0/1 table", "", lambda: io.table.parse)
# Each pattern is matched from the file's first visible character, and the first that fits decides.
_ANY_LINE = r"(?:.*+\n)*?[ \t]*+"
_SKIPPED = r"(?:[ \t]*(?:#.*)?\n)*+"
# The numbers of populations and loci, the loci's lengths, the first population, and its first sequence.
_MIGRATE = (
    rf"{_SKIPPED}[ \t]*(?:[a-z][ \t]+)?[0-9]+[ \t]+[0-9]+.*\n{_SKIPPED}[ \t()\[\]sn]*[0-9][0-9 \t()\[\]sn]*\n"
    rf"{_SKIPPED}[ \t]*[0-9]+(?:[ \t].*)?\n{_SKIPPED}[ \t]*\S.*?[ACGTN?\-]{{2}}"
)
# The number of loci alone on its line, and then the first one's name, sizes, length and model.
_IMA = (
    r"(?:.*+\n){1,200}?[ \t]*[0-9]+\s*\n(?:#.*\n\s*)*"
    r"[ \t]*\S+(?:[ \t]+[0-9]+){2,}[ \t]+[IHSJ][0-9]*[ \t]*(?:A|[0-9.]|\n)"
)
_TEXT_FORMATS = (
    Format("FASTA", r">", lambda: io.fasta.parse),
    Format("NEXUS", r"#NEXUS", lambda: io.nexus.parse),
    Format("MEGA", r"#MEGA", lambda: io.mega.parse),
    Format("Clustal", r"CLUSTAL|MUSCLE \(", lambda: io.clustal.parse),
    Format("XML", r"<\?xml|<beast|<!--|<!DOCTYPE", lambda: io.beast.parse),
    Format("IMa", _IMA, lambda: io.ima.parse),
    Format("MIGRATE", _MIGRATE, lambda: io.migrate.parse),
    Format("Arlequin", _ANY_LINE + r"\[Profile\]", lambda: io.arlequin.parse),
    Format("ms output", _ANY_LINE + r"segsites:", lambda: io.ms.parse, ("replicate",)),
    Format("PHYLIP", r"(?:[2-9]|[1-9]\d+)[ \t]+\d+(?:[ \t]+[IS])?[ \t]*(?:\n|$)", lambda: io.phylip.parse),
    Format("GENETREE", r"\d+(?:[ \t]+\d+)?[ \t]*:\s", lambda: io.genetree.parse, ("ancestor",)),
    Format("FASTA", _ANY_LINE + r">", lambda: io.fasta.parse),
    TABLE,
)


def binary_format(head: bytes) -> str | None:
    """The name of a format that is not read as one text."""
    if head.startswith(b"\x89KAS"):
        return TREE_SEQUENCE
    return VCF if re.match(rb"(?i)(?:\xef\xbb\xbf)?\s*##fileformat=VCF", head) else None


def text_format(text: str) -> Format:
    visible = text.lstrip()
    return next(each for each in _TEXT_FORMATS if re.match(each.pattern, visible, re.IGNORECASE))


def parse(file: Opened, part: Part, options: dict[str, object], has_length: bool) -> list[Rows]:
    """Every locus. A reader that crops to the region says so in its rows; the caller crops the rest."""
    if name := binary_format(file.head):
        check_options(name, options)
        if name == VCF:
            return io.vcf.parse(file.pieces(), part, has_length)
        return [io.tree_sequence.parse(file.content(), part.region)]
    text = text_of(file.content())
    if not text or text.isspace():
        raise InputError("the file is empty")
    found = text_format(text)
    check_options(found.name, options.keys() - found.options)
    loci = found.reader()(text, **options)
    return loci if isinstance(loci, list) else [loci]


def check_options(name: str, unused: Collection[str]) -> None:
    if unused:
        raise InputError(f"this is {name}, for which the option {min(unused)} means nothing")
