"""How many sequences a simulation takes from each deme, and when."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from coalescent._util.checks import whole_number
from coalescent._util.wording import counted, listed
from coalescent.errors import InputError

Samples = int | Sequence[int] | Mapping[str, int]
# A time for each sequence, deme after deme; or by deme, one time or one for each of its sequences.
SamplingTimes = Sequence[float | str] | Mapping[str, float | str | Sequence[float | str]]


def _check_names(given: Mapping[str, Any], demes: Sequence[str]) -> None:
    if unknown := [name for name in given if name not in demes]:
        raise InputError(f"the model has no deme {listed(unknown)}; it has {listed(demes)}")


def sample_sizes(samples: Samples | None, demes: Sequence[str]) -> list[int]:
    """Returns the number of sequences from each deme."""
    sizes: list[Any]
    if isinstance(samples, Mapping):
        _check_names(samples, demes)
        sizes = [samples.get(name, 0) for name in demes]
    else:
        sizes = _as_list(samples)
    if samples is None or len(sizes) != len(demes):
        raise InputError(f"the model needs samples for its demes, such as {{{demes[-1]!r}: 10}}")
    return [whole_number(f"the sample from {name}", n, 0) for name, n in zip(demes, sizes, strict=True)]


def times_by_deme(
    times: SamplingTimes | None, sizes: Mapping[str, int], defaults: Mapping[str, float]
) -> dict[str, list[Any]]:
    """Returns the sampling time of each sequence of each deme. A deme without a default has 0."""
    if times is not None and not isinstance(times, Mapping):
        remaining, total = _as_list(times), sum(sizes.values())
        if len(remaining) != total:
            raise InputError(f"{total} sequences need as many sampling times, not {len(remaining)}")
        in_turn = iter(remaining)
        return {name: [next(in_turn) for _ in range(size)] for name, size in sizes.items()}
    _check_names(times or {}, list(sizes))
    by_deme = {}
    for name, size in sizes.items():
        own = _as_list((times or {}).get(name, defaults.get(name, 0.0)))
        if len(own) not in (1, size):
            raise InputError(f"deme {name} has {counted(size, 'sequence')} but {len(own)} sampling times")
        by_deme[name] = own if len(own) == size else own * size
    return by_deme


def _as_list(values: Any) -> list[Any]:
    return list(values) if np.iterable(values) and not isinstance(values, str) else [values]
