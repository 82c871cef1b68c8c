"""Tables for a spreadsheet."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import Any

from coalescent._util.files import as_text_cell
from coalescent.results.display import Displayed


def csv_of(records: Sequence[Mapping[str, Any]]) -> str:
    names = list(dict.fromkeys(name for record in records for name in record))
    out = io.StringIO()
    cells: list[list[Any]] = [names, *([record.get(name) for name in names] for record in records)]
    csv.writer(out, lineterminator="\r\n").writerows(
        [as_text_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in cells
    )
    return out.getvalue()


def as_csv(results: Mapping[str, Displayed]) -> str:
    """The main tables of the results, one below the other."""
    return csv_of(
        [
            ({"part": title} if title else {}) | row
            for title, result in results.items()
            for row in result.records()
        ]
    )
