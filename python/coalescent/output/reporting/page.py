"""Sections as HTML. All text passes through `_tag`, so a user's names stay text."""

import base64
import re
from collections import Counter
from collections.abc import Sequence
from html import escape
from importlib.resources import files

from coalescent._util.wording import printable
from coalescent.output.reporting.methods import cited_in, paragraph
from coalescent.output.reporting.section import Illustration, Section, Table

STYLE = files(__package__).joinpath("page.css").read_text("utf-8")
# A table scrolls if it has more rows than are visible.
VISIBLE_ROWS, MAX_ROWS = 15, 500
_HEAD = """<!DOCTYPE html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
"""
_DOUBT = "This result is unreliable. The notes below say why."


def _tag(name: str, text: str, style: str = "") -> str:
    shown = escape(printable(text))
    if name not in ("pre", "title"):
        shown = re.sub(r"\b(?:([ΦF])_(ST|CT|SC|IS|IT)|(d)_(xy|a))\b", r"\1\3<sub>\2\4</sub>", shown)
        shown = re.sub(r"(?<![^\s(])--[a-z][a-z-]*", r"<code>\g<0></code>", shown)
    return f'<{name} class="{style}">{shown}</{name}>' if style else f"<{name}>{shown}</{name}>"


def _list(items: Sequence[str], style: str) -> str:
    return f'<ul class="{style}">{"".join(_tag("li", item) for item in items)}</ul>' if items else ""


def image(svg: bytes, description: str) -> str:
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    return f'<img alt="{escape(printable(description))}" src="{source}">'


def heading_of(section: Section) -> str:
    return f"{section.title}: {section.subject}" if section.subject else section.title


class Page:
    """Takes sections one by one. It numbers their tables and figures, and says each note and reason once."""

    def __init__(self, title: str = "", command: str | None = None, *, figures_first: bool = False) -> None:
        self.title, self.command = f"Report on {title}" if title else "Report", command
        self.sections: list[Section] = []
        self._figures_first, self._parts = figures_first, list[str]()
        self._numbers, self._said = Counter[str](), set[str]()

    def add(self, section: Section) -> str:
        """Returns the section's HTML."""
        finding = section.statement(self.sections)
        self.sections.append(section)
        notes = [note for note in dict.fromkeys(section.notes) if note not in self._said]
        # Each unreliable result keeps its reasons beside it.
        self._said.update(note for note in notes if "unreliable" not in note)
        tables, figures = [*map(self._table, section.tables)], [*map(self._figure, section.figures)]
        parts = [
            f'<section id="section-{len(self.sections)}" data-name="{section.name}">',
            _tag("h2", heading_of(section)),
            _tag("p", finding, "omitted" if section.left_out else "finding"),
            "" if section.reliable else _tag("p", _DOUBT, "doubt"),
            *(figures + tables if self._figures_first else tables[:1] + figures + tables[1:]),
            _list(notes, "notes"),
            "</section>",
        ]
        self._parts.append("\n".join(parts))
        return self._parts[-1]

    def _caption(self, kind: str, text: str) -> str:
        self._numbers[kind] += 1
        return f"<figcaption><strong>{kind} {self._numbers[kind]}.</strong> {_tag('span', text)}</figcaption>"

    def _table(self, table: Table) -> str:
        def row(name: str, cells: Sequence[str]) -> str:
            tags = (_tag(name, text, "label" if at < table.labels else "") for at, text in enumerate(cells))
            return f"<tr>{''.join(tags)}</tr>"

        caption = table.caption
        if len(table.rows) > MAX_ROWS:
            caption += f" These are the first {MAX_ROWS} of {len(table.rows):,} rows."
        elif len(table.rows) > VISIBLE_ROWS:
            caption += f" It has {len(table.rows):,} rows."
        head = f"<thead>{row('th', table.heading)}</thead>" if table.heading else ""
        body = "\n".join(row("td", cells) for cells in table.rows[:MAX_ROWS])
        return (
            f'<figure class="table">{self._caption("Table", caption)}<div class="rows" tabindex="0">'
            f"<table>{head}<tbody>{body}</tbody></table></div></figure>"
        )

    def _figure(self, figure: Illustration) -> str:
        caption = figure.picture.caption or figure.name
        shown = image(figure.svg, caption.partition(". ")[0])
        return f"<figure>{shown}{self._caption('Figure', caption)}</figure>"

    def ending(self) -> str:
        """The methods of the sections so far, their references, and the command that repeats them."""
        methods = paragraph(self.sections)
        parts = ['<section id="methods">', _tag("h2", "Methods"), _tag("p", methods)]
        if references := cited_in(methods):
            parts += [_tag("h3", "References"), _list(references, "references")]
        if self.command:
            parts += [_tag("h3", "To repeat this"), _tag("pre", self.command)]
        return "\n".join([*parts, "</section>"])

    def _summary(self) -> str:
        """The findings, each with a link to its section. A short page needs none."""
        if len(self.sections) < 4:
            return ""
        entries = [
            f'<dt><a href="#section-{number}">{_tag("span", heading_of(each))}</a></dt>'
            + _tag(
                "dd",
                "Left out." if each.left_out else each.finding + ("" if each.reliable else " (Unreliable.)"),
            )
            for number, each in enumerate(self.sections, 1)
        ]
        return f"<dl>{''.join(entries)}</dl>"

    def html(self) -> str:
        """The whole page, which needs no other file."""
        parts = [
            _tag("title", self.title),
            f"<style>{STYLE}</style>",
        ]
        parts += [
            '<body style="margin: 1em 1em 4em"><main class="report">',
            _tag("h1", self.title),
            self._summary(),
        ]
        return _HEAD + "\n".join([*parts, *self._parts, self.ending(), "</main></body></html>\n"])
