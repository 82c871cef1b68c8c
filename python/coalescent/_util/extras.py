"""Optional dependencies, imported on use."""

from importlib import import_module
from typing import Any

from coalescent.errors import InputError


class MissingExtraError(InputError, ImportError):
    """A feature needs a package that is not installed."""


def require(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs {error.name}, which comes with the extra '{extra}': in the project's folder, "
            f'run pip install ".[{extra}]"'
        ) from None
