"""The likelihood under a process, by stepping back from the sample."""

import math
from functools import partial

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent._util.spline import Spline
from coalescent.engines.importance.curves import NODES_PER_LOG
from coalescent.engines.importance.engine import Sampled
from coalescent.engines.importance.proposals import CoreRule, core_rule
from coalescent.engines.importance.runs import Runner, errors_of
from coalescent.engines.methods import ExactSteps
from coalescent.engines.options import RunOptions
from coalescent.engines.processes.law import Law
from coalescent.engines.protocols import Estimates
from coalescent.errors import InputError, UnreliableError
from coalescent.models.model import Model
from coalescent.samples.data import Data

MAX_MIGRATIONS = 10_000
MIN_NODES = 5


class SampledProcess(Sampled):
    """Its draws serve only their own θ, so a curve is interpolated between separate runs."""

    def __init__(self, data: Data, model: Model, options: RunOptions) -> None:
        super().__init__(data, model, options)
        self.law = law = Law(data, model)
        if law.usual_migrations > MAX_MIGRATIONS:
            raise InputError(
                f"a genealogy would have about {law.usual_migrations:.1g} migrations, and the sampler takes "
                f"{MAX_MIGRATIONS:,}; populations that mix so freely behave as one"
            )
        assert not isinstance(options.method, ExactSteps), (
            "no engine is chosen for exact steps under a process"
        )
        events = law.tree.n + law.tree.num_mutations + int(law.usual_migrations)
        # Each event lists the moves of every haplotype in every deme.
        cost = events * (20 + law.counts.size)
        self._runner = Runner(partial(self._build, core_rule(options.method)), False, cost, model, options)

    def _build(
        self, rule: CoreRule, theta: float, growth: float, effort: int, seed: int, threads: int
    ) -> _core.Proposal:
        data = (self.law.tree, self.law.counts.ravel().tolist())
        return _core.process_proposal(data, self.law.process(theta), rule, theta, seed, threads)

    def curve(self, thetas: Floats, near: bool = False) -> Estimates:
        most = max(MIN_NODES, math.ceil(NODES_PER_LOG * math.log(thetas[-1] / thetas[0])))
        nodes = thetas if thetas.size <= most else np.geomspace(thetas[0], thetas[-1], most)
        self._runner.renew()
        runs = [self._run(theta, 1 / (nodes.size - done)) for done, theta in enumerate(nodes.tolist())]
        logs, (values, errors, ess) = np.log(nodes), np.array(runs).T
        slope_errors = math.sqrt(2) * errors / (np.gradient(logs) if nodes.size > 1 else math.inf)
        if nodes is thetas:
            return Estimates(values, errors, ess, slope_errors)
        wanted = np.log(thetas)
        others = (np.interp(wanted, logs, row) for row in (errors, ess, slope_errors))
        return Estimates(Spline(logs, values)(wanted), *others)

    def _run(self, theta: float, share: float) -> tuple[float, float, float]:
        sampler = self._runner.run(self._runner.fit(theta), np.array([theta]), share)
        if sampler.ess[0] == 0:
            raise UnreliableError(
                "no draw reached an ancestor, so the sample may be impossible under this model"
            )
        return sampler.log_likelihood[0], errors_of(sampler)[0], sampler.ess[0]
