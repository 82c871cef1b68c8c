"""Tells files of sequence data from others, so that no result takes the place of one."""

import os
import re

from coalescent._util.files import PathLike
from coalescent.alignments.alignment import align
from coalescent.errors import InputError
from coalescent.io.formats import TABLE, binary_format, text_format
from coalescent.io.source import opened

# What each kind of output may replace, by the names of `data_format`.
_WRITTEN = {
    "fasta": "FASTA",
    "table": TABLE.name,
    "csv": TABLE.name,
    "genetree": "GENETREE",
    "genetree-sequences": "GENETREE",
    "tskit": "a tree sequence",
}
_UNREAD = {
    "GenBank": r"LOCUS {2}",
    "Stockholm": r"# STOCKHOLM",
    "FASTQ": r"@.*\n[ACGTN]+\n\+",
    "BCF": r"BCF\x02",
    "VCF": r"(?:##.*\n)*#CHROM\t",
}


def data_format(path: PathLike) -> str | None:
    """The format of a file of sequence data, judged from its start, even if it would be refused."""
    try:
        with opened(os.path.abspath(path)) as file:
            head = file.head
    except InputError:
        return None
    if name := binary_format(head):
        return name
    if head.startswith((b"\x89PNG", b"%PDF", b"PK\x03\x04", b"PAR1", b"ARROW1")):
        return None
    # Every format is told by ASCII characters, whatever the encoding.
    text = re.sub(r"\r\n?", "\n", head.decode("ascii", "ignore").replace("\0", "")).lstrip()
    if unread := [name for name, pattern in _UNREAD.items() if re.match(pattern, text)]:
        return unread[0]
    name = text_format(text).name
    if name == "XML":
        return "BEAST XML" if re.search(r"<beast\b", text) else None
    if name == "NEXUS":
        blocks = {block.lower() for block in re.findall(r"(?i)\bbegin\s+(\w+)", text)}
        return name if blocks & {"data", "characters"} or not blocks & {"trees", "network"} else None
    return name if name != TABLE.name or _is_table(text) else None


def _is_table(text: str) -> bool:
    if len(text) > 2**16:
        text = text[: text.rfind("\n", 0, max(2**16, 4 * text.find("\n")))]
    try:
        rows = TABLE.reader()(text)
        return not isinstance(rows, list) and len(align(rows).names) > 1
    except InputError:
        return "# coalescent table" in text[:30]


def protect_data(path: PathLike, writing: str | None = None, *, force: bool) -> None:
    """Refuses to replace a file of sequence data, unless it is in the format that is being written.

    ``writing`` is a format of :func:`write`, or ``"tskit"``.
    """
    if force or path == "-" or not os.path.isfile(path):
        return
    if (found := data_format(path)) and found != _WRITTEN.get(writing or ""):
        raise InputError(
            f"{os.fspath(path)} holds sequence data ({found}), and will not be replaced; choose another "
            "name, or give --force (in Python, force=True)"
        )
