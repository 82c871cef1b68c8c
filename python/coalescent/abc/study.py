"""A whole analysis described in a TOML file."""

import glob
import re
import tomllib
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from coalescent._util.checks import whole_number
from coalescent._util.files import PathLike, read_text
from coalescent._util.wording import listed
from coalescent.abc.models.model import Model
from coalescent.abc.models.observed import chosen_sizes, expand, read_samples
from coalescent.abc.tables.runs import Plan, check_same, simulate
from coalescent.abc.tables.storage import Folder, as_path
from coalescent.abc.tables.table import Table, load
from coalescent.errors import InputError
from coalescent.io.options import ReadOptions
from coalescent.models.expressions import BLANK
from coalescent.samples.dating import DATE_WORDS
from coalescent.samples.sample import Sample

VERSION = 1
BUNDLED = Path(__file__).with_name("studies")
Number = int | float
# In a line's blanks, these stand for each locus's sample sizes and length, unless they are parameters.
FROM_DATA = re.compile(r"\b(n[0-9]*|relative_length)\b")
# The options of reading that may name a file.
FILE_OPTIONS = ("population_map", "ancestor", "bed", "counts", "dates")


class TopLevel(msgspec.Struct):
    simulations: Number
    seed: int
    models: dict[str, dict[str, Any]]
    version: int = VERSION
    statistics: list[str] | None = None
    table: str | None = None
    shard_size: Number | None = None
    observed: dict[str, Any] = {}
    fit: dict[str, Any] = {}
    validate: dict[str, Any] = {}


class ModelSection(msgspec.Struct):
    ms: str | list[str] | None = None
    demes: str | None = None
    priors: dict[str, str | Number] = {}
    derived: dict[str, str | Number] = {}
    constraints: list[str] = []
    loci: int = 1
    samples: dict[str, int] | None = None
    sampling_times: dict[str, Any] | list[str | Number] | None = None
    mutation_rate: str | Number | None = None
    recombination_rate: str | Number = 0


class ObservedSection(msgspec.Struct):
    """Its other keys are the options of `coalescent.read`, which checks them itself."""

    data: str | list[str] | None = None
    statistics: dict[str, float] | None = None
    populations: list[str] | None = None
    split: bool | None = None


class FitSection(msgspec.Struct):
    statistics: list[str] | None = None
    tolerance: Number | None = None
    accept: Number | None = None
    method: str | None = None
    transform: str | dict[str, str] | None = None
    correct_variance: bool | None = None
    level: float | None = None
    choice: str | None = None


class ValidateSection(msgspec.Struct):
    replicates: Number | None = None
    seed: int | None = None


def _checked(
    section: dict[str, Any], schema: type[msgspec.Struct], where: str, *other_keys: str
) -> dict[str, Any]:
    keys = [*schema.__struct_fields__, *other_keys]
    if unknown := [key for key in section if key not in keys]:
        raise InputError(f"{where} has no key {unknown[0]!r}; its keys are {listed(keys, 40)}")
    for field in msgspec.structs.fields(schema):
        try:
            if field.name in section:
                msgspec.convert(section[field.name], field.type)
            elif field.required:
                raise InputError(f"it needs {field.name}")
        except msgspec.ValidationError:
            hint = (
                "; it must be a list of text in quotes" if field.type in (list[str], list[str] | None) else ""
            )
            raise InputError(f"in {where}, {field.name} cannot be {section[field.name]!r}{hint}") from None
    return dict(section)


def bundled() -> list[str]:
    return sorted(file.stem for file in BUNDLED.glob("*.toml"))


