"""Finds the user's own Python objects, named on the command line as ``module:name``.

Importing runs the module's code, so only the command line does this.
No name from a file or a page may reach it.
"""

import pkgutil
import sys
from dataclasses import replace
from pathlib import Path

from coalescent.engines.methods import EXACT_STEPS, ExactSteps, Method, checked_method
from coalescent.errors import InputError


def imported(text: str) -> object:
    """The module is looked for in the present folder first, as by ``python -m``."""
    module, _, name = text.partition(":")
    module = module.removesuffix(".py")
    if not all(part.isidentifier() for part in (*module.split("."), *name.split("."))):
        raise InputError(f"{text!r} is not of the form module:name, for a name in the file module.py")
    folder = str(Path.cwd())
    sys.path.insert(0, folder)
    try:
        return pkgutil.resolve_name(f"{module}:{name}")
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(f"cannot load {text}: {error}") from None
    finally:
        sys.path.remove(folder)


def method_named(text: str) -> Method:
    """A built-in method's name as it is, or the user's rule, alone or as the delegate of exact steps."""
    subgraph, _, delegate = text.partition(":")
    if not EXACT_STEPS.fullmatch(text):
        return _rule(text) if delegate else text
    steps = checked_method(subgraph)
    if ":" in delegate and isinstance(steps, ExactSteps):
        return replace(steps, delegate=_rule(delegate))  # type: ignore[arg-type]
    return text


def _rule(text: str) -> Method:
    found = imported(text)
    if not (callable(found) or isinstance(found, ExactSteps)):
        raise InputError(f"{text} is a {type(found).__name__}, not a function that weighs moves")
    return found
