"""One self-contained page of HTML about an analysis, and its table for a spreadsheet."""

import base64
import csv
import io
from collections.abc import Iterable, Mapping
from html import escape
from typing import TYPE_CHECKING, Any

from coalescent._core import __version__
from coalescent._util.files import PathLike, as_text_cell, write_text
from coalescent._util.wording import printable
from coalescent.io.outputs import protect_data
from coalescent.output.figures import figure_of, rendered
from coalescent.results.display import Displayed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from coalescent.samples.sample import Sample

_HEAD = """<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>coalescent report</title>
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>body{font:16px/1.45 sans-serif;max-width:75em;margin:2em auto;padding:0 1em}
pre{background:#f4f4f4;padding:.8em;overflow:auto}img{max-width:100%;vertical-align:top}</style>
<h1>coalescent report</h1>
"""


def _text(tag: str, text: str) -> str:
    return f"<{tag}>{escape(printable(text))}</{tag}>"


def image(figure: "Figure", description: str) -> str:
    data = base64.b64encode(rendered(figure, "svg")).decode()
    return f'<img alt="{escape(description)}" style="max-width:100%" src="data:image/svg+xml;base64,{data}">'


def sections(
    results: Mapping[str, Displayed],
    samples: Iterable["Sample"],
    command: str | None,
    notes: Iterable[str] = (),
) -> str:
    from coalescent.descriptive.overview import Overview
    from coalescent.output.plots.pictures import pictures

    parts, seeds = ["<h2>Results</h2>"], []
    for title, result in results.items():
        parts += [*[_text("h3", title)] * bool(title), _text("pre", result.summary())]
        parts += [_text("p", f"Note: {note}") for note in result.notes]
        parts += [image(figure_of({"": result}, kind), f"picture: {kind}") for kind in pictures(result)]
        seeds.append(getattr(result, "random_seed", None))
    parts += [_text("p", f"Note: {note}") for note in notes]
    for sample in samples:
        parts += ["<h2>Data</h2>", _text("pre", Overview(sample).summary())]
    for result in results.values():
        if done := getattr(result, "treatment", None):
            parts += [
                "<h2>What was done to the data</h2>",
                *(_text("p", note) for note in done.notes or ["Every variable site was used as it is."]),
            ]
    used = ", ".join(dict.fromkeys(str(seed) for seed in seeds if seed is not None))
    parts += [
        "<h2>To repeat this</h2>",
        _text("p", f"coalescent {__version__}" + f", seed {used}" * bool(used)),
    ]
    return "\n".join([*parts, *[_text("pre", command or "")] * bool(command)])


def page(body: str) -> str:
    return f"{_HEAD}{body}\n</html>\n"


def report(
    result: Displayed | Mapping[str, Displayed],
    path: PathLike,
    *,
    sample: "Sample | None" = None,
    command: str | None = None,
    force: bool = False,
) -> None:
    """Writes a page with a result, or several by title, its pictures, and a summary of ``sample``."""
    protect_data(path, force=force)
    results = result if isinstance(result, Mapping) else {"": result}
    write_text(path, page(sections(results, [sample] if sample else [], command)))


def as_csv(results: Mapping[str, Displayed]) -> str:
    rows = [
        ({"part": title} if title else {}) | row
        for title, result in results.items()
        for row in result.records()
    ]
    names = list(dict.fromkeys(name for row in rows for name in row))
    out = io.StringIO()
    cells: list[list[Any]] = [names, *([row.get(name) for name in names] for row in rows)]
    csv.writer(out, lineterminator="\r\n").writerows(
        [as_text_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in cells
    )
    return out.getvalue()
