"""Tells a file's format from its content, never from its name."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from coalescent.alignments.alignment import Rows
from coalescent.errors import InputError
from coalescent.io import (
    arlequin,
    beast,
    clustal,
    fasta,
    genetree,
    ima,
    mega,
    migrate,
    ms,
    nexus,
    phylip,
    table,
    tree_sequence,
)
from coalescent.io.parts import Part
from coalescent.io.source import Opened, text_of
from coalescent.io.vcf import rows as vcf


class Format(NamedTuple):
    """``parse`` takes the text and the ``options``, and gives the rows of one locus or of each."""

    name: str
    pattern: str
    parse: Callable[..., Rows | list[Rows]]
    options: tuple[str, ...] = ()


VCF, TREE_SEQUENCE = "VCF", "a tree sequence"
TABLE = Format("a 0/1 table", "", table.parse)
# Each pattern is matched from the file's first visible character, and the first that fits decides.
_ANY_LINE = r"(?:.*+\n)*?[ \t]*+"
_TEXT_FORMATS = (
    Format("FASTA", r">", fasta.parse),
    Format("NEXUS", r"#NEXUS", nexus.parse),
    Format("MEGA", r"#MEGA", mega.parse),
    Format("Clustal", r"CLUSTAL|MUSCLE \(", clustal.parse),
    Format("XML", r"<\?xml|<beast|<!--|<!DOCTYPE", beast.parse),
    Format("IMa", ima.PATTERN, ima.parse),
    Format("MIGRATE", migrate.PATTERN, migrate.parse),
    Format("Arlequin", _ANY_LINE + r"\[Profile\]", arlequin.parse),
    Format("ms output", _ANY_LINE + r"segsites:", ms.parse, ("replicate",)),
    Format("PHYLIP", r"(?:[2-9]|[1-9]\d+)[ \t]+\d+(?:[ \t]+[IS])?[ \t]*(?:\n|$)", phylip.parse),
    Format("GENETREE", r"\d+(?:[ \t]+\d+)?[ \t]*:\s", genetree.parse, ("ancestor",)),
    Format("FASTA", _ANY_LINE + r">", fasta.parse),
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
            return vcf.parse(file.pieces(), part, has_length)
        return [tree_sequence.parse(file.content(), part.region)]
    text = text_of(file.content())
    if not text or text.isspace():
        raise InputError("the file is empty")
    found = text_format(text)
    check_options(found.name, options.keys() - found.options)
    loci = found.parse(text, **options)
    return loci if isinstance(loci, list) else [loci]


def check_options(name: str, unused: Collection[str]) -> None:
    if unused:
        raise InputError(f"this is {name}, for which the option {min(unused)} means nothing")
