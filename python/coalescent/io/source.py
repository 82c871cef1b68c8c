"""Gets the bytes and the text of a file, a stream or standard input, gzipped or not, within a limit."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import BinaryIO

from coalescent._util.progress import progress_bar
from coalescent.errors import InputError

MAX_BYTES = 600_000_000
_PIECE = 2**20
# bgzip marks each block so, and ends the file with an empty one.
_BGZF_START = b"\x1f\x8b\x08\x04"
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")

Source = str | os.PathLike[str] | BinaryIO


def label_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    if hasattr(source, "read") and not isinstance(source, io.TextIOBase):
        return str(getattr(source, "name", "the input"))
    raise InputError(f"read() takes a path or a file opened in binary mode, not {type(source).__name__}")


class Opened:
    """A source of which only the start has been read. The rest can be read once, whole or in pieces."""

    def __init__(self, raw: Iterator[bytes], size: int) -> None:
        self._size, first = size, b""
        for piece in raw:
            if len(first := first + piece) >= _PIECE // 16:
                break
        self.is_gzipped = first.startswith(b"\x1f\x8b")
        self._raw, self._first = chain([first], raw), first

    @property
    def head(self) -> bytes:
        """Enough of the content to tell its format."""
        if not self.is_gzipped:
            return self._first
        head, rest = b"", self._first
        # The members of a gzip file follow one another, and the last one here may be cut off.
        while rest.startswith(b"\x1f\x8b") and len(head) < _PIECE:
            member = zlib.decompressobj(wbits=31)
            head, rest = head + member.decompress(rest, _PIECE), member.unused_data
        return head

    def pieces(self) -> Iterator[bytes]:
        """The content, of any size."""
        return _unpacked(self._raw) if self.is_gzipped else self._raw

    def content(self) -> bytes:
        check_size(self._size)
        raw = list(_limited(self._raw))
        if not self.is_gzipped:
            return b"".join(raw)
        # A first pass keeps nothing, so a small file that unpacks to gigabytes takes no memory.
        sum(1 for _ in _limited(_unpacked(iter(raw))))
        return b"".join(_unpacked(iter(raw)))


@contextmanager
def opened(source: Source) -> Iterator[Opened]:
    label_of(source)
    try:
        with ExitStack() as stack:
            size = 0
            if source == "-":
                if sys.stdin is None:
                    raise InputError("it is closed")
                source = sys.stdin.buffer
            if isinstance(source, str | os.PathLike):
                size, source = os.stat(source).st_size, stack.enter_context(open(source, "rb"))
            progress = stack.enter_context(progress_bar("Reading"))

            def raw(file: BinaryIO) -> Iterator[bytes]:
                while piece := file.read(_PIECE):
                    if progress and size:
                        progress(file.tell() / size)
                    yield piece

            yield Opened(raw(source), size)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"the gzip file is damaged or cut off: {error}") from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}") from None


def content_of(source: Source) -> bytes:
    with opened(source) as file:
        return file.content()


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


class _Joined:
    """Pieces as one file, which remembers how it starts and ends."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._piece = pieces, io.BytesIO()
        self.start = self.end = b""

    def read(self, size: int = -1) -> bytes:
        data = self._piece.read(size)
        while len(data) < size and (piece := next(self._pieces, b"")):
            self._piece = io.BytesIO(piece)
            self.start, self.end = self.start or piece[:14], (self.end + piece[-28:])[-28:]
            data += self._piece.read(size - len(data))
        return data

    def seek(self, offset: int) -> int:
        raise io.UnsupportedOperation


def _unpacked(raw: Iterator[bytes]) -> Iterator[bytes]:
    packed = _Joined(raw)
    with gzip.GzipFile(fileobj=packed, mode="rb") as file:
        while piece := file.read(_PIECE):
            yield piece
    # Each block is a whole gzip file, so nothing else shows that later ones are lost.
    if packed.start.startswith(_BGZF_START) and packed.start.endswith(b"BC") and packed.end != _BGZF_END:
        raise InputError("the file is cut off: it has no BGZF end-of-file marker")


def _limited(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """A pipe does not tell its size, and may never end."""
    size = 0
    for piece in pieces:
        size += len(piece)
        check_size(size)
        yield piece


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"the data are larger than {MAX_BYTES // 10**6} MB, which is the limit")
