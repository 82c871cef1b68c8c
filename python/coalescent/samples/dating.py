"""Where a sample's dates come from: the user's word, the names, or the file."""

from collections.abc import Mapping

from coalescent._util.arrays import Integers
from coalescent.alignments.alignment import Alignment
from coalescent.alignments.dates import Dates, ending_of, parse_dates
from coalescent.alignments.labels import aliases, name_key
from coalescent.errors import InputError

DATE_WORDS = ("names", "none")


def dates_of(alignment: Alignment, rows: Integers, option: object) -> Dates | None:
    """The dates of these rows under the option ``dates``."""
    if option is None:
        return _stated(alignment, rows)
    names = [alignment.names[row] for row in rows]
    if isinstance(option, Mapping):
        given = {name_key(str(name)): str(date) for name, date in option.items() if date is not None}
        texts = [next((given[key] for key in aliases(name) if key in given), "") for name in names]
        return parse_dates(names, texts)
    if not isinstance(option, str) or option not in DATE_WORDS:
        raise InputError(f"dates must be 'names', 'none', a mapping or, for read(), a file; not {option!r}")
    return parse_dates(names, [ending_of(name) for name in names]) if option == "names" else None


def _stated(alignment: Alignment, rows: Integers) -> Dates | None:
    if alignment.dates is None:
        return None
    names, texts = [alignment.names[row] for row in rows], [alignment.dates[row] for row in rows]
    try:
        return parse_dates(names, texts, alignment.date_unit)
    except InputError as error:
        raise InputError(
            f"{error}. Give the dates with --dates FILE, or ignore them with --dates none (in Python, dates=)"
        ) from None
