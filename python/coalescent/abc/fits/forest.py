"""Model choice by random forests (Pudlo et al. 2016), with their votes calibrated as probabilities."""

from collections.abc import Mapping

import numpy as np

from coalescent._util.arrays import Floats, Integers
from coalescent._util.checks import resolve_threads
from coalescent._util.extras import require
from coalescent.abc.fits.neighbours import Space
from coalescent.abc.tables.table import Table

FOREST_ROWS = 100_000
TREES = 100
# Each tree is grown on this share of the rows, and its least leaf holds one of these shares of them.
TREE_SHARE, LEAF_SHARES = 0.2, (0.001, 0.005, 0.02, 0.06)
# Forests whose log-likelihoods are within about this much of the best one's share the answer.
TEMPERING = 4.0


def forest_evidence(
    table: Table, space: Space, targets: Floats, seed: int, left_out: Mapping[int, Integers]
) -> Floats:
    """Returns a row for each target, in proportion to the models' marginal likelihoods.

    Small leaves give noisy votes and large ones blur them. So a forest is grown for each size. The votes of
    the trees that have not seen a row then calibrate each forest, and show how far to trust it.
    """
    ensemble, linear = require("sklearn.ensemble", "forest"), require("sklearn.linear_model", "forest")
    rng, wanted = np.random.default_rng(seed), {}
    for model, size in enumerate(table.counts.values()):
        rows = rng.choice(size, min(size, FOREST_ROWS // len(table.models)), replace=False)
        wanted[model] = np.setdiff1d(rows, left_out.get(model, np.empty(0, int)))
    sizes = [len(rows) for rows in wanted.values()]
    x = np.concatenate([statistics[:, space.columns] for _, statistics in table.take(wanted).values()])
    defined = np.isfinite(x).all(axis=1)
    x, labels = x[defined], np.repeat(list(wanted), sizes)[defined]
    evidence, present = np.zeros((len(targets), len(sizes))), np.unique(labels)
    if len(present) < 2:
        evidence[:, present] = 1
        return evidence

    # A tree cuts along one statistic at a time, so the directions that best part the models are added.
    predictors = np.vstack([x, targets])
    predictors = ((predictors - space.centre) / space.scale).clip(-1e6, 1e6)
    directions = linear.RidgeClassifier().fit(predictors[: len(x)], labels).decision_function(predictors)
    x, points = np.split(np.column_stack([predictors, directions]), [len(x)])
    scores, chances = [], []
    per_tree = max(1, int(TREE_SHARE * len(x)))
    for share in LEAF_SHARES:
        forest = ensemble.ExtraTreesClassifier(
            TREES,
            max_features=None,
            bootstrap=True,
            min_samples_leaf=max(5, int(share * per_tree)),
            max_samples=per_tree,
            oob_score=True,
            random_state=seed % 2**32,
            n_jobs=resolve_threads(None),
        )
        forest.fit(x, labels).set_params(n_jobs=1)
        unseen = _logs(forest.oob_decision_function_)
        calibration = linear.LogisticRegression(max_iter=1000).fit(unseen, labels)
        scores.append(
            calibration.predict_log_proba(unseen)[np.arange(len(x)), np.searchsorted(present, labels)].sum()
        )
        chances.append(calibration.predict_proba(_logs(forest.predict_proba(points))))
    trust = np.exp((np.array(scores) - max(scores)) / TEMPERING)
    evidence[:, present] = np.average(chances, axis=0, weights=trust)
    return evidence / np.maximum(sizes, 1)


def _logs(votes: Floats) -> Floats:
    # A model without a vote is unlikely, not impossible.
    return np.log(votes + 1e-3)
