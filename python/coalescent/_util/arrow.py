"""Passes numbers between NumPy and Arrow by their buffers, since Arrow's own converters import pandas."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coalescent._util.arrays import Floats


def to_arrow(values: NDArray[Any]) -> Any:
    import pyarrow as pa

    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def text_to_arrow(texts: list[str]) -> Any:
    import pyarrow as pa

    parts = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, parts)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(parts), pa.py_buffer(offsets), pa.py_buffer(b"".join(parts)))


def to_numpy(column: Any, out: Floats | None = None) -> Floats:
    """Converts a chunked column of doubles that has no nulls."""
    parts = [
        np.frombuffer(part.buffers()[1], float, len(part), 8 * part.offset)
        for part in column.chunks
        if len(part)
    ]
    return np.concatenate(parts or [np.empty(0)], out=out)
