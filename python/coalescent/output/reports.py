"""`report`: one self-contained page about some results. The package `reporting` has its parts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from coalescent._util.files import PathLike, check_output, write_text
from coalescent.errors import InputError
from coalescent.io.outputs import protect_data
from coalescent.output.comparison import compared
from coalescent.output.figures import picture_format
from coalescent.output.reporting.data import data_section, title_of
from coalescent.output.reporting.folder import check_folder, write_folder
from coalescent.output.reporting.page import Page
from coalescent.output.reporting.report import Report
from coalescent.output.reporting.section import Section, sections_of
from coalescent.results.display import Displayed
from coalescent.samples.sample import Sample


def report(
    result: Displayed | Mapping[str, Displayed],
    path: PathLike,
    *,
    sample: Sample | None = None,
    command: str | None = None,
    files: PathLike | None = None,
    figure_format: str = "svg",
    force: bool = False,
) -> None:
    """Writes a page with what `analyse` returned, or with any other result, or with several by title.

    Parameters
    ----------
    sample, command
        The data to summarise, and the command to show as the one that repeats the result.
    files, figure_format
        A folder for the figures, tables and methods as files, and ``"svg"``, ``"pdf"`` or ``"png"``.
    force
        Whether the page may replace a file of sequence data, and the files go among others.
    """
    results = result if isinstance(result, Mapping) else {"": result}
    if not results or not all(isinstance(each, Displayed) for each in results.values()):
        raise InputError(
            "report takes results; for a report on a sample, pass it what analyse(sample) returns"
        )
    ending = picture_format(f"figure.{figure_format}")
    check_output(path)
    protect_data(path, force=force)
    if files is not None:
        check_folder(files, force=force)
    page = page_of(results, [sample] if sample else [], command)
    write_text(path, page.html())
    if files is not None:
        write_folder(page.sections, files, ending, force=force)


def page_of(
    results: Mapping[str, Displayed],
    samples: Sequence[Sample],
    command: str | None,
    notes: Sequence[str] = (),
) -> Page:
    titles = [result.title for result in results.values() if isinstance(result, Report)]
    page = Page(titles[0] if titles else title_of(samples), command)
    for section in sections_about(results, samples, notes):
        page.add(section)
    return page


def sections_about(
    results: Mapping[str, Displayed], samples: Sequence[Sample], notes: Sequence[str] = ()
) -> list[Section]:
    """The data, then the comparison of the results if they allow one, and then each under its title."""
    comparison = compared(results)
    sections = [*sections_of(comparison)] if comparison else []
    for title, result in results.items():
        # The comparison has told how each was made.
        sections += [
            replace(each, subject=title, methods=() if comparison else each.methods)
            for each in sections_of(result)
        ]
    sections[0] = replace(sections[0], notes=[*sections[0].notes, *notes])
    return [data_section(samples), *sections] if samples and sections[0].name != "data" else sections
