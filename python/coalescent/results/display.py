"""What every result can do to be seen: print, draw, tabulate, and show itself in a notebook."""

import html
import json
import math
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

from coalescent._util.wording import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Displayed:
    notes: Sequence[str] = ()

    def summary(self) -> str:
        return repr(self)

    def to_dict(self) -> dict[str, Any]:
        """The fields, in the types of JSON."""
        return plain_fields(self)

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), allow_nan=False)

    def records(self) -> list[dict[str, Any]]:
        """The main table, a dictionary for each row, as ``pandas.DataFrame`` takes it."""
        return [flat(self.to_dict())]

    def plot(self, ax: "Axes | None" = None, kind: str | None = None, **options: Any) -> "Axes":
        """Draws the result's first picture, or that of another ``kind``. Needs the extra ``plot``."""
        from coalescent.output.plots.pictures import draw

        return draw(self, ax, kind, **options)

    def __str__(self) -> str:
        return "\n".join([self.summary(), *(f"note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        # The class keeps a notebook from taking the user's dollars for formulas.
        return f'<pre class="tex2jax_ignore mathjax_ignore">{html.escape(printable(str(self)))}</pre>'


def flat(nested: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """The single values among nested fields, with an interval as its two ends."""
    row: dict[str, Any] = {}
    for name, value in nested.items():
        if isinstance(value, dict):
            row |= flat(value, f"{prefix}{name}_")
        elif not isinstance(value, list | tuple):
            row[prefix + name] = value
        elif "interval" in prefix + name:
            row |= dict(zip((f"{prefix}{name}_low", f"{prefix}{name}_high"), value, strict=True))
    return row


def by_row(**columns: Any) -> list[dict[str, Any]]:
    """Records from arrays of one size."""
    rows = zip(*(column.ravel().tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def plain(value: Any) -> Any:
    """``value`` in the types of JSON. That has no infinity or NaN, so those become None.

    Arrays are known by ``tolist``, since ``reg`` must be able to load this module before numpy.
    """
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if is_dataclass(value):
        return plain_fields(value)
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def plain_fields(record: Any) -> dict[str, Any]:
    return {item.name: plain(getattr(record, item.name)) for item in fields(record) if item.name[0] != "_"}
