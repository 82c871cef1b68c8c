"""The parts of an ``ms`` command line that are not the model: counts, seeds and files of flags."""

import hashlib
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from coalescent._util.checks import resolve_seed
from coalescent._util.wording import quoted
from coalescent.errors import InputError

MAX_FLAG_FILE = 50_000_000


class MsCommand(NamedTuple):
    sample_size: int
    replicates: int | None
    flags: list[str]
    seeds: list[int]

    @staticmethod
    def parse(words: Sequence[str]) -> "MsCommand":
        """Reads ``nsam [nreps] flags…``, with or without the program's name first."""
        words = list(words[1:] if words and words[0] == "ms" else words)
        if not words:
            raise InputError("an ms command starts with the sample size, as in '10 100 -t 5'")
        size = _whole("the sample size", words.pop(0))
        replicates = (
            _whole("the number of replicates", words.pop(0)) if words and words[0][:1] != "-" else None
        )
        if "-f" in words:
            place = words.index("-f")
            words[place : place + 2] = _flag_file(words[place + 1 : place + 2])
        # Seeds from the system keep jobs that start together apart.
        seeds = [resolve_seed(None) % 2**21 for _ in range(3)]
        if name := next((word for word in words if word in ("-seeds", "-seed")), None):
            place = words.index(name)
            seeds = [
                _whole("each of the three -seeds", word) for word in [*words[place + 1 :], "", "", ""][:3]
            ]
            del words[place : place + 4]
        return MsCommand(size, replicates, words, seeds)

    def value_of(self, flag: str) -> str | None:
        """Returns the word after the last use of a flag, or None if the command lacks it."""
        values = [value for word, value in pairwise(self.flags) if word == flag]
        return values[-1] if values else None

    @property
    def seed(self) -> int:
        """Unlike ms, this keeps seeds above 65,535 apart, as job numbers and process ids often are."""
        return int.from_bytes(hashlib.sha256(repr(self.seeds).encode()).digest()[:8])


def _whole(name: str, word: str) -> int:
    if not re.fullmatch(r"\+?[0-9]{1,18}|[0-9]{1,3}[eE]\+?[0-9]{1,2}", word) or float(word) > 1e18:
        raise InputError(f"{name} must be a whole number, not {quoted(word)}")
    return int(word if word.lstrip("+").isdigit() else float(word))


def _flag_file(paths: list[str]) -> list[str]:
    if not paths:
        raise InputError("-f needs the name of a file")
    try:
        with open(paths[0], encoding="utf-8-sig") as file:
            text = file.read(MAX_FLAG_FILE + 1)
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"the file of flags cannot be read: {error}") from None
    if len(text) > MAX_FLAG_FILE:
        raise InputError(f"the file of flags is over {MAX_FLAG_FILE // 10**6} MB")
    words = text.split()
    if "tbs" in words:
        raise InputError("tbs cannot stand in a file of flags")
    return words
