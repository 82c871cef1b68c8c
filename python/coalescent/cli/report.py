"""``coalescent report``."""

import argparse
import os
import re
import shlex
from pathlib import Path

from coalescent.cli._data import add_data_options, input_files, load_samples, load_tallies, names_genome
from coalescent.cli._options import add_options, keywords, numbers, words
from coalescent.cli._output import OutputFile, add_output_options, check_outputs, emit
from coalescent.errors import flags_in
from coalescent.output.figures import FORMATS
from coalescent.output.reporting import gene_flow
from coalescent.output.reporting.data import title_of
from coalescent.output.reporting.folder import check_folder
from coalescent.output.reporting.plan import STEPS, Source, analyse
from coalescent.output.reporting.report import Report, told
from coalescent.output.reporting.section import Section
from coalescent.output.reports import report
from coalescent.samples.apart import population_sizes
from coalescent.samples.data import sequences_of
from coalescent.samples.loci import Loci

_UNFINISHED = Section(
    "migration", gene_flow.TITLE, "It had not finished when this page was written.", left_out=True
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    parser.add_argument("more", nargs="*", default=[], metavar="DATA", help="further loci")
    parser.add_argument("--rates", type=numbers, metavar="A,B", help="the loci's relative mutation rates")
    parser.add_argument(
        "--by-population", action="store_true", help="analyse each population apart (default: if they differ)"
    )
    parser.add_argument("--skip", type=words, default=[], metavar="A,B", help=f"any of {', '.join(STEPS)}")
    add_options(parser, analyse)
    parser.add_argument(
        "-o",
        "--output",
        dest="report",
        type=OutputFile,
        metavar="FILE",
        help="the page (default: NAME_report.html, here); its figures and tables go in a folder beside it",
    )
    parser.add_argument("--figure-format", choices=FORMATS, default="svg", help="of the files (default: svg)")
    parser.add_argument("--force", action="store_true", help="let an output replace a file of sequence data")
    add_output_options(parser)


def _default_name(data: str) -> str:
    stem = "input" if data == "-" else Path(os.path.abspath(data).removesuffix(".gz")).stem
    return f"{stem}_report.html"


def run(args: argparse.Namespace) -> None:
    args.report = args.report or OutputFile(_default_name(args.data))
    folder = re.sub(r"(?i)\.html?$", "", args.report) + "_files"
    check_outputs(args, input_files(args))
    check_folder(folder, force=args.force)
    data: Source = load_tallies(args) if names_genome(args) else Loci(load_samples(args), args.rates)
    loci = sequences_of(data) if isinstance(data, Loci) else []
    command, shown = shlex.join(["coalescent", *args.argv]), list[Section]()

    def write(found: Report) -> None:
        report(
            found,
            args.report,
            command=command,
            files=folder,
            figure_format=args.figure_format,
            force=args.force,
        )

    def say(text: str) -> None:
        if not args.json:
            emit(args, text, {})

    def show(section: Section) -> None:
        say(told(section, shown))
        shown.append(section)
        # Gene flow comes last and may take many minutes, so the rest is not kept waiting for it.
        is_next = section.name == "tmrca" and not (args.pool or "migration" in args.skip)
        if is_next and len(population_sizes(loci)) > 1 and "--counts" not in section.choices:
            write(Report(title_of(loci), (*shown, _UNFINISHED), args.seed))
            say(f"\n{args.report} has all this now. Gene flow may take minutes; Ctrl-C leaves it out.\n")

    found = analyse(
        data,
        inheritance=args.inheritance,
        pool=bool(args.pool),
        by_population=args.by_population,
        skip=args.skip,
        callback=show,
        **keywords(args, analyse),
    )
    write(found)
    # The page has every note, so the terminal gets only those that ask for something.
    notes = [note for note in found.notes if args.verbose or flags_in(note) or "unreliable" in note]
    fields = found.to_dict() | {"page": args.report, "files": folder} if args.json else {}
    emit(args, f"\nWrote {args.report}, with its figures and tables in {folder}.", fields, notes)
