"""Gets the bytes and the text of a file, a stream or standard input, gzipped or not, within a limit."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from coalescent.errors import InputError

MAX_BYTES = 600_000_000

Source = str | os.PathLike[str] | BinaryIO


def label_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    if hasattr(source, "read") and not isinstance(source, io.TextIOBase):
        return str(getattr(source, "name", "the input"))
    raise InputError(f"read() takes a path or a file opened in binary mode, not {type(source).__name__}")


def content_of(source: Source) -> bytes:
    try:
        if source == "-":
            if sys.stdin is None:
                raise InputError("it is closed")
            source = sys.stdin.buffer
        if isinstance(source, str | os.PathLike):
            _check_size(os.stat(source).st_size)
            with open(source, "rb") as file:
                content = b"".join(_pieces(file))
        else:
            content = b"".join(_pieces(source))
        if not content.startswith(b"\x1f\x8b"):
            return content
        # A first pass keeps nothing, so a small file that unpacks to gigabytes takes no memory.
        sum(1 for _ in _pieces(gzip.GzipFile(fileobj=io.BytesIO(content))))
        return b"".join(_pieces(gzip.GzipFile(fileobj=io.BytesIO(content))))
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"the gzip file is damaged or cut off: {error}") from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}") from None


def text_of(content: bytes) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"line {line} is not UTF-8 text; save the file as UTF-8 (from a spreadsheet, as 'CSV UTF-8'), "
            "or unpack it if it is compressed other than by gzip"
        ) from None
    if "\0" in text:
        raise InputError("the file holds NUL bytes, so it is not UTF-8 text; save it as UTF-8")
    return text


def _pieces(file: BinaryIO | gzip.GzipFile) -> Iterator[bytes]:
    """A pipe does not tell its size, and may never end."""
    size = 0
    while piece := file.read(2**20):
        size += len(piece)
        _check_size(size)
        yield piece


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"the data are larger than {MAX_BYTES // 10**6} MB, which is the limit")
