"""Numbers and lists as they stand in messages."""

import re
from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def quoted(text: str, most: int = 60) -> str:
    """A piece of the user's file, cut short so that it cannot flood a message."""
    return repr(text if len(text) <= most else text[:most] + "…")


def printable(text: str) -> str:
    """With escapes in place of control characters, which in a user's names could drive a terminal."""
    return "".join(each if each.isprintable() or each == "\n" else repr(each)[1:-1] for each in text)


def newick_label(name: str) -> str:
    """Quoted unless it is plain. Unquoted, an underscore would be read as a space."""
    if re.fullmatch(r"[A-Za-z0-9.\-]+", name):
        return name
    return "'" + " ".join(name.split()).replace("'", "''") + "'"
