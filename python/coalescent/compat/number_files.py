"""The files of ABCreg: rows of numbers without a header, plain or gzipped."""

import codecs
import gzip
import os
import warnings
import zlib
from typing import Any

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.arrow import to_numpy
from coalescent._util.wording import quoted
from coalescent.errors import InputError

# Bytes parsed at a time, so that Arrow reuses its memory rather than holding a second copy of the table.
PIECE = 2**22


def read_numbers(
    path: str, width: int, meaning: str, most: int | None = None, free_form: bool = False
) -> Floats:
    """Reads at most ``most`` rows.

    Lines must be rows, so that columns cannot slide, unless there is one number on each. A ``free_form`` file
    may also have all its rows on one line.
    """
    try:
        content = _content(path)
        values = _delimited(content) if most is None else None
        if values is None:
            values = _any_layout(bytes(content), most, width)
    except (OSError, EOFError, zlib.error, UnicodeDecodeError) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not values.size:
        raise InputError(f"{path} has no numbers")
    if values.shape[1] != width:
        if values.size % width or not (values.shape[1] == 1 or (free_form and len(values) == 1)):
            raise InputError(
                f"{path} has {values.shape[1]} numbers on a line, where {meaning} calls for {width}"
            )
        values = values.reshape(-1, width)
    if not np.isfinite(values).all():
        raise InputError(f"{path}: row {np.argmin(np.isfinite(values).all(axis=1)) + 1} has nan or inf")
    return values[:most]


def _content(path: str) -> memoryview:
    import pyarrow as pa

    if os.path.isfile(path):
        content = memoryview(pa.memory_map(path).read_buffer()).cast("B")
    else:
        with open(path, "rb") as pipe:
            content = memoryview(pipe.read())
    if bytes(content[:2]) == b"\x1f\x8b":
        content = memoryview(gzip.decompress(content))
    return content[3:] if bytes(content[:3]) == codecs.BOM_UTF8 else content


def _delimited(content: memoryview) -> Floats | None:
    """Parses quickly, on every core, a file with one tab or one space between numbers."""
    import pyarrow as pa
    from pyarrow import csv

    line = bytes(content[: 2**16]).partition(b"\n")[0].rstrip(b"\r")
    delimiter = "\t" if b"\t" in line else " "
    names = [str(place) for place in range(len(line.split()))]
    # Scripts often end each number with the delimiter, which makes an empty last column.
    types = dict.fromkeys(names, pa.float64()) | (
        {"end": pa.null()} if line.endswith(delimiter.encode()) else {}
    )
    if not names:
        return None
    options = (
        csv.ReadOptions(column_names=list(types), block_size=PIECE // 16),
        csv.ParseOptions(delimiter=delimiter, quote_char=False),
        csv.ConvertOptions(column_types=types, null_values=[""]),
    )
    text = np.frombuffer(content, np.uint8)
    lines = 1 + sum(np.count_nonzero(text[i : i + 2**18] == ord("\n")) for i in range(0, len(text), 2**18))
    values, rows, start = np.empty((len(names), lines)), 0, 0
    while start < len(content):
        stop = start + PIECE
        if (rest := bytes(content[stop : stop + 2**16]).find(b"\n")) < 0 and stop + 2**16 < len(content):
            return None
        stop = len(content) if rest < 0 else stop + rest + 1
        try:
            table = csv.read_csv(pa.py_buffer(content[start:stop]), *options)
        except pa.ArrowInvalid:
            return None
        if rows + table.num_rows > lines or any(table[name].null_count for name in names):
            return None
        for name, column in zip(names, values, strict=True):
            to_numpy(table[name], column[rows : rows + table.num_rows])
        rows, start = rows + table.num_rows, stop
    return values[:, :rows].T


def _any_layout(content: bytes, most: int | None, width: int) -> Floats:
    lines = content.decode().splitlines()
    first = next((line.split() for line in lines if line.strip()), [])
    options: dict[str, Any] = {"max_rows": most and most * (width if len(first) == 1 else 1)}
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.loadtxt(lines, comments=None, ndmin=2, **options)
    except ValueError:
        pass
    for number, line in enumerate(lines, 1):
        if len(words := line.split()) not in (0, len(first)):
            raise InputError(f"line {number} has {len(words)} values, and the first has {len(first)}")
        for word in words:
            try:
                float(word)
            except ValueError:
                advice = "; remove any header" if number == 1 else ""
                raise InputError(f"line {number} has {quoted(word)}, which is not a number{advice}") from None
    raise InputError("it has something other than numbers")
