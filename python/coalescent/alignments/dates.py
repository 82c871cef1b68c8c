"""When each sequence was sampled, from the forms in which people write it."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coalescent._util.arrays import Floats, freeze
from coalescent._util.wording import quoted
from coalescent.errors import InputError

# A bare number in this range is a year, and any other may as well be an age or a spreadsheet's day.
FIRST_YEAR, LAST_YEAR = 1000, 2200

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_NUMBER = r"[0-9]{1,12}(?:\.[0-9]+)?(?:e[+-]?[0-9]{1,2})?"
_AGE = rf"({_NUMBER})[ _]?(k?)(?:cal[ _]?)?(?:y|yr|years)?[ _]?bp"
_YEAR = r"(?P<year>[0-9]{4})"
_TIME = r"(?:[t ][0-9]{1,2}:[0-9:.]+(?:z|[+-][0-9:]+)?)?"
_UNKNOWN = r"xx|\?\?|00"
_FORMS = (
    rf"{_YEAR}[-/._](?P<month>[0-9]{{1,2}}|{_UNKNOWN}|{_MONTH})[-/._](?P<day>[0-9]{{1,2}}|{_UNKNOWN}){_TIME}",
    rf"{_YEAR}(?P<month>[0-9]{{2}})(?P<day>[0-9]{{2}})",
    rf"{_YEAR}[-/](?P<month>[0-9]{{1,2}}|{_UNKNOWN}|{_MONTH})",
    rf"(?:(?P<day>[0-9]{{1,2}})[-/._ ]*)?(?P<month>{_MONTH})[-/._ ]*{_YEAR}",
    rf"(?P<month>{_MONTH})\.? (?P<day>[0-9]{{1,2}}),? {_YEAR}",
    rf"(?P<month>[0-9]{{1,2}})[-/]{_YEAR}",
    _YEAR,
)
_YEAR_LAST = rf"([0-9]{{1,2}})[-/.]([0-9]{{1,2}})[-/.]([0-9]{{4}}){_TIME}"
# What may end a name. A number before a year is more often a strain's than a month.
_ENDING = (
    rf"(?:^|[|_/@ :,;=-])({_NUMBER}[ _]?k?(?:cal|y|yr)?bp|[0-9]{{4}}(?:[-/._][0-9x]{{1,2}}[-/._][0-9x]{{1,2}}"
    rf"|-[0-9x]{{2}}|\.[0-9]+)?|[0-9]{{8}}|(?:[0-9]{{1,2}}-?)?{_MONTH}-?[0-9]{{4}}"
    r"|[0-9]{1,2}(?P<by>[-/.])[0-9]{1,2}(?P=by)[0-9]{4})$"
)
_ADVICE = "write dates as 2014-05-28, 2014-05, 2014 or 2014.41, or ages as 2500 BP"


@dataclass(frozen=True, eq=False)
class Dates:
    """When each row was sampled. Time runs forwards, so an age of 500 years before present is −500.

    Attributes
    ----------
    earliest, latest
        The bounds of each row's date, in decimal years. They are equal where it is known to the day.
    calendar
        Whether they are calendar years, rather than minus the ages.
    unit
        ``"years"``, but for a tree sequence, whose times keep their own unit.
    """

    earliest: Floats
    latest: Floats
    calendar: bool
    unit: str = "years"

    def __post_init__(self) -> None:
        freeze(*vars(self).values())

    @property
    def middle(self) -> Floats:
        return (self.earliest + self.latest) / 2

    @property
    def span(self) -> str:
        """From when to when the rows were sampled, in words."""
        first, last = self.earliest.min(), self.latest.max()
        if self.calendar:
            return f"{first:.6g} to {last:.6g}"
        return f"{abs(first):.6g} to {abs(last):.6g} {self.unit} before present"


def parse_dates(names: Sequence[str], texts: Sequence[str], unit: str = "years") -> Dates | None:
    """The dates of the named rows, or None if all are the same."""
    texts = [text.strip().lower() for text in texts]
    day_first = _is_day_first(texts)
    spans: dict[str, tuple[float, float, bool]] = {}
    for name, text in zip(names, texts, strict=True):
        if not text:
            raise InputError(f"no date is given for {quoted(name)}")
        try:
            spans[text] = spans.get(text) or _span(text, day_first)
        except ValueError as error:
            raise InputError(f"the date of {quoted(name)}, {quoted(text)}, {error}; {_ADVICE}") from None
        if spans[text][2] != spans[texts[0]][2]:
            raise InputError(
                f"of {quoted(names[0])} and {quoted(name)}, one has a calendar date and one an age before "
                "present; give all in one way"
            )
    if len(set(spans.values())) < 2:
        return None
    earliest, latest, _ = np.array([spans[text] for text in texts]).T.copy()
    return Dates(earliest, latest, spans[texts[0]][2], unit)


def _is_day_first(texts: list[str]) -> bool | None:
    """The order of dates such as 03/04/2014, if others of that form show it."""
    pairs = [(int(match[1]), int(match[2])) for text in texts if (match := re.fullmatch(_YEAR_LAST, text))]
    day_first, month_first = any(one > 12 for one, _ in pairs), any(two > 12 for _, two in pairs)
    return None if day_first == month_first else day_first


def _span(text: str, day_first: bool | None) -> tuple[float, float, bool]:
    """The earliest and latest time, and whether they are on the calendar."""
    if match := re.fullmatch(r"\[([^\[\]:]+):([^\[\]:]+)\]", text):
        one, two = (_span(end.strip(), day_first) for end in match.groups())
        if one[2] != two[2]:
            raise ValueError("mixes a date and an age")
        return min(one[0], two[0]), max(one[1], two[1]), one[2]
    if match := re.fullmatch(_AGE, text):
        age = float(match[1]) * (1000 if match[2] else 1)
        return 0.0 - age, 0.0 - age, False
    if re.fullmatch(r"[0-9]{4}[.,][0-9]+", text):
        year = _checked_year(float(text.replace(",", ".")))
        return year, year, True
    if match := re.fullmatch(_YEAR_LAST, text):
        if day_first is None and int(match[1]) != int(match[2]):
            raise ValueError("may have the day or the month first")
        day, month = (match[1], match[2]) if day_first else (match[2], match[1])
        return *_on_calendar(match[3], month, day), True
    for form in _FORMS:
        if match := re.fullmatch(form, text):
            return *_on_calendar(**match.groupdict()), True
    raise ValueError("may be a year or an age" if re.fullmatch(_NUMBER, text) else "is not a date")


def _checked_year(year: float) -> float:
    if not FIRST_YEAR <= year <= LAST_YEAR:
        raise ValueError("may be a year or an age")
    return year


def _on_calendar(year: str, month: str | None = None, day: str | None = None) -> tuple[float, float]:
    """The whole of a year or a month, or the middle of a day."""
    start = int(_checked_year(int(year)))
    if month is None or re.fullmatch(_UNKNOWN, month):
        return start, start + 1
    number = int(month) if month.isdecimal() else _MONTHS.index(month[:3]) + 1
    is_whole_month = day is None or re.fullmatch(_UNKNOWN, day)
    try:
        before = datetime.date(start, number, 1 if is_whole_month else int(day or 1)).timetuple().tm_yday - 1
    except ValueError:
        raise ValueError("is not on the calendar") from None
    days = datetime.date(start, 12, 31).timetuple().tm_yday
    if is_whole_month:
        following = datetime.date(start + number // 12, number % 12 + 1, 1)
        return start + before / days, start + (following - datetime.date(start, 1, 1)).days / days
    return start + (before + 0.5) / days, start + (before + 0.5) / days


def ending_of(name: str) -> str:
    """The date at the end of a name or of its first word, or nothing."""
    for text in (name, *name.split()[:1]):
        if match := re.search(_ENDING, text.strip()[-60:].lower()):
            return match[1]
    return ""


def apparent_dates(names: Sequence[str]) -> Dates | None:
    """The dates that nearly all names seem to end in. A row without one may have any of them."""
    # Where the order of day and month is open, the year still shows that the names are dated.
    texts = [ending_of(name) for name in names]
    if _is_day_first(texts) is None:
        texts = [text[-4:] if re.fullmatch(_YEAR_LAST, text) else text for text in texts]
    day_first, spans = _is_day_first(texts), {}
    for text in set(texts) - {""}:
        try:
            spans[text] = _span(text, day_first)
        except ValueError:
            continue
    this_year = datetime.date.today().year
    dated = {text: span for text, span in spans.items() if not span[2] or 1800 <= span[0] < this_year + 1}
    # The two rows of a diploid have one name.
    by_name = dict(zip(names, texts, strict=True))
    found = [text for text in by_name.values() if text in dated]
    if len(found) < 0.8 * len(by_name) or len(set(dated.values())) < 2 or _are_serial(found):
        return None
    bounds = np.array(list(dated.values()))
    if bounds[:, 2].min() != bounds[:, 2].max():
        return None
    any_date = (bounds[:, 0].min(), bounds[:, 1].max(), bounds[0, 2])
    earliest, latest, _ = np.array([dated.get(text, any_date) for text in texts]).T.copy()
    return Dates(earliest, latest, bool(bounds[0, 2]))


def _are_serial(texts: list[str]) -> bool:
    """Years of sampling repeat or leave gaps, while serial numbers do neither."""
    if len(texts) < 5 or len(set(texts)) < len(texts) or not all(map(str.isdecimal, texts)):
        return False
    numbers = list(map(int, texts))
    return max(numbers) - min(numbers) < 1.25 * len(numbers)


def written_dates(bounds: Sequence[tuple[float, float] | None], forwards: bool) -> list[str]:
    """A program's own times, in years, as `parse_dates` reads them. They run forwards, or are ages."""
    times = [time for pair in bounds if pair for time in pair]
    on_calendar = forwards and all(FIRST_YEAR <= time <= LAST_YEAR for time in times)
    present = max(times, default=0.0) if forwards else min([0.0, *times])

    def written(time: float) -> str:
        return repr(float(time)) if on_calendar else f"{float(abs(time - present))!r} bp"

    return [f"[{written(pair[0])}:{written(pair[1])}]" if pair else "" for pair in bounds]
