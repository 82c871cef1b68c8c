"""Names and population labels, which people spell in several ways."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

from coalescent._util.wording import listed, quoted


def label_key(label: str) -> str:
    """Equal for labels that differ only in case, Unicode form, white space or a full stop at the end."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")


def name_key(name: str) -> str:
    """Equal for names that differ only in Unicode form, or by an underscore in place of a space."""
    return "_".join(unicodedata.normalize("NFC", name).split())


def aliases(name: str) -> list[str]:
    """The keys by which a table may know a row: its name, its first word, or its individual."""
    keys = [name_key(each) for each in (name, *name.split()[:1])]
    if keys[0].endswith(("_1", "_2")):
        keys.append(keys[0][:-2])
    return keys


def unified(labels: Iterable[object]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The labels, each in its commonest spelling, and a note if any was changed."""
    given = [str(label).strip() for label in labels]
    usual: dict[str, str] = {}
    spelling = {label: usual.setdefault(label_key(label), label) for label, _ in Counter(given).most_common()}
    changes = [f"{quoted(label)} as {quoted(new)}" for label, new in spelling.items() if label != new]
    notes = (
        (f"Labels that differ only in spelling are one population: {listed(changes)}.",) if changes else ()
    )
    return tuple(spelling[label] for label in given), notes
