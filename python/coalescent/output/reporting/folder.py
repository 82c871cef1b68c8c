"""A report's figures and tables as files of their own."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from coalescent._util.files import PathLike, check_output, replacing, write_text
from coalescent.errors import InputError
from coalescent.io.outputs import protect_data
from coalescent.output.reporting.methods import cited_in, paragraph
from coalescent.output.reporting.section import Section
from coalescent.output.spreadsheets import csv_of

# It lists what a report wrote, so that the next one can tell those files from the user's.
INDEX, INDEX_VERSION = "contents.json", 1


def contents(sections: Sequence[Section], ending: str) -> Iterator[tuple[str, str, bytes]]:
    """The name, caption and content of each file. They are numbered as on the page."""

    def name(kind: str, number: int, section: Section, own: str) -> str:
        words = dict.fromkeys([section.name, re.sub(r"[^A-Za-z0-9]+", "_", own)[:40]])
        return f"{kind}_{number:02}_{'_'.join(words)}"

    figures = ((section, figure) for section in sections for figure in section.figures)
    for number, (section, figure) in enumerate(figures, 1):
        yield (
            f"{name('figure', number, section, figure.name)}.{ending}",
            figure.picture.caption,
            figure.content(ending),
        )
    tables = ((section, table) for section in sections for table in section.tables)
    for number, (section, table) in enumerate(tables, 1):
        yield (
            f"{name('table', number, section, table.name)}.csv",
            table.caption,
            _encoded(csv_of(table.records)),
        )
    methods = paragraph(sections)
    yield (
        "methods.txt",
        "The methods and their references.",
        _encoded("\n\n".join([methods, *cited_in(methods)]) + "\n"),
    )


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def check_folder(folder: PathLike, *, force: bool) -> set[str]:
    """Refuses a folder that is not a report's. Returns the files that an earlier report wrote there."""
    home = Path(folder)
    if not home.parent.is_dir() or (home.exists() and not home.is_dir()):
        raise InputError(f"cannot make the folder {home}: it is a file, or its own folder does not exist")
    try:
        return set(json.loads((home / INDEX).read_bytes())["report_files"]) & {
            path.name for path in home.iterdir()
        }
    except (OSError, ValueError, KeyError, TypeError):
        if force or not home.exists() or not any(home.iterdir()):
            return set()
    raise InputError(
        f"the folder {home} holds files that no report wrote; choose another name, or give --force (in "
        "Python, force=True)"
    )


def write_folder(sections: Sequence[Section], folder: PathLike, ending: str, *, force: bool) -> None:
    """An earlier report's files are removed, so that none can be taken for this one's."""
    home, earlier, files = Path(folder), check_folder(folder, force=force), list(contents(sections, ending))
    home.mkdir(exist_ok=True)
    captions = {name: caption for name, caption, _ in files}
    for name in captions.keys() - earlier:
        check_output(home / name)
        protect_data(home / name, force=force)

    def write_index(listed: dict[str, str]) -> None:
        write_text(
            home / INDEX,
            json.dumps({"version": INDEX_VERSION, "report_files": listed}, indent=1, ensure_ascii=False),
        )

    # A run that is interrupted from here on leaves every file listed.
    write_index(dict.fromkeys(earlier, "") | captions)
    for name, _, content in files:
        with replacing(home / name) as partial:
            partial.write_bytes(content)
    for name in earlier - captions.keys():
        (home / name).unlink()
    write_index(captions)
