"""Writes files whole or not at all."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from coalescent.errors import InputError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, *inputs: PathLike | None) -> None:
    """Refuses, before any work is done, a path that cannot be written or that is one of the inputs."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the path of a file to write, not {path!r}")
    target = Path(path)
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"cannot write {target}: it is a folder, or its folder does not exist")
    # The mode is asked too, since the system lets root write to anything.
    if target.is_file() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise InputError(f"{target} is read-only, and will not be replaced; choose another name")
    if target.exists() and any(
        given and os.path.exists(given) and target.samefile(given) for given in inputs
    ):
        raise InputError(f"{target} is an input, and will not be overwritten; choose another name")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Gives a temporary path that takes the place of ``path`` if the block ends well."""
    check_output(path)
    # A device such as /dev/stdout cannot be replaced, and a link is followed rather than replaced.
    if os.path.exists(path) and not os.path.isfile(path):
        yield Path(path)
        return
    target = Path(path).resolve()
    partial = target.with_name(f".{secrets.token_hex(6)}.partial{target.suffix}")
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    try:
        # What replaces a private file is private from its first byte.
        partial.touch(0o666 if mode is None else 0o600)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        if mode is not None:
            partial.chmod(mode)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def read_text(path: PathLike) -> str:
    """A small file of settings, with or without a byte-order mark."""
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(
            f"{path} cannot be read: {getattr(error, 'strerror', 'it is not UTF-8 text')}"
        ) from None


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")


def as_text_cell(text: str) -> str:
    """Keeps a spreadsheet from taking the user's text for a formula. A reader of ours removes the mark."""
    return f"'{text}" if text.lstrip()[:1] in tuple("=+-@'") else text
