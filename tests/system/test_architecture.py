"""The architecture page names every module, in an order that imports never run against."""

import ast
import re
from pathlib import Path

import coalescent as co

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs" / "architecture.md").read_text("utf-8")


def rows(heading):
    section = PAGE.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return [
        re.findall(r"`(\w+)`", cell) for cell in re.findall(r"^\|[^|]*\| (`[^|]*) \|", section, re.MULTILINE)
    ]


def imports(node):
    """Those that run, unlike the ones made for annotations."""
    if isinstance(node, ast.ImportFrom) and node.module.startswith("coalescent"):
        yield from node.module.split(".")[1:2] or (name.name for name in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


def test_a_module_imports_only_from_its_own_row_and_those_above():
    place = {name: number for number, row in enumerate(rows("The Python package")) for name in row}
    package = Path(co.__file__).parent
    homes = {file: file.relative_to(package).parts[0].removesuffix(".py") for file in package.rglob("*.py")}
    assert {name for name in homes.values() if not name.startswith("_")} == set(place)
    backward = [
        (file.name, name)
        for file, home in homes.items()
        for name in imports(ast.parse(file.read_text("utf-8")))
        if not home.startswith("__") and place.get(name, 0) > place.get(home, 0)
    ]
    assert backward == []


def test_every_module_of_the_core_is_named():
    modules = {path.stem for path in (ROOT / "rust/core/src").iterdir()} - {"lib"}
    assert modules == {name for row in rows("The core") for name in row}


def test_the_citation_has_this_version():
    assert f"\nversion: {co.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
