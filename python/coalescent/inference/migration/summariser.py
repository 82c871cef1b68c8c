"""Turns the draws of the structured chain into a result, in the user's units."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from coalescent._util.arrays import Floats
from coalescent.engines.finite_sites import Diagnostics
from coalescent.engines.migration.chains import StructuredDraws
from coalescent.engines.migration.patterns import Pattern
from coalescent.inference.clock import Clock
from coalescent.inference.migration.evidence import GeneFlow
from coalescent.inference.migration.graph import Scale
from coalescent.inference.migration.priors import ShownPrior
from coalescent.inference.migration.result import Flow, Migration, Parameter
from coalescent.inference.provenance import Provenance
from coalescent.models.inheritance import INHERITANCE
from coalescent.results.histograms import Histograms


@dataclass(frozen=True)
class Summariser:
    drawn: StructuredDraws
    plan: Pattern
    priors: dict[str, ShownPrior]
    clock: Clock | None
    level: float
    provenance: Provenance

    def parameter(self, kind: str, values: Floats, converted: Histograms | None = None) -> Parameter:
        (summary,), prior = (converted or _histogram(values)).distributions(self.level), self.priors[kind]
        return Parameter(
            **vars(summary), estimable=prior.is_estimable(values), open_ends=prior.open_ends(values)
        )

    def size(self, kind: str, thetas: Floats) -> Parameter:
        data = self.provenance.data
        assert self.clock
        return self.parameter(
            kind, thetas, self.clock.individuals(_histogram(thetas), data.length, data.analysed_share)
        )

    def flows(self) -> Iterable[Flow]:
        labels, mode = self.plan.populations, INHERITANCE.get(self.provenance.data.inheritance or "")
        for routes, values in zip(self.plan.flows, self.drawn.recorded.flows, strict=True):
            summary = vars(self.parameter("migration", values))
            migrants = (
                _histogram(values).scaled(-math.log(mode.copies)).distributions(self.level)[0]
                if mode
                else None
            )
            for source, destination in routes:
                yield Flow(
                    **summary, source=labels[source], destination=labels[destination], migrants=migrants
                )

    def split(self, times: Floats) -> tuple[Parameter, str]:
        data = self.provenance.data
        if self.clock:
            converted, unit = self.clock.years(_histogram(times), data.length, data.analysed_share), "years"
        else:
            converted = _histogram(times / (data.length or 1))
            unit = "substitutions per site" if data.length else "substitutions per locus"
        return self.parameter("split_time", times, converted), unit

    def result(self) -> Migration:
        drawn, plan, clock, data = self.drawn, self.plan, self.clock, self.provenance.data
        recorded, labels, ancestral = drawn.recorded, plan.populations, "the ancestral population"
        thetas, times = dict(zip(labels, recorded.thetas, strict=False)), recorded.split_times
        split_time, split_unit = (None, None) if times is None else self.split(times)
        size_unit, mode = clock.size_unit if clock else None, INHERITANCE.get(data.inheritance or "")
        while ancestral in labels:
            ancestral += "*"
        places = [
            dict(zip((*labels, ancestral), row, strict=False))
            for row in (drawn.places.mean(axis=0).tolist(), *drawn.places.tolist())
        ]
        kappa, alpha = (float(np.median(recorded.others[name])) for name in ("kappa", "alpha"))
        rate = math.exp(np.median(clock.log_locus_rates(data.length, data.analysed_share))) if clock else None
        return Migration(
            pattern=plan.name,
            level=self.level,
            theta={label: self.parameter("theta", values) for label, values in thetas.items()},
            migration=tuple(self.flows()),
            migrant_unit=mode.counted if mode else None,
            effective_size={label: self.size("theta", values) for label, values in thetas.items()}
            if size_unit
            else None,
            size_unit=size_unit,
            split_time=split_time,
            split_unit=split_unit,
            ancestral_theta=self.parameter("ancestral_theta", recorded.thetas[-1]) if plan.split else None,
            ancestral_size=self.size("ancestral_theta", recorded.thetas[-1])
            if plan.split and size_unit
            else None,
            gene_flow=GeneFlow.of(drawn, plan, self.priors) if plan.split and plan.flows else None,
            ancestor_places=places[0],
            ancestor_places_by_locus=tuple(places[1:]),
            priors={kind: prior.text for kind, prior in self.priors.items()},
            diagnostics=Diagnostics(
                max(each.r_hat for each in drawn.diagnoses.values()), drawn.ess, kappa, alpha
            ),
            _pattern=plan,
            _priors=self.priors,
            _trace=recorded.trace(plan, 1 / (data.length or 1)),
            _scale=Scale(
                rate,
                clock.generation_years if clock else None,
                None if times is None else float(np.median(times)),
            ),
            _provenance=self.provenance,
        )


def _histogram(values: Floats) -> Histograms:
    return Histograms.of_draws(values.reshape(1, -1))