class Study:
    """Holds the models, data and options of a study file, or of the bundled study with that name.

    Paths in the file are relative to it. ``path`` is the table's folder, by default ``NAME-table`` beside the
    file.
    """

    def __init__(self, source: PathLike, path: PathLike | None = None) -> None:
        is_bundled = not as_path(source).is_file() and str(source) in bundled()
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
            _checked(top, TopLevel, "the top level")
            self.simulations = whole_number("simulations", top["simulations"], 1)
            self.seed = whole_number("the seed", top["seed"], 0)
            self.statistics, self.shard_size = top.get("statistics"), top.get("shard_size")
            reading = sorted(ReadOptions.__optional_keys__)
            self.data = _checked(top.get("observed", {}), ObservedSection, "[observed]", *reading)
            self.fit_options = _checked(top.get("fit", {}), FitSection, "[fit]")
            self.validation = _checked(top.get("validate", {}), ValidateSection, "[validate]")
            self.models = {name: self._model(name, section) for name, section in top["models"].items()}
        except (tomllib.TOMLDecodeError, RecursionError, InputError) as error:
            raise InputError(f"{source}: {error}") from None
        self._demes_files = [
            self.file.parent / each["demes"] for each in top["models"].values() if "demes" in each
        ]
        home = Path() if is_bundled else self.file.parent
        self.path = home / top.get("table", f"{self.file.stem}-table") if path is None else as_path(path)

    def _model(self, name: str, section: dict[str, Any]) -> Model:
        options = _checked(section, ModelSection, f"[models.{name}]")
        if ("ms" in options) == ("demes" in options):
            raise InputError(f"[models.{name}] needs either ms or demes")
        try:
            if "demes" in options:
                return Model(self.file.parent / options.pop("demes"), **options)
            parameters = {*options.get("priors", {}), *options.get("derived", {})}
            line = options.pop("ms")
            if isinstance(line, str) and set(FROM_DATA.findall(" ".join(BLANK.findall(line)))) - parameters:
                if "loci" in options:
                    raise InputError(
                        "a line that takes its sizes from the data has their loci; leave out loci"
                    )
                line = [_filled(line, design, parameters) for design in self._designs]
            return Model(line, **options)
        except InputError as error:
            raise InputError(f"model {name}: {error}") from None

    @cached_property
    def _designs(self) -> list[dict[str, float]]:
        """Gives, for each locus, the value of each name that a line may take from the data."""
        if "data" not in self.data:
            raise InputError(
                "n, n1 and relative_length have no prior, and [observed] has no data to give them"
            )
        lengths = np.ones(len(self.samples))
        if all(sample.patterns.length for sample in self.samples):
            covered = [each.patterns.pairwise_coverage for each in self.samples]
            lengths = np.array([(each.sites or 0) / each.share for each in covered])
        designs, labels = [], self.data.get("populations")
        for sample, length in zip(self.samples, (lengths / lengths.mean()).round(6).tolist(), strict=True):
            sizes = list(chosen_sizes(sample, labels).values())
            by_deme = {f"n{deme}": size for deme, size in enumerate(sizes, 1)} if labels else {}
            designs.append({"n": sum(sizes) or sample.n, "relative_length": length, **by_deme})
        return designs

    def _data_files(self) -> list[Path]:
        data, home = self.data.get("data", []), self.file.parent
        files: list[Path] = []
        for name in [data] if isinstance(data, str) else data:
            is_pattern = glob.escape(name) != name and not (home / name).exists()
            files += expand(Path(glob.escape(str(home))) / name) if is_pattern else [home / name]
        return [Path(file) for file in files]

    def _option_files(self) -> dict[str, Path]:
        named = {key: value for key in FILE_OPTIONS if isinstance(value := self.data.get(key), str)}
        if named.get("dates") in DATE_WORDS:
            del named["dates"]
        return {key: self.file.parent / name for key, name in named.items()}

    @property
    def inputs(self) -> list[Path]:
        """Lists the files that the study names."""
        return [*self._data_files(), *self._option_files().values(), *self._demes_files]

    @cached_property
    def samples(self) -> list[Sample]:
        """Gives the observed sample of each locus."""
        options = {key: value for key, value in self.data.items() if key in ReadOptions.__optional_keys__}
        return read_samples(self._data_files(), options | self._option_files())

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
        """Opens the saved table, if it is complete and is this study's."""
        check_same(
            Folder(self.path), Plan.of(self.models, self.statistics, self.seed).manifest(self.simulations)
        )
        return load(self.path)

    def observed(self) -> dict[str, float]:
        """Returns the data's statistics. They need no table, so that a mistake shows before a long run."""
        if self.data.keys() == {"statistics"}:
            return dict(self.data["statistics"])
        if "data" not in self.data or "statistics" in self.data:
            raise InputError(
                f"{self.file}: [observed] needs either data, with its options, or statistics alone"
            )
        design = simulate(self.models, len(self.models), statistics=self.statistics, random_seed=self.seed)
        return design.summarise(
            self.samples, populations=self.data.get("populations"), split=self.data.get("split")
        )


def _filled(line: str, design: dict[str, float], parameters: set[str]) -> str:
    """Returns the line of one locus."""

    def value(name: re.Match[str]) -> str:
        if name[0] in parameters:
            return name[0]
        if name[0] not in design:
            raise InputError(f"{name[0]} needs that many populations, in the model's order, under [observed]")
        return str(design[name[0]])

    return BLANK.sub(lambda blank: FROM_DATA.sub(value, blank[0]), line)
