"""Tells a file's format from its content, never from its name."""

import re
from importlib import import_module
from typing import NamedTuple

from coalescent.alignments.alignment import Region, Rows
from coalescent.errors import InputError
from coalescent.io.source import text_of


class Format(NamedTuple):
    """Its module is imported on use, and its ``parse`` takes the content and these options."""

    name: str
    module: str
    pattern: str = ""
    options: tuple[str, ...] = ()


# Each pattern is matched from the file's first visible character, and the first that fits decides.
_ANY_LINE = r"(?:.*+\n)*?[ \t]*+"
_TEXT_FORMATS = (
    Format("FASTA", "fasta", r">"),
    Format("NEXUS", "nexus", r"#NEXUS"),
    Format("MEGA", "mega", r"#MEGA"),
    Format("VCF", "vcf", r"##fileformat=VCF", ("contig", "region", "ploidy")),
    Format("Clustal", "clustal", r"CLUSTAL|MUSCLE \("),
    Format("XML", "beast", r"<\?xml|<beast|<!--|<!DOCTYPE", ("contig",)),
    Format("Arlequin", "arlequin", _ANY_LINE + r"\[Profile\]"),
    Format("ms output", "ms", _ANY_LINE + r"segsites:", ("replicate",)),
    Format("PHYLIP", "phylip", r"(?:[2-9]|[1-9]\d+)[ \t]+\d+(?:[ \t]+[IS])?[ \t]*(?:\n|$)"),
    Format("GENETREE", "genetree", r"\d+(?:[ \t]+\d+)?[ \t]*:\s", ("ancestor",)),
    Format("FASTA", "fasta", _ANY_LINE + r">"),
    Format("a 0/1 table", "table"),
)
_TREE_SEQUENCE = Format("a tree sequence", "tree_sequence", options=("region",))


def parse(content: bytes, region: Region | None, options: dict[str, object]) -> Rows:
    """A reader is told of the region only where that saves it work; the caller crops the result."""
    data: bytes | str = content
    if content.startswith(b"\x89KAS"):
        found = _TREE_SEQUENCE
    else:
        data = text_of(content)
        del content
        if not (visible := data.lstrip()):
            raise InputError("the file is empty")
        found = next(each for each in _TEXT_FORMATS if re.match(each.pattern, visible, re.IGNORECASE))
    if unused := options.keys() - found.options:
        raise InputError(f"this is {found.name}, for which the option {min(unused)} means nothing")
    if "region" in found.options:
        options = options | {"region": region}
    rows: Rows = import_module(f"coalescent.io.{found.module}").parse(data, **options)
    return rows
