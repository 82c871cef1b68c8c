"""What `analyse` returns."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from coalescent._core import __version__
from coalescent.output.reporting.methods import cited_in, paragraph
from coalescent.output.reporting.section import Section, sections_of
from coalescent.results.display import Displayed


@dataclass(frozen=True, eq=False, repr=False)
class Report(Displayed):
    """The ``sections`` of a report, in order. `report` writes them as a page."""

    title: str
    sections: tuple[Section, ...]
    random_seed: int

    @property
    def results(self) -> dict[str, Displayed]:
        """By section, its result. That of populations analysed apart has their own ``results``."""
        return {each.name: each.result for each in self.sections if each.result is not None}

    @property
    def left_out(self) -> dict[str, str]:
        """The reason for each analysis that was left out."""
        return {each.name: each.finding for each in self.sections if each.left_out}

    @property
    def methods(self) -> str:
        """A paragraph for a paper."""
        return paragraph(self.sections)

    @property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(dict.fromkeys(note for each in self.sections for note in each.notes))

    def summary(self) -> str:
        return "\n".join(told(section, self.sections[:index]) for index, section in enumerate(self.sections))

    def __repr__(self) -> str:
        return self.summary()

    def records(self) -> list[dict[str, Any]]:
        return [
            {
                "section": each.name,
                "finding": each.finding,
                "left_out": each.left_out,
                "reliable": each.reliable,
            }
            for each in self.sections
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": __version__,
            "random_seed": self.random_seed,
            "sections": [each.to_dict() for each in self.sections],
            "methods": self.methods,
            "references": cited_in(self.methods),
        }


def told(section: Section, earlier: Sequence[Section]) -> str:
    """A section's finding, for a terminal."""
    doubt = "" if section.reliable else " UNRELIABLE: see the notes."
    text = f"{section.name:<12}{section.statement(earlier)}{doubt}"
    return textwrap.fill(
        text, 110, subsequent_indent=" " * 12, break_on_hyphens=False, break_long_words=False
    )


@sections_of.register
def _of_report(found: Report) -> list[Section]:
    return list(found.sections)
