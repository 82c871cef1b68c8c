"""The likelihood under a process, by the memoised recursion."""

import math

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent._util.memory import allowance
from coalescent._util.progress import progress_bar
from coalescent.engines.options import RunOptions
from coalescent.engines.processes.law import Law
from coalescent.errors import InputError

# No machine holds a graph of this many bytes, so the other roots need not be sized.
HOPELESS_BYTES = 1e15
# Of one core, for each byte that the graph may need.
SECONDS_PER_BYTE = 2.5e-9


class RecursiveSum:
    """Builds each root's graph of configurations in turn, afresh at each θ."""

    def __init__(self, law: Law, options: RunOptions) -> None:
        self._law, self._options = law, options
        self._root_bytes = []
        for model in law.models(1.0):
            self._root_bytes.append(_core.graph_size(model)[1])
            if self._root_bytes[-1] > HOPELESS_BYTES:
                break
        self.bytes = max(self._root_bytes)

    def predicted_seconds(self, evaluations: int) -> float:
        return evaluations * SECONDS_PER_BYTE * sum(self._root_bytes)

    def __call__(self, thetas: Floats) -> Floats:
        allowance(
            self.bytes,
            self._options.max_memory_gb,
            "the exact likelihood",
            "sample instead, with --method sd",
        )
        logs = np.empty((thetas.size, len(self._root_bytes)))
        shares = np.array(self._root_bytes) / (thetas.size * sum(self._root_bytes))
        done = share = 0.0
        with progress_bar("summing exactly") as progress:
            report = progress and (lambda part: progress(done + part * share))
            for row, theta in zip(logs, thetas.tolist(), strict=True):
                for root, model in enumerate(self._law.models(theta)):
                    done, share = done + share, float(shares[root])
                    row[root] = _core.Graph(model, report).log_likelihood(theta, self._options.threads)
        totals: Floats = np.logaddexp.reduce(logs, axis=1)
        if totals.min() == -math.inf:
            raise InputError(
                "the sample is impossible under this model: no moves lead from it to one ancestor"
            )
        return totals
