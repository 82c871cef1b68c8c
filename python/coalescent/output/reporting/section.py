"""The parts of a report, and which of them each type of result has."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, singledispatch
from typing import TYPE_CHECKING, Any

from coalescent._util.digits import significant
from coalescent.output.figures import figure_with, rendered
from coalescent.results.display import Displayed, plain

if TYPE_CHECKING:
    from coalescent.output.plots.pictures import Picture

ABSENT = "–"
# A test rejects at or below this p-value.
SIGNIFICANT = 0.05
Record = Mapping[str, Any]


@dataclass(frozen=True)
class Table:
    """``rows`` are as the page shows them, with so many ``labels`` first. ``records`` are unrounded."""

    name: str
    caption: str
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]
    records: Sequence[Record]
    labels: int = 1

    @staticmethod
    def of(
        name: str, caption: str, records: Sequence[Record], headings: Mapping[str, str] | None = None
    ) -> "Table":
        """Shows the fields that have ``headings``, or all. One that no record has a value for is left out."""
        if headings is None:
            headings = {key: key.replace("_", " ") for record in records for key in record}
        used = [key for key in headings if any(cell(record.get(key)) != ABSENT for record in records)]
        rows = [[cell(record.get(key)) for key in used] for record in records]
        is_text = [any(isinstance(record.get(key), str) for record in records) for key in used]
        return Table(
            name, caption, [headings[key] for key in used], rows, records, [*is_text, False].index(False)
        )

    @staticmethod
    def of_facts(name: str, caption: str, facts: Mapping[str, Any]) -> "Table":
        records = [{"item": item, "value": value} for item, value in facts.items() if value is not None]
        return Table(name, caption, [], [[each["item"], cell(each["value"])] for each in records], records, 2)


def cell(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ABSENT
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    return significant(value).replace("inf", "∞") if isinstance(value, float) else str(value)


def p_text(p: float) -> str:
    return f"p = {significant(p, 2)}" if p >= 1e-4 else "p < 0.0001"


@dataclass(frozen=True, eq=False)
class Illustration:
    """One picture of a result. It is drawn when it is first needed."""

    name: str
    result: Displayed
    picture: "Picture"

    @cached_property
    def svg(self) -> bytes:
        return self._drawn("svg")

    def content(self, ending: str) -> bytes:
        return self.svg if ending == "svg" else self._drawn(ending)

    def _drawn(self, ending: str) -> bytes:
        return rendered(figure_with([("", self.result, self.picture)]), ending)


def illustrations(result: Displayed, kinds: Iterable[str] | None = None) -> list[Illustration]:
    """Those of these ``kinds`` that the result has, or all."""
    from coalescent.output.plots.pictures import pictures

    offered = pictures(result)
    return [Illustration(kind, result, offered[kind]) for kind in kinds or offered if kind in offered]


@dataclass(frozen=True, eq=False)
class Section:
    """One question and its answer.

    Attributes
    ----------
    name, title, subject
        What its files are called, its heading, and whose result it is where a page has several.
    finding
        The answer in a sentence or two or, if it was ``left_out``, the reason.
    methods
        Sentences for the report's last paragraph.
    choices
        The flags that the reason for leaving it out names.
    """

    name: str
    title: str
    finding: str
    tables: Sequence[Table] = ()
    figures: Sequence[Illustration] = ()
    notes: Sequence[str] = ()
    methods: Sequence[str] = ()
    subject: str = ""
    seed: int | None = None
    reliable: bool = True
    left_out: bool = False
    choices: Sequence[str] = ()
    result: Displayed | None = field(default=None, repr=False)

    def statement(self, earlier: Iterable["Section"]) -> str:
        """The finding. A reason that an ``earlier`` section gave is not spelled out again."""
        if not self.left_out:
            return self.finding
        first = next((each for each in earlier if each.finding == self.finding), None)
        return f"Left out, for the same reason as “{first.title}”." if first else f"Left out. {self.finding}"

    def to_dict(self) -> dict[str, Any]:
        fields = ("name", "title", "finding", "left_out", "reliable", "notes")
        tables = {table.name: plain([dict(row) for row in table.records]) for table in self.tables}
        return {name: plain(getattr(self, name)) for name in fields} | {"tables": tables}


@singledispatch
def sections_of(result: Displayed) -> list[Section]:
    """A result without words of its own is told by its first line and its main table."""
    return [section_of(result, "result", "Result")]


def section_of(result: Displayed, name: str, title: str, finding: str | None = None, **parts: Any) -> Section:
    """A section with what the result knows of itself, but for the ``parts`` that are given."""
    if "tables" not in parts:
        records = result.records()
        parts["tables"] = [
            Table.of_facts(name, f"{title}.", records[0])
            if len(records) == 1
            else Table.of(name, f"{title}.", records)
        ]
    if "figures" not in parts:
        parts["figures"] = illustrations(result)
    parts.setdefault("notes", result.notes)
    return Section(
        name,
        title,
        finding or result.summary().partition("\n")[0],
        seed=getattr(result, "random_seed", None),
        reliable=getattr(result, "reliable", True),
        result=result,
        **parts,
    )
