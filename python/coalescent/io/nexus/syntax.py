"""The blocks, commands, words and sets of a NEXUS file."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from coalescent._util.wording import quoted
from coalescent.alignments.labels import name_key
from coalescent.errors import InputError
from coalescent.io._shared import without_comments

QUOTED = r"'(?:[^'\n]|'')*+'"
WORD = re.compile(rf"""{QUOTED}|"[^"\n]*+"|\S+""")
_COMMAND = re.compile(rf"\s*+(\w*+)((?:[^;']++|(?<![^\s=:,]){QUOTED}|')*+)(;|$)")


@dataclass
class Block:
    """The text of each use of each command."""

    name: str
    commands: dict[str, list[str]] = field(default_factory=dict)

    def text(self, command: str) -> str:
        return self.commands.get(command, [""])[-1]

    def settings(self) -> dict[str, str]:
        text = " ".join(map(self.text, ("dimensions", "format", "options")))
        pairs = re.findall(rf"""(\w+)(?:\s*=\s*({QUOTED}|"[^"]*"|\S+))?""", text)
        return {key.lower(): unquoted(value) or "yes" for key, value in pairs}

    def lines(self) -> list[list[str]]:
        """The words on each line of its matrix."""
        return [words for words in map(WORD.findall, self.text("matrix").split("\n")) if words]


def unquoted(word: str) -> str:
    return word[1:-1].replace("''", "'") if len(word) > 1 and word[0] == word[-1] in "'\"" else word


def blocks_of(text: str) -> list[Block]:
    blocks: list[Block] = []
    for match in _COMMAND.finditer(without_comments(text, True).lstrip()[6:]):
        word, rest, end = match.groups()
        if word.lower() == "begin":
            blocks.append(Block(rest.strip().lower()))
        elif word.lower() == "matrix" and not end:
            raise InputError("the NEXUS matrix does not end with ';', so the file may be cut off")
        elif blocks:
            blocks[-1].commands.setdefault(word.lower(), []).append(rest)
    return blocks


def commands(blocks: list[Block], name: str) -> list[str]:
    """Every use of a command, in any block."""
    return [text for block in blocks for text in block.commands.get(name, [])]


def definition(text: str) -> tuple[str, str, bool]:
    """The name and the body of ``[*] name [(options)] = body``, and whether the star puts it in force."""
    match = re.match(rf"\s*(\*?)\s*({QUOTED}|[^\s=(]+)\s*(\([^()]*\))?\s*=(.*)", text, re.DOTALL)
    if not match:
        raise InputError(f"{quoted(text.strip(), 30)} is not a name, '=' and a list")
    body = match[4]
    if "vector" in (match[3] or "").lower():
        body = " ".join(str(number) for number, flag in enumerate("".join(body.split()), 1) if flag == "1")
    return unquoted(match[2]), body, bool(match[1])


def subsets(body: str) -> list[tuple[str, str]]:
    """The label and the list of each part of ``label: list, label: list``."""
    parts = re.findall(rf"((?:{QUOTED}|[^:,])*+):((?:{QUOTED}|[^,])*+)", body)
    return [(label.strip(), members) for label, members in parts]


def key(name: str) -> str:
    """NEXUS ignores case, and takes an underscore for a space."""
    return name_key(name).casefold()


def members(text: str, size: int, named: Mapping[str, Sequence[int]]) -> list[int]:
    """The indices, from 0, that a list such as ``1-9\\3 12-. name`` gives. ``named`` is by `key`."""

    def index(word: str) -> int:
        if word == ".":
            return size - 1
        if re.fullmatch(r"[0-9]{1,12}", word) and 1 <= int(word) <= size:
            return int(word) - 1
        if len(found := named.get(key(unquoted(word)), ())) != 1:
            raise InputError(f"{quoted(word)} is neither a name nor a number from 1 to {size:,}")
        return found[0]

    chosen: list[int] = []
    for word in re.findall(rf"{QUOTED}|(?:\s*+[-\\]\s*+|[^\s,])++", text.strip()):
        word = word.strip()
        if key(unquoted(word)) in named and not word.isdecimal():
            chosen += named[key(unquoted(word))]
        elif word.lower() == "all":
            chosen += range(size)
        elif match := re.fullmatch(r"([^\s-]+)\s*-\s*([^\s\\]+)(?:\s*\\\s*([1-9][0-9]{0,8}))?", word):
            chosen += range(index(match[1]), index(match[2]) + 1, int(match[3] or 1))
        else:
            chosen.append(index(word))
    return chosen
