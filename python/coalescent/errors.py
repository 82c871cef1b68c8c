"""The exceptions that the package raises on purpose."""

import re


def flags_in(message: str) -> tuple[str, ...]:
    """The flags that a message names, such as ``--pool``, in order."""
    return tuple(dict.fromkeys(re.findall(r"(?<![^\s(])--[a-z]+(?:-[a-z]+)*", message)))


class Refusal(Exception):
    """No answer can be given. The message names the cause and, where there is one, the cure."""

    @property
    def flags(self) -> tuple[str, ...]:
        """The options that the message offers. A report can act on them, and the app shows their controls."""
        return flags_in(str(self))


class InputError(Refusal, ValueError):
    """The data or an option cannot be used."""


class ConflictError(InputError):
    """Sites break the infinite-sites model, and the chosen treatment does not allow an analysis."""


class UnreliableError(Refusal, RuntimeError):
    """Sampling could not reach an estimate whose error can be trusted."""


class TooLargeError(InputError):
    """The work would need more memory than is allowed. It is refused before it starts."""
