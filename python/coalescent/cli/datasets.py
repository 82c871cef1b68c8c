"""``coalescent datasets``: the bundled data sets and the usable files of a folder, with sizes and models."""

import argparse

from coalescent import datasets
from coalescent._util.wording import printable
from coalescent.cli._output import add_output_options, emit

_ENTRY = "{name}: {n} sequences, {haplotypes} haplotypes, {sites} sites; {models}"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", metavar="FOLDER", help="also list the usable files there")
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    entries = [vars(datasets.info(name)) | datasets.outline(datasets.load(name)) for name in datasets.names()]
    usable, skipped = datasets.survey(args.folder) if args.folder else ({}, {})
    entries += [{"name": name} | outline for name, outline in usable.items()]
    lines = []
    for entry in entries:
        shown = {"models": ", ".join(entry["models"]), "haplotypes": entry["haplotypes"] or "unphased"}
        lines.append(printable(_ENTRY.format_map(entry | shown)))
        lines += [f"  {entry[key]}" for key in ("description", "source") if key in entry]
    emit(
        args,
        "\n".join(lines),
        {"datasets": entries, "skipped": skipped},
        (f"Skipped {why}" for why in skipped.values()),
    )
