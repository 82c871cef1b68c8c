"""A whole analysis described in a TOML file."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from coalescent._util.checks import whole_number
from coalescent._util.files import PathLike, read_text
from coalescent._util.wording import listed
from coalescent.abc.models.model import Model
from coalescent.abc.tables.runs import Plan, check_same, simulate
from coalescent.abc.tables.storage import Folder
from coalescent.abc.tables.table import Table, load
from coalescent.errors import InputError

VERSION = 1
BUNDLED = Path(__file__).with_name("studies")
NUMBER = int | float
# The keys of each section and their types, where a list stands for a list of such values.
TOP = {
    "version": int,
    "simulations": NUMBER,
    "seed": int,
    "statistics": [str],
    "table": str,
    "shard_size": NUMBER,
    "models": dict,
    "observed": dict,
    "fit": dict,
    "validate": dict,
}
MODEL = {
    "ms": str | list,
    "demes": str,
    "priors": dict,
    "derived": dict,
    "constraints": [str],
    "loci": int,
    "samples": dict,
    "mutation_rate": NUMBER | str,
    "recombination_rate": NUMBER | str,
}
OBSERVED = {
    "data": str | list,
    "statistics": dict,
    "population_map": str,
    "populations": [str],
    "population": str,
    "root": str,
    "conflicts": str,
    "recombining": bool,
    "split": bool,
    "mask": [int],
    "max_missing": NUMBER,
    "contig": str,
    "region": str,
    "replicate": int,
    "ploidy": int,
    "ancestor": str,
}
FIT = {
    "statistics": [str],
    "tolerance": NUMBER,
    "accept": NUMBER,
    "method": str,
    "transform": str | dict,
    "correct_variance": bool,
    "level": NUMBER,
    "choice": str,
}
VALIDATE = {"replicates": NUMBER, "seed": int}


def bundled() -> list[str]:
    return sorted(file.stem for file in BUNDLED.glob("*.toml"))


class Study:
    """The models, data and options of a study file, or of the bundled study with that name.

    Paths in the file are relative to it. ``path`` is the table's folder, by default ``NAME-table`` beside the
    file.
    """

    def __init__(self, source: PathLike, path: PathLike | None = None) -> None:
        is_bundled = str(source) in bundled() and not Path(source).is_file()
        self.file = BUNDLED / f"{source}.toml" if is_bundled else Path(source)
        if not self.file.exists():
            raise InputError(f"{source}: no such file, nor a bundled study (those are {listed(bundled())})")
        text = read_text(self.file)
        try:
            top = tomllib.loads(text)
            if top.get("version", VERSION) != VERSION:
                raise InputError(
                    f"this release reads version {VERSION} of study files, not {top['version']!r}"
                )
            _checked(top, TOP, "the top level")
            if absent := [key for key in ("simulations", "seed", "models") if key not in top]:
                raise InputError(f"it needs {listed(absent)}")
            self.simulations = whole_number("simulations", top["simulations"], 1)
            self.seed = whole_number("the seed", top["seed"], 0)
            self.statistics, self.shard_size = top.get("statistics"), top.get("shard_size")
            self.data = _checked(top.get("observed", {}), OBSERVED, "[observed]")
            self.fit_options = _checked(top.get("fit", {}), FIT, "[fit]")
            self.validation = _checked(top.get("validate", {}), VALIDATE, "[validate]")
            self.models = {name: self._model(name, section) for name, section in top["models"].items()}
        except (tomllib.TOMLDecodeError, RecursionError, InputError) as error:
            raise InputError(f"{source}: {error}") from None
        named = [self.data.get(key, []) for key in ("data", "population_map", "ancestor")]
        named += [section.get("demes", []) for section in top["models"].values()]
        self.inputs = [
            self.file.parent / str(name)
            for each in named
            for name in ([each] if isinstance(each, str) else each)
        ]
        home = Path() if is_bundled else self.file.parent
        self.path = Path(path or home / top.get("table", f"{self.file.stem}-table"))

    def _model(self, name: str, section: Any) -> Model:
        options = _checked(section, MODEL, f"[models.{name}]")
        if ("ms" in options) == ("demes" in options):
            raise InputError(f"[models.{name}] needs either ms or demes")
        try:
            return Model(
                options.pop("ms") if "ms" in options else self.file.parent / options.pop("demes"), **options
            )
        except InputError as error:
            raise InputError(f"model {name}: {error}") from None

    def simulate(self, **options: Any) -> Table | None:
        """Makes or finishes the table. Options, such as ``executor`` and ``shard``, go to `simulate`."""
        given: dict[str, Any] = {
            "statistics": self.statistics,
            "random_seed": self.seed,
            "path": self.path,
            "shard_size": self.shard_size,
        }
        table: Table | None = simulate(self.models, self.simulations, **(given | options))
        return table

    def table(self) -> Table:
        """The saved table, if it is complete and is this study's."""
        check_same(
            Folder(self.path), Plan.of(self.models, self.statistics, self.seed).manifest(self.simulations)
        )
        return load(self.path)

    def observed(self) -> dict[str, float]:
        """The statistics of the study's data. They need no table, so that a mistake shows before
        a long run.
        """
        options = dict(self.data)
        if ("data" in options) == ("statistics" in options) or ("statistics" in options and len(options) > 1):
            raise InputError(
                f"{self.file}: [observed] needs either data, with its options, or statistics alone"
            )
        if "statistics" in options:
            return dict(options["statistics"])
        data = options.pop("data")
        files = [self.file.parent / str(each) for each in ([data] if isinstance(data, str) else data)]
        options |= {
            key: self.file.parent / options[key] for key in ("population_map", "ancestor") if key in options
        }
        design = simulate(self.models, len(self.models), statistics=self.statistics, random_seed=self.seed)
        return design.summarise(files, **options)


def _checked(section: Any, types: Mapping[str, Any], where: str) -> dict[str, Any]:
    if not isinstance(section, dict):
        raise InputError(f"{where} must be a section of keys and values")
    for key, value in section.items():
        if key not in types:
            raise InputError(f"{where} has no key {key!r}; its keys are {listed(list(types), 20)}")
        if isinstance(kind := types[key], list):
            if not (isinstance(value, list) and all(isinstance(each, kind[0]) for each in value)):
                raise InputError(
                    f"in {where}, {key} must be a list of "
                    f"{'text in quotes' if kind[0] is str else 'whole numbers'}"
                )
        elif not isinstance(value, kind):
            raise InputError(f"in {where}, {key} cannot be {value!r}")
    return dict(section)
