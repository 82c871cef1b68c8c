"""The architecture page names every folder, in an order that imports never run against."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import coalescent as co

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs" / "architecture.md").read_text("utf-8")
PACKAGE = Path(co.__file__).parent
MODULES = {".".join(file.relative_to(PACKAGE).with_suffix("").parts): file for file in PACKAGE.rglob("*.py")}
# `result.plot()` is the one call that runs against the order.
PLOT = ("results.display", "output.plots.pictures")


def rows(heading):
    section = PAGE.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return [re.findall(r"`(\w+)`", cell) for cell in re.findall(r"^\| (`[^|]*) \|", section, re.MULTILINE)]


def imports(module):
    """The package's modules that this one imports anywhere, if only for an annotation."""
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "coalescent":
            home = node.module.split(".")[1:]
            for name in (".".join(home), *(".".join([*home, each.name]) for each in node.names)):
                if name in MODULES and (module, name) != PLOT:
                    yield name


def test_a_folder_imports_only_from_those_above_it():
    place = {name: number for number, row in enumerate(rows("The Python package")) for name in row}
    modules = [module for module in MODULES if not module.startswith("__")]
    assert {module.split(".")[0] for module in modules} == set(place)
    backward = [
        (module, name)
        for module in modules
        for name in imports(module)
        if place[name.split(".")[0]] > place[module.split(".")[0]]
    ]
    assert backward == []


def test_no_modules_import_each_other():
    order = TopologicalSorter({module: set(imports(module)) for module in MODULES}).static_order()
    assert set(order) == set(MODULES)


def test_few_modules_stand_at_the_top():
    assert len(list(PACKAGE.glob("*.py"))) <= 6


def test_every_public_name_loads_and_is_in_the_manual():
    manual = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [
        name for name in co.__all__ if getattr(co, name) and name[0] != "_" and f"`{name}`" not in manual
    ] == []


def test_every_folder_of_the_core_is_named():
    folders = {path.stem for path in (ROOT / "rust/core/src").iterdir()} - {"lib"}
    assert folders == {name for row in rows("The core") for name in row}


def test_the_citation_has_this_version():
    assert f"\nversion: {co.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
