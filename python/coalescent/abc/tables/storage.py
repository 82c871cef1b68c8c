"""A table on disk: a folder with a JSON manifest and Parquet shards, each written whole or not at all."""

import hashlib
import json
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from coalescent._util.arrow import text_to_arrow, to_arrow, to_numpy
from coalescent._util.files import PathLike, read_text, replacing, write_text
from coalescent._util.wording import counted, listed
from coalescent.abc.tables.blocks import Block, Shard
from coalescent.errors import InputError

FORMAT, VERSION = "coalescent-abc-table", 1
# pandas and R's arrow pass over names that start with an underscore or a dot.
MANIFEST = "_table.json"
# A table up to this size is read once and then kept in memory.
KEPT_BYTES = 2**27


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a path, not a {type(path).__name__}")
    return Path(path)


def parameter_names(manifest: dict[str, Any]) -> list[list[str]]:
    return [[*model["support"]["bounds"], *model["support"]["derived"]] for model in manifest["models"]]


def _fingerprint(manifest: dict[str, Any]) -> str:
    # Jobs on different machines may disagree in the last bit of the first rows, and are still one run.
    content = {key: value for key, value in manifest.items() if key not in ("first_rows", "fingerprint")}
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _checksum(shard: Shard) -> int:
    total = 0
    for block in shard:
        total = zlib.crc32(f"{block.model} {block.first}".encode(), total)
        for values in (block.parameters, block.statistics):
            total = zlib.crc32(np.ascontiguousarray(values.T, "<f8").ravel().data, total)
    return total


class Folder:
    """Reads and writes the shards of a table. Iterating it gives them in turn, and checks each."""

    def __init__(self, path: PathLike) -> None:
        self.path = as_path(path).absolute()
        file = self.path / MANIFEST
        if not file.is_file():
            raise InputError(f"{path} is not a table, since it has no {MANIFEST}; simulate one first")
        text = read_text(file)
        try:
            self.manifest: dict[str, Any] = json.loads(text)
            known = (self.manifest["format"], self.manifest["version"]) == (FORMAT, VERSION)
            intact = not known or self.manifest["fingerprint"] == _fingerprint(self.manifest)
        except (ValueError, KeyError, TypeError):
            intact = False
        if not intact:
            raise InputError(f"{file} is damaged or has been edited")
        if not known:
            raise InputError(f"{file} is not version {VERSION} of {FORMAT}; a newer release may read it")
        width = len(self.manifest["statistics"]) + max(map(len, parameter_names(self.manifest)))
        self._is_small = 8 * width * self.manifest["rows"] <= KEPT_BYTES
        self._kept: dict[int, Shard] = {}

    @staticmethod
    def create(path: PathLike, manifest: dict[str, Any]) -> "Folder":
        """Starts a table, unless the folder has one. Other jobs may be doing the same."""
        folder = as_path(path)
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{path} is a file, and a table is a folder; choose another name")
        folder.mkdir(parents=True, exist_ok=True)
        occupied = any(not file.name.startswith(".") for file in folder.iterdir())
        if not (folder / MANIFEST).exists():
            if occupied:
                raise InputError(f"{path} holds other files; give the table a new or empty folder")
            content = {"format": FORMAT, "version": VERSION, **manifest}
            content["fingerprint"] = _fingerprint(content)
            write_text(folder / MANIFEST, json.dumps(content, indent=1, allow_nan=False) + "\n")
        return Folder(path)

    def file(self, number: int) -> Path:
        return self.path / f"part-{number:06d}.parquet"

    def missing(self) -> list[int]:
        """Lists the shards still to be made. A stray one is an error, since other programs would merge it."""
        present = {file.name for file in self.path.glob("*.parquet") if not file.name.startswith(".")}
        expected = {self.file(number).name: number for number in range(self.manifest["shards"])}
        if stray := sorted(present.difference(expected)):
            raise InputError(
                f"{self.path} holds shards that are not its own: {listed(stray)}; move them away"
            )
        return [number for name, number in expected.items() if name not in present]

    def require_complete(self) -> None:
        if missing := [self.file(number).name for number in self.missing()]:
            raise InputError(
                f"{self.path} lacks {counted(len(missing), 'shard')} ({listed(missing, 3)}); "
                "run the simulation again to finish it"
            )

    def write(self, number: int, shard: Shard) -> None:
        import pyarrow as pa
        from pyarrow import parquet

        sizes = [len(block.statistics) for block in shard]
        names = parameter_names(self.manifest)
        values = [dict(zip(names[block.model], block.parameters.T, strict=True)) for block in shard]
        codes = to_arrow(np.repeat([block.model for block in shard], sizes).astype(np.int32))
        labels = text_to_arrow([model["name"] for model in self.manifest["models"]])
        numbers = [np.arange(block.first, block.first + len(block.statistics)) for block in shard]
        columns = {
            "model": pa.DictionaryArray.from_arrays(codes, labels),
            "row": to_arrow(np.concatenate(numbers)),
        }
        for name in dict.fromkeys(name for own in names for name in own):
            parts = [own.get(name, np.full(size, np.nan)) for own, size in zip(values, sizes, strict=True)]
            columns[name] = to_arrow(np.concatenate(parts))
        for place, name in enumerate(self.manifest["statistics"]):
            columns[name] = to_arrow(np.concatenate([block.statistics[:, place] for block in shard]))
        label = {
            "format": FORMAT,
            "version": VERSION,
            "table": self.manifest["fingerprint"],
            "shard": number,
            "blocks": [[block.model, block.first, len(block.statistics)] for block in shard],
            "crc32": _checksum(shard),
        }
        content = pa.Table.from_arrays(
            list(columns.values()), list(columns), metadata={"coalescent": json.dumps(label)}
        )
        with replacing(self.file(number)) as partial:
            parquet.write_table(
                content, partial, use_dictionary=["model"], write_statistics=False, write_page_checksum=True
            )

        self._keep(number, shard)

    def _keep(self, number: int, shard: Shard) -> Shard:
        if self._is_small:
            self._kept[number] = shard
        return shard

    def read(self, number: int) -> Shard:
        return self._kept.get(number) or self._keep(number, self._read(number))

    def _read(self, number: int) -> Shard:
        import pyarrow as pa
        from pyarrow import parquet

        names, shard, start = parameter_names(self.manifest), [], 0
        problem = "is damaged"
        try:
            with parquet.ParquetFile(self.file(number), page_checksum_verification=True) as file:
                label = json.loads((file.schema_arrow.metadata or {}).get(b"coalescent", "{}"))
                if (label.get("table"), label.get("shard")) != (self.manifest["fingerprint"], number):
                    problem = "belongs to another table, or to another place in this one"
                    raise ValueError
                content = file.read()
            for model, first, size in label["blocks"]:
                rows = content.slice(start, size)
                parameters, statistics = (
                    np.array([to_numpy(rows[name]) for name in wanted]).reshape(len(wanted), size).T
                    for wanted in (names[model], self.manifest["statistics"])
                )
                shard.append(Block(model, first, parameters, statistics))
                start += size
            if label["crc32"] == _checksum(shard):
                return shard
        except (PermissionError, MemoryError):
            raise
        except (pa.ArrowException, OSError, ValueError, LookupError, TypeError):
            pass
        raise InputError(f"{self.file(number)} {problem}; remove it and run the simulation again")

    def __len__(self) -> int:
        return int(self.manifest["shards"])

    def __iter__(self) -> Iterator[Shard]:
        return map(self.read, range(len(self)))
