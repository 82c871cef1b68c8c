"""The model that the keywords of a likelihood describe, and how a result states it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.wording import quoted
from coalescent.engines.processes.demes import with_names
from coalescent.errors import InputError
from coalescent.models.demography import Demography, Populations
from coalescent.models.model import Model
from coalescent.models.process import Process
from coalescent.results.display import plain
from coalescent.samples.data import Data, sequences_of
from coalescent.samples.loci import Loci


def checked_model(
    data: Data | Loci,
    *,
    growth: float = 0.0,
    demography: Demography | None = None,
    sizes: ArrayLike | None = None,
    migration: ArrayLike | str | None = None,
    population_order: Sequence[str] | None = None,
    process: Process | None = None,
) -> Model:
    """Any populations get their names here, so that all loci agree on them."""
    if sizes is not None or migration is not None or population_order is not None:
        if demography is not None:
            raise InputError("give either a demography, or sizes and migration")
        demography = _populations(sizes, migration, population_order)
    model = Model.checked(growth=growth, demography=demography)
    if process is not None:
        if not isinstance(process, Process):
            raise InputError(f"a process must be an instance of a subclass of Process, not {process!r}")
        if model != Model():
            raise InputError("a process is the whole model, so it cannot have growth or a demography too")
        return Model(process=process)
    if isinstance(model.demography, Populations):
        return replace(model, demography=with_names(model.demography, sequences_of(data)))
    return model


def _populations(
    sizes: ArrayLike | None, migration: ArrayLike | str | None, names: Sequence[str] | None
) -> Populations:
    if migration is None:
        raise InputError('several populations need their matrix, as in --migration "x 0.6 1 x" (migration=)')
    if isinstance(names, str):
        raise InputError(f"the order of the populations must be a list of labels, not {names!r}")
    rates = _matrix(migration) if isinstance(migration, str) else migration
    if sizes is None:
        try:
            sizes = [1.0] * math.isqrt(np.size(rates))
        except ValueError:
            raise InputError("the rows of the matrix of migration must be equally long") from None
    return Populations(sizes, rates, names)


def _matrix(text: str) -> list[float]:
    """Row by row, as after ``ms -ma``. Whatever stands on the diagonal is ignored."""
    words = text.replace(",", " ").replace(";", " ").split()
    count = math.isqrt(len(words))
    try:
        if words and count**2 == len(words):
            return [float(word) if place % (count + 1) else 0.0 for place, word in enumerate(words)]
    except ValueError:
        pass
    raise InputError(
        'migration is a square matrix, row by row with x on its diagonal, as in "x 0.6 1 x"; '
        f"not {quoted(text)}"
    )


def model_lines(model: Model) -> list[str]:
    """Says which population got which size, and the direction of each rate in words."""
    if model.process is not None:
        return [f"process: {type(model.process).__name__}"]
    if not isinstance(model.demography, Populations) or model.demography.names is None:
        return []
    names, lines = model.demography.names, []
    for name, size, row in zip(names, model.demography.sizes, model.demography.migration, strict=True):
        sources = [f"{rate:g} from {source}" for source, rate in zip(names, row, strict=True) if rate]
        inflow = f"immigrants (4Nm) {', '.join(sources)}" if sources else "no immigrants"
        lines.append(f"population {name}: size {size:g}, {inflow}")
    return lines


def model_figures(model: Model) -> dict[str, Any]:
    """The same, in the types of JSON."""
    if model.process is not None:
        return {"process": type(model.process).__name__}
    return {"demography": plain(model.demography)} if isinstance(model.demography, Populations) else {}
