"""Checks and defaults for the options that many functions share."""

import math
import numbers
import os
import secrets

from coalescent.errors import InputError

MAX_THREADS = 1024


def whole_number(name: str, value: object, least: int, most: int = 2**63 - 1) -> int:
    """``value`` as an int. A float such as 1e6 passes if it is whole."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = int(value) if isinstance(value, numbers.Integral) else float(value)
        if least <= number <= most and number == int(number):
            return int(number)
    bounds = f"of at least {least}" if most == 2**63 - 1 else f"from {least} to {most:,}"
    raise InputError(f"{name} must be a whole number {bounds}, not {value!r}")


def positive_number(name: str, value: object, below: float = math.inf) -> float:
    if isinstance(value, numbers.Real) and not isinstance(value, bool) and 0 < float(value) < below:
        return float(value)
    bounds = "a positive number" if below == math.inf else f"a number between 0 and {below:g}"
    raise InputError(f"{name} must be {bounds}, not {value!r}")


def number_between(name: str, value: object, least: float, most: float) -> float:
    if isinstance(value, numbers.Real) and not isinstance(value, bool) and least <= float(value) <= most:
        return float(value)
    raise InputError(f"{name} must be a positive number from {least:g} to {most:g}, not {value!r}")


def truth(name: str, value: object) -> bool:
    # NumPy's own truth values print as Python's do, and this module loads without NumPy.
    if isinstance(value, str) or str(value) not in ("True", "False"):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def resolve_seed(random_seed: int | None) -> int:
    """The given seed, or a fresh one from the system: a generator kept here would be copied by fork."""
    return (
        secrets.randbits(32) if random_seed is None else whole_number("the seed", random_seed, 0, 2**64 - 1)
    )


def resolve_threads(num_threads: int | None) -> int:
    """The given number, or that of the cores which this process may use."""
    if num_threads is not None:
        return whole_number("the number of threads", num_threads, 1, MAX_THREADS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
