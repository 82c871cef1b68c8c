"""What a demes model tells `ancestry` beyond the shape of the history: the years in 4N generations, and θ."""

import math
from dataclasses import replace

import numpy as np

from coalescent.errors import InputError
from coalescent.inference.ages.past import Question
from coalescent.inference.clock import Clock
from coalescent.models.demes_graph import ScaledHistory
from coalescent.models.grids import checked_theta
from coalescent.samples.sample import Sample

_SHAPE_ONLY = (
    "Without one exact mutation rate, only the shape of the demes model was used: its sizes and times were "
    "scaled together to fit the dates."
)


def with_known_size(
    question: Question, history: ScaledHistory, sample: Sample, clock: Clock | None
) -> Question:
    """The question under the model's own N, so that its changes of size stay at the times that it states."""
    generation = (clock.generation_years if clock else None) or history.generation_time
    if history.generation_time not in (None, generation):
        raise InputError(
            f"the demes model's generations last {history.generation_time:g} years, not {generation:g}"
        )
    if generation is None:
        if clock or sample.dates:
            raise InputError(
                "the demes model is in generations, so it needs --generation-time (in Python, "
                "generation_time=) to be set beside a rate per year or sampling dates"
            )
        return question
    years = 4 * history.population_size * generation
    logs = (
        clock.log_locus_rates(sample.patterns.length, sample.patterns.analysed_share)
        if clock
        else np.zeros(0)
    )
    if logs.size and (question.theta or question.prior):
        raise InputError("a demes model and a mutation rate together fix θ, so give no θ and no prior for it")
    if logs.size == 1:
        return replace(question, theta=checked_theta(years * math.exp(logs[0])), years_per_unit=years)
    if sample.dates:
        return replace(question, remarks=(_SHAPE_ONLY,))
    if logs.size:
        from scipy.stats import lognorm

        question = replace(question, prior=lognorm(logs.std(), scale=years * math.exp(logs.mean())))
    return replace(question, years_per_unit=years)
