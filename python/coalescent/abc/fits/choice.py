"""The probabilities of the models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coalescent._util.arrays import Floats, Integers
from coalescent._util.checks import positive_number, resolve_seed, resolve_threads
from coalescent._util.digits import columns, significant
from coalescent._util.extras import require
from coalescent._util.wording import listed
from coalescent.abc.fits._blas import one_blas_thread
from coalescent.abc.fits.neighbours import Near, Space
from coalescent.abc.fits.regression import Design
from coalescent.abc.fits.rejection import (
    accepted,
    kernel_weights,
    number_accepted,
    one_of,
    space_of,
    target_of,
)
from coalescent.abc.tables.table import Table
from coalescent.errors import InputError
from coalescent.results.display import Displayed

CHOICE_METHODS = ("counts", "regression", "forest")
DEFAULT_CHOICE = "regression"
FOREST_ROWS = 50_000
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
    notes: list[str]

    def __repr__(self) -> str:
        rows = [["model", "probability", "accepted", f"Bayes factor for {self.best}"]]
        for name, probability in self.probabilities.items():
            factor = "" if name == self.best else significant(self.bayes_factors[self.best][name])
            rows.append([name, f"{probability:.3f}", f"{self.accepted[name]:,}", factor])
        return f"Model choice by {self.method}\n{columns(rows)}"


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
    """Posterior probabilities and Bayes factors.

    ``method`` is ``counts`` of the accepted rows, multinomial ``regression`` on them, or a random ``forest``,
    whose seed is by default the table's. ``prior`` weights the models, which are otherwise equally likely
    however many rows each has. Other options are as in `fit`.
    """
    one_of("the method", method, CHOICE_METHODS)
    if len(table.models) < 2:
        raise InputError("the table has one model, so there is nothing to choose")
    if prior is not None and set(prior) != set(table.models):
        raise InputError(f"the prior must give a weight to each of {listed(table.models)}")
    odds = np.array(
        [positive_number("a model's prior", prior[name]) if prior else 1 for name in table.models]
    )
    names, target, notes = target_of(table, observed, statistics)
    space = space_of(table, names, None)
    near, more = accepted(space, names, target, number_accepted(space.size, tolerance, accept), extrapolate)
    counts = np.bincount(near.models, minlength=len(table.models))
    if method == "forest":
        seed = resolve_seed(table.random_seed if random_seed is None else random_seed)
        evidence = forest_evidence(table, space, target[None], seed, {})[0]
    else:
        evidence = local_evidence(table, space, near, target, method)
    if unseen := [name for name, value in zip(table.models, evidence, strict=True) if value == 0]:
        more.append(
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
        statistics=names,
        notes=notes + more,
    )


def local_evidence(table: Table, space: Space, near: Near, target: Floats, method: str) -> Floats:
    """Numbers in proportion to the models' marginal likelihoods."""
    shares = np.bincount(near.models, minlength=len(table.models)).astype(float)
    if method == "regression" and len(present := np.flatnonzero(shares)) > 1:
        design = Design(near.statistics / space.scale, target / space.scale, kernel_weights(near.distances))
        if design.is_determined:
            shares[present] = multinomial(design, np.searchsorted(present, near.models))
    evidence: Floats = shares / np.array(list(table.counts.values()))
    return evidence


def multinomial(design: Design, labels: Integers) -> Floats:
    """The class probabilities at the target, by Newton's method. It spares validation
    scikit-learn's import.
    """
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


def forest_evidence(
    table: Table, space: Space, targets: Floats, seed: int, left_out: Mapping[int, Integers]
) -> Floats:
    """A row for each target, from a forest grown on a sample of each model's rows, less those
    ``left_out``.
    """
    ensemble, rng, wanted = require("sklearn.ensemble", "forest"), np.random.default_rng(seed), {}
    for model, size in enumerate(table.counts.values()):
        rows = rng.choice(size, min(size, FOREST_ROWS // len(table.models)), replace=False)
        wanted[model] = np.setdiff1d(rows, left_out.get(model, np.empty(0, int)))
    sizes = [len(rows) for rows in wanted.values()]
    x = np.concatenate([statistics[:, space.columns] for _, statistics in table.take(wanted).values()])
    labels, defined = np.repeat(list(wanted), sizes), np.isfinite(x).all(axis=1)
    # Leaves of several rows make the votes usable as probabilities.
    forest = ensemble.RandomForestClassifier(
        100, min_samples_leaf=20, random_state=seed % 2**32, n_jobs=resolve_threads(None)
    )
    forest.fit(x[defined], labels[defined]).set_params(n_jobs=1)
    evidence = np.zeros((len(targets), len(sizes)))
    evidence[:, forest.classes_] = forest.predict_proba(targets)
    return evidence / np.maximum(sizes, 1)
