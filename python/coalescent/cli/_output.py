"""How every command prints its result, and writes its pictures, report and table."""

import argparse
import json
import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from coalescent._util.extras import require
from coalescent._util.files import PathLike, check_output, replacing, write_text
from coalescent._util.wording import printable
from coalescent.errors import InputError
from coalescent.results.display import Displayed

if TYPE_CHECKING:
    from coalescent.samples.sample import Sample

SHOWN_NOTES = 2


def add_output_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    parser.add_argument(
        "--verbose", action="store_true", help="print every note, not only the two that matter most"
    )


class OutputFile(str):
    """The type of an option that names a file to write, which is then checked before the work starts."""


def add_result_options(parser: argparse.ArgumentParser) -> None:
    add_output_options(parser)
    for flag, purpose in (
        ("--plot", "draw the result, as .png, .svg or .pdf"),
        ("--report", "write one page of HTML, with data, results and pictures"),
        ("--csv", "write the result's main table"),
    ):
        parser.add_argument(flag, type=OutputFile, metavar="FILE", help=purpose)
    parser.add_argument("--force", action="store_true", help="let an output replace a file of sequence data")


def check_outputs(args: argparse.Namespace, inputs: Iterable[PathLike | None]) -> None:
    """Refuses, before the work, files that cannot be written or that would replace data or each other."""
    from coalescent.io.outputs import protect_data

    outputs = {name: path for name, path in vars(args).items() if isinstance(path, OutputFile)}
    paths, inputs = list(outputs.values()), [] if args.force else list(inputs)
    for name, path in outputs.items():
        check_output(path, *inputs)
        # An option that writes sequence data, such as --tskit, is named after its format.
        protect_data(path, name if name != "csv" else None, force=args.force)
    if len({os.path.realpath(path) for path in paths}) < len(paths):
        raise InputError("two outputs have the same name")
    if getattr(args, "plot", None):
        from coalescent.output.figures import picture_format

        picture_format(args.plot)
    if getattr(args, "report", None):
        require("matplotlib", "plot")


def show(
    args: argparse.Namespace, result: Displayed, samples: Iterable["Sample"] = (), text: str | None = None
) -> None:
    emit(args, text or result.summary(), result.to_dict() if args.json else {}, result.notes)
    save(args, {"": result}, samples)


def save(
    args: argparse.Namespace,
    results: Mapping[str, Displayed],
    samples: Iterable["Sample"] = (),
    notes: Iterable[str] = (),
) -> None:
    """Writes the files that were asked for. The result is printed first, so a failure here spares it."""
    if args.csv:
        from coalescent.output.spreadsheets import as_csv

        write_text(args.csv, as_csv(results))
    if args.plot:
        from coalescent.output.figures import figure_of, picture_format, rendered

        with replacing(args.plot) as partial:
            partial.write_bytes(rendered(figure_of(results), picture_format(args.plot)))
    if args.report:
        from coalescent.output.reports import page_of

        command = shlex.join(["coalescent", *args.argv])
        write_text(args.report, page_of(results, list(samples), command, list(notes)).html())


def emit(args: argparse.Namespace, text: str, fields: dict[str, Any], notes: Iterable[str] = ()) -> None:
    """Prints the result to standard output, as text or JSON, and the notes to standard error."""
    # A reader that has seen enough, such as head, must not cost the files that are still to be written.
    with suppress(BrokenPipeError):
        print(json.dumps(fields, allow_nan=False) if args.json else printable(text), flush=True)
    notes = list(notes)
    shown = notes if args.verbose else _most_pressing(notes)
    print_notes(shown)
    if len(shown) < len(notes):
        print(f"(--verbose shows {len(notes) - len(shown):,} more)", file=sys.stderr)


def _most_pressing(notes: list[str]) -> list[str]:
    """Doubts come first, then notes that name an option. A note that several loci share stands once."""
    kinds: dict[str, list[str]] = {}
    for note in sorted(notes, key=lambda note: ("unreliable" not in note, " --" not in note)):
        kinds.setdefault(re.sub(r"^[^:]*: (?=[A-Z])|[\d.,]+|s\b", "", note), []).append(note)
    return [
        f"{first} (Likewise for {len(others):,} more.)" if others else first
        for first, *others in list(kinds.values())[:SHOWN_NOTES]
    ]


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"note: {printable(note)}", file=sys.stderr)
