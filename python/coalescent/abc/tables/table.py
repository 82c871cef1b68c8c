"""The reference table. Everything reads it a block at a time, so it need not fit in memory."""

import gzip
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coalescent._util.arrays import Floats, Integers, freeze
from coalescent._util.files import PathLike, replacing
from coalescent._util.wording import listed
from coalescent.abc.models.observed import Observed, observe, read_samples
from coalescent.abc.models.prior import Support
from coalescent.abc.models.simulators import Function, MsLoci
from coalescent.abc.tables.blocks import Block, Shard
from coalescent.abc.tables.storage import Folder, as_path
from coalescent.errors import InputError
from coalescent.io.outputs import protect_data
from coalescent.simulation.replicates import checked_kinds

# The rows of each model from which scales and first guesses at the tolerance are taken.
PILOT = 16384


class Table:
    """Holds simulated parameters and statistics. ``table["T"]`` is a column, model after model.

    Attributes
    ----------
    models, counts
        The names of the models, and the rows of each.
    parameters, statistics
        The names of the columns.
    manifest
        The models, priors and seed, as they are saved.
    """

    def __init__(
        self,
        manifest: dict[str, Any],
        shards: list[Shard] | Folder,
        simulators: Mapping[str, MsLoci | Function] | None = None,
    ) -> None:
        self.manifest, self._shards = manifest, shards
        records = manifest["models"]
        self.models: list[str] = [model["name"] for model in records]
        self.counts: dict[str, int] = {model["name"]: model["rows"] for model in records}
        self.statistics: list[str] = manifest["statistics"]
        self.random_seed: int | None = manifest["seed"]
        self._supports = [Support(**model["support"]) for model in records]
        self.parameters = list(dict.fromkeys(name for support in self._supports for name in support.names))
        self._simulators = simulators or {
            model["name"]: MsLoci(**model["loci"]) for model in records if "loci" in model
        }
        self._pilots: dict[int, Block] = {}

    @staticmethod
    def from_arrays(
        parameters: Mapping[str, ArrayLike],
        statistics: Mapping[str, ArrayLike],
        *,
        model: ArrayLike | None = None,
        bounds: Mapping[str, tuple[float, float]] | None = None,
    ) -> "Table":
        """Makes a table of simulations from elsewhere.

        ``model`` labels each row, and a parameter that a model lacks is NaN there.
        ``bounds`` gives the support of a prior, by default the range of its draws.
        """
        bounds = {} if bounds is None else bounds
        if not all(hasattr(each, "keys") for each in (parameters, statistics, bounds)):
            raise InputError("parameters, statistics and bounds are dictionaries by the names of columns")
        check_names(list(parameters), list(statistics))
        try:
            values = np.array(
                [*(parameters[name] for name in parameters), *(statistics[name] for name in statistics)],
                float,
            ).T
            labels = np.full(len(values), "model") if model is None else np.asarray(model).astype(str)
            if values.ndim != 2 or labels.shape != values.shape[:1] or not len(values):
                raise ValueError
            limits = {name: (float(low), float(high)) for name, (low, high) in bounds.items()}
        except (TypeError, ValueError):
            raise InputError(
                "columns must be lists of numbers, all of one length, and bounds pairs"
            ) from None
        records, blocks = [], []
        for place, label in enumerate(np.unique(labels).tolist()):
            rows = values[labels == label]
            own = {name: x for name, x in zip(parameters, rows.T, strict=False) if not np.isnan(x).all()}
            ends: dict[str, Sequence[float | None]] = {}
            for name, x in own.items():
                low, high = limits.get(name, (x.min(), x.max()))
                if not (low <= x.min() and x.max() <= high and np.isfinite(x).all()):
                    raise InputError(f"{name} has missing values, or values outside its bounds")
                ends[name] = [float(end) if np.isfinite(end) else None for end in (low, high)]
            support = Support(ends, [name for name, x in own.items() if (x == np.rint(x)).all()])
            records.append({"name": label, "rows": len(rows), "support": asdict(support)})
            draws = np.column_stack([np.empty((len(rows), 0)), *own.values()])
            blocks.append(Block(place, 0, draws, rows[:, len(parameters) :]))
        manifest: dict[str, Any] = {
            "seed": None,
            "rows": len(values),
            "models": records,
            "statistics": list(statistics),
            "groups": {},
            "shards": 1,
        }
        return Table(manifest, [blocks])

    def __len__(self) -> int:
        return sum(self.counts.values())

    def __repr__(self) -> str:
        names = "; ".join(map(listed, (self.models, self.parameters, self.statistics)))
        return f"<Table of {len(self):,} rows: {names}>"

    def __getitem__(self, name: str) -> NDArray[Any]:
        if not isinstance(name, str) or name not in ("model", *self.parameters, *self.statistics):
            raise InputError(
                f"the table has no column {name!r}; it has {listed([*self.parameters, *self.statistics], 30)}"
            )
        if name == "model":
            return np.repeat(self.models, list(self.counts.values()))
        column, starts = np.empty(len(self)), np.cumsum([0, *self.counts.values()])
        for block in self.blocks():
            column[starts[block.model] + block.first :][: len(block.statistics)] = self._column(block, name)
        return column

    def _column(self, block: Block, name: str) -> Floats:
        if name == "model":
            return np.full(len(block.statistics), float(block.model))
        if name in self.statistics:
            return block.statistics[:, self.statistics.index(name)]
        return (
            self._supports[block.model]
            .named(block.parameters)
            .get(name, np.full(len(block.statistics), np.nan))
        )

    def blocks(self, model: int | None = None) -> Iterator[Block]:
        for shard in self._shards:
            for block in shard:
                freeze(*block)
                if model in (None, block.model):
                    yield block

    def pilot(self, model: int) -> Block:
        """Returns a fair sample of the model's rows. Rows from elsewhere may be sorted, so they all count."""
        if model not in self._pilots:
            size = self.counts[self.models[model]]
            first = np.arange(size if self.random_seed is None else min(size, PILOT))
            self._pilots[model] = Block(model, 0, *self.take({model: first})[model])
        return self._pilots[model]

    def take(self, wanted: Mapping[int, Integers]) -> dict[int, tuple[Floats, Floats]]:
        """Returns each model's parameters and statistics in those rows, whose numbers must be in order."""
        parts: dict[int, list[tuple[Floats, Floats]]] = {model: [] for model in wanted}
        left = set(wanted)
        for block in self.blocks():
            if block.model in wanted:
                rows = wanted[block.model] - block.first
                rows = rows[(rows >= 0) & (rows < len(block.statistics))]
                parts[block.model].append((block.parameters[rows], block.statistics[rows]))
                if block.first + len(block.statistics) > wanted[block.model].max(initial=-1):
                    left.discard(block.model)
            if not left:
                break
        return {
            model: (np.concatenate([each[0] for each in own]), np.concatenate([each[1] for each in own]))
            for model, own in parts.items()
        }

    def model_number(self, model: str | None) -> int:
        if model is None and len(self.models) == 1:
            return 0
        if not isinstance(model, str) or model not in self.models:
            given = "" if model is None else f"; not {model!r}"
            raise InputError(f"name one of the table's models: {listed(self.models)}{given}")
        return self.models.index(model)

    def select(self, statistics: str | Sequence[str]) -> list[str]:
        """Returns the columns meant by names of columns, or of kinds such as ``pi_within``."""
        chosen: list[str] = []
        for name in checked_kinds(statistics):
            if name not in self.statistics and name not in self.manifest["groups"]:
                raise InputError(f"the table has no statistic {name!r}; it has {listed(self.statistics, 30)}")
            chosen += [name] if name in self.statistics else self.manifest["groups"][name]
        if not chosen:
            raise InputError("choose at least one statistic")
        return list(dict.fromkeys(chosen))

    def summarise(
        self,
        data: Any,
        *,
        populations: Sequence[str] | None = None,
        split: bool | None = None,
        **options: Any,
    ) -> Observed:
        """Returns the table's statistics for a file or `Sample`; or for a list or pattern, one to a locus.

        Those that need ancestral states are left out if the root is unknown. ``populations`` lists the labels
        to use, in the order of the sampled demes. ``split`` is as in `coalescent.summarise`, but by default
        no site is split for a model that recombines. Other options, such as ``population_map`` and ``root``,
        go to `coalescent.read`.
        """
        models = [each for each in self._simulators.values() if isinstance(each, MsLoci)]
        if not models:
            raise InputError("this table's statistics are your own; give the observed ones as a dictionary")
        return observe(models, read_samples(data, options), populations, split)

    def save(self, path: PathLike) -> None:
        """Writes the table to a new folder, which `load`, pandas and R's arrow read."""
        folder = Folder.create(path, self.manifest)
        if len(missing := folder.missing()) < len(folder) or any(
            folder.manifest.get(key) != self.manifest[key]
            for key in ("seed", "rows", "statistics", "models", "shards")
        ):
            raise InputError(f"{path} already holds a table; choose another folder")
        for number, shard in zip(missing, self._shards, strict=True):
            folder.write(number, shard)

    def export(
        self,
        path: PathLike,
        *,
        model: str | None = None,
        statistics: Sequence[str] | None = None,
        force: bool = False,
    ) -> list[str]:
        """Writes a prior file for ``reg``, gzipped if it ends in ``.gz``, and returns its columns' names.

        With several models the first column is the model's number from 0, and only shared parameters follow.
        Only with ``force`` may it replace a file of sequence data.
        """
        protect_data(as_path(path), force=force)
        only = None if model is None and len(self.models) > 1 else self.model_number(model)
        supports = self._supports if only is None else [self._supports[only]]
        names = ["model"] if only is None else []
        names += [name for name in self.parameters if all(name in each.names for each in supports)]
        names += self.select(self.statistics if statistics is None else statistics)
        with (
            replacing(path) as partial,
            gzip.open(partial, "wb", 1) if str(path).endswith(".gz") else partial.open("wb") as file,
        ):
            for block in self.blocks(only):
                rows = np.column_stack([self._column(block, name) for name in names])
                file.write("".join("\t".join(map(repr, row)) + "\n" for row in rows.tolist()).encode())
        return names


def load(path: PathLike) -> Table:
    """Opens a saved table. Rows are checked as they are read, and those of a large table stay on disk."""
    folder = Folder(path)
    folder.require_complete()
    return Table(folder.manifest, folder)


def check_table(table: object) -> None:
    if not isinstance(table, Table):
        raise InputError(
            f"expected a Table, such as simulate() or load() returns, not a {type(table).__name__}"
        )


def check_names(parameters: Sequence[str], statistics: Sequence[str]) -> None:
    if not statistics:
        raise InputError("a table needs at least one statistic")
    taken = [name for name in parameters if name in statistics]
    if taken := taken + [name for name in (*parameters, *statistics) if name in ("model", "row", "weight")]:
        raise InputError(f"{listed(taken)} already names a column of the table; choose another name")
