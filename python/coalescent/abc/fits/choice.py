"""The probabilities of the models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coalescent._util.arrays import Floats, Integers
from coalescent._util.checks import number_between, resolve_seed
from coalescent._util.digits import columns, significant
from coalescent._util.wording import listed
from coalescent.abc.fits._blas import one_blas_thread
from coalescent.abc.fits.forest import forest_evidence
from coalescent.abc.fits.neighbours import Near, Space
from coalescent.abc.fits.posterior import observed_line
from coalescent.abc.fits.regression import Design
from coalescent.abc.fits.rejection import (
    accepted,
    kernel_weights,
    number_accepted,
    one_of,
    space_of,
    target_of,
)
from coalescent.abc.tables.table import Table, check_table
from coalescent.errors import InputError
from coalescent.results.display import Displayed

CHOICE_METHODS = ("counts", "regression", "forest")
DEFAULT_CHOICE = "regression"
# Keeps the slopes finite where the statistics separate the models perfectly.
PENALTY = 1e-2


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ModelChoice(Displayed):
    """``bayes_factors["B"]["A"]`` favours B when above 1. ``accepted`` counts each model's nearest rows."""

    probabilities: dict[str, float]
    bayes_factors: dict[str, dict[str, float]]
    best: str
    accepted: dict[str, int]
    method: str
    statistics: list[str]
    observed: dict[str, float]
    notes: list[str]

    def __repr__(self) -> str:
        rows = [["model", "probability", "accepted", f"Bayes factor for {self.best}"]]
        for name, probability in self.probabilities.items():
            factor = "" if name == self.best else significant(self.bayes_factors[self.best][name])
            rows.append([name, f"{probability:.3f}", f"{self.accepted[name]:,}", factor])
        return f"Model choice by {self.method}\n{columns(rows)}\n{observed_line(self.observed)}"


@one_blas_thread()
def choose_model(
    table: Table,
    observed: Any,
    *,
    statistics: Sequence[str] | None = None,
    tolerance: float | None = None,
    accept: int | None = None,
    method: str = DEFAULT_CHOICE,
    prior: Mapping[str, float] | None = None,
    extrapolate: bool = False,
    random_seed: int | None = None,
) -> ModelChoice:
    """Returns the models' posterior probabilities and Bayes factors.

    ``method`` is ``counts`` of the accepted rows, multinomial ``regression`` on them, or a random ``forest``,
    whose seed is by default the table's. ``prior`` weights the models, which are otherwise equally likely
    however many rows each has. Other options are as in `fit`.
    """
    check_table(table)
    one_of("the method", method, CHOICE_METHODS)
    if len(table.models) < 2:
        raise InputError("the table has one model, so there is nothing to choose")
    if prior is not None and not (isinstance(prior, Mapping) and set(prior) == set(table.models)):
        raise InputError(f"the prior must give a weight to each of {listed(table.models)}")
    weights = prior or dict.fromkeys(table.models, 1)
    odds = np.array([number_between("a model's prior", weights[name], 1e-30, 1e30) for name in table.models])
    target = target_of(table, observed, statistics)
    space = space_of(table, target.names, None)
    near, _, notes = accepted(space, target, number_accepted(space.size, tolerance, accept), extrapolate)
    counts = np.bincount(near.models, minlength=len(table.models))
    seed = resolve_seed(table.random_seed if random_seed is None else random_seed)
    if method == "forest":
        evidence = forest_evidence(table, space, target.values[None], seed, {})[0]
    else:
        evidence = local_evidence(table, space, near, target.values, method)
    if unseen := [name for name, value in zip(table.models, evidence, strict=True) if value == 0]:
        notes.append(
            f"no nearby row comes from {listed(unseen)}: its probability is too small to measure, not 0"
        )
    probabilities = evidence * odds / (evidence @ odds)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = evidence[:, None] / evidence
    np.fill_diagonal(ratios, 1)

    def by_model(values: Any) -> dict[str, Any]:
        return dict(zip(table.models, values, strict=True))

    return ModelChoice(
        probabilities=by_model(probabilities.tolist()),
        bayes_factors=by_model(map(by_model, ratios.tolist())),
        best=table.models[int(probabilities.argmax())],
        accepted=by_model(counts.tolist()),
        method=method,
        statistics=target.names,
        observed=target.by_name,
        notes=target.notes + notes,
    )


def local_evidence(table: Table, space: Space, near: Near, target: Floats, method: str) -> Floats:
    """Returns numbers in proportion to the models' marginal likelihoods."""
    shares = np.bincount(near.models, minlength=len(table.models)).astype(float)
    if method == "regression" and len(present := np.flatnonzero(shares)) > 1:
        design = Design(near.statistics / space.scale, target / space.scale, kernel_weights(near.distances))
        if design.is_determined:
            shares[present] = multinomial(design, np.searchsorted(present, near.models))
    evidence: Floats = shares / np.array(list(table.counts.values()))
    return evidence


def multinomial(design: Design, labels: Integers) -> Floats:
    """Returns the class probabilities at the target, by Newton's method, without scikit-learn's import."""
    x = np.column_stack([np.ones(len(labels)), design.rows])
    weights, classes = design.weights * len(labels), int(labels.max())
    truth = labels == np.arange(classes + 1)[:, None]
    penalty = np.tile(np.r_[1e-9, np.full(x.shape[1] - 1, PENALTY)], classes)

    def log_chances(rows: Floats, slopes: Floats) -> Floats:
        scores = np.vstack([np.zeros(len(rows)), slopes.reshape(classes, -1) @ rows.T])
        scores -= scores.max(axis=0)
        scores -= np.log(np.exp(scores).sum(axis=0))
        return scores

    slopes = step = np.zeros(classes * x.shape[1])
    least = np.inf
    for _ in range(200):
        logs = log_chances(x, slopes - step)
        loss = penalty @ (slopes - step) ** 2 / 2 - (truth * logs).sum(axis=0) @ weights
        if loss > least + 1e-9:
            step = step / 2
            continue
        slopes, least, p = slopes - step, loss, np.exp(logs[1:])
        gradient = ((p - truth[1:]) * weights @ x).ravel() + penalty * slopes
        hessian = np.block(
            [[x.T * (weights * p[a] * ((a == b) - p[b])) @ x for b in range(classes)] for a in range(classes)]
        )
        step = np.linalg.solve(hessian + np.diag(penalty), gradient)
        if step @ gradient < 1e-9:
            break
    chances: Floats = np.exp(log_chances(np.r_[1, design.target][None], slopes))[:, 0]
    return chances
