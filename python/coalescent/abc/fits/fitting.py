"""The posterior of one model's parameters."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from coalescent._util.arrays import Floats
from coalescent.abc.fits._blas import one_blas_thread
from coalescent.abc.fits.adjustment import Adjusted, Adjustment
from coalescent.abc.fits.bounds import bounds_passed
from coalescent.abc.fits.neighbours import OutsideError
from coalescent.abc.fits.posterior import Posterior
from coalescent.abc.fits.rejection import (
    Accepted,
    Target,
    accepted,
    kernel_weights,
    number_accepted,
    space_of,
    target_of,
)
from coalescent.abc.tables.table import PILOT, Table, check_table
from coalescent.errors import InputError


@one_blas_thread()
def fit(
    table: Table,
    observed: Any,
    *,
    model: str | None = None,
    statistics: Sequence[str] | None = None,
    tolerance: float | None = None,
    accept: int | None = None,
    method: str = "loclinear",
    transform: str | Mapping[str, str] = "auto",
    correct_variance: bool = True,
    level: float = 0.95,
    extrapolate: bool = False,
) -> Posterior:
    """Returns the posterior of a model's parameters, from the rows nearest to the observation.

    Parameters
    ----------
    observed
        Statistics by name, as from `Table.summarise`; numbers in the table's order; or a file or `Sample`.
    model, statistics
        Which model, if the table has several, and which statistics: by default all that were observed.
    tolerance, accept
        The share or the number of the model's rows to accept, with any that tie with the last. By default
        1,000, or 5% if that is fewer.
    method
        ``loclinear`` or ``ridge`` regression, plain ``rejection``, or ``ridge-r`` to repeat R's ridge.
    transform
        ``none``, ``log``, ``logit`` or ``tangent``, for all parameters or by name. ``auto`` keeps within the
        prior.
    correct_variance
        Whether the regression also adjusts the spread.
    extrapolate
        Go on, with a note, when the observation is far outside the table.
    """
    check_table(table)
    number, adjustment = table.model_number(model), Adjustment(method, transform, correct_variance, level)
    adjustment.check(table.parameters)
    support = table._supports[number]
    if not support.bounds:
        raise InputError(f"{table.models[number]} has no parameters to estimate")
    target = target_of(table, observed, statistics)
    space = space_of(table, target.names, number)
    count = number_accepted(space.size, tolerance, accept)
    try:
        rows = accepted(space, target, count, extrapolate)
    except OutsideError as error:
        rows = accepted(space, target, count, extrapolate=True)
        passed = _bounds_met(table, number, target, rows, None)
        raise OutsideError("".join(f"{_piled(*each)}: " for each in passed.items()) + str(error)) from None
    equal = np.ones(len(rows.near.distances))
    adjusted = adjustment.apply(rows.near, support, target.names, target.values, space.scale, equal)
    return posterior_of(table, number, target, rows, adjusted, level, space.size)


def posterior_of(
    table: Table,
    number: int,
    target: Target,
    rows: Accepted,
    adjusted: Adjusted,
    level: float,
    simulations: int,
) -> Posterior:
    """Judges adjusted draws against the prior of the table's model with that number, and records them."""
    name, support = table.models[number], table._supports[number]
    passed = _bounds_met(table, number, target, rows, adjusted)
    warnings = [
        f"the posterior under {name} is unreliable: {_piled(*each)}; widen that prior and simulate again"
        for each in passed.items()
    ]
    return Posterior(
        model=name,
        method=adjusted.method,
        samples=support.named(adjusted.draws),
        weights=adjusted.weights,
        unadjusted=support.named(rows.near.parameters),
        observed=target.by_name,
        redundant=adjusted.redundant,
        distance=float(rows.near.distances.max()),
        simulations=simulations,
        level=level,
        reliable=not (passed or rows.is_outside),
        bounds_passed=passed,
        random_seed=table.random_seed,
        notes=target.notes + rows.notes + warnings + adjusted.notes,
        _support=support,
        _simulator=table._simulators.get(name),
        _prior=support.named(_prior_rows(table, number)[0]),
    )


def _prior_rows(table: Table, number: int) -> tuple[Floats, Floats]:
    """Returns parameters and statistics from the pilot, which costs no further pass over the table."""
    pilot = table.pilot(number)
    spaced = slice(None, None, -(-len(pilot.parameters) // PILOT))
    return pilot.parameters[spaced], pilot.statistics[spaced]


def _bounds_met(
    table: Table, number: int, target: Target, rows: Accepted, adjusted: Adjusted | None
) -> dict[str, float]:
    support, (prior, statistics) = table._supports[number], _prior_rows(table, number)
    statistics = statistics[:, [table.statistics.index(each) for each in target.names]]
    if adjusted is not None and not rows.is_outside:
        return bounds_passed(support, adjusted.draws, adjusted.weights, prior, statistics, target.values)
    # Far outside the table a regression may land anywhere, but the nearest rows still lie at the bound.
    weights = kernel_weights(rows.near.distances)
    return bounds_passed(support, rows.near.parameters, weights / weights.sum(), prior, statistics, None)


def _piled(name: str, bound: float) -> str:
    return f"{name} piles up at its prior's bound of {bound:g}, and the data point beyond it"
