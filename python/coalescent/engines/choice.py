"""Chooses the engine for a question. This is the only place that says what an engine cannot do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Literal, NamedTuple, overload

from coalescent._util.memory import GB
from coalescent.alignments.tallies import Tally
from coalescent.engines.exact.chebyshev import USUAL_NODES
from coalescent.engines.exact.engine import Exact
from coalescent.engines.importance.engine import Sampled
from coalescent.engines.joint import Joint
from coalescent.engines.methods import ExactSteps, Method, is_step_rule, name_of
from coalescent.engines.options import RunOptions
from coalescent.engines.processes.law import has_process
from coalescent.engines.processes.sampled import SampledProcess
from coalescent.engines.protocols import SCAN_POINTS, LikelihoodEngine
from coalescent.engines.recombination import require_one_genealogy, weigh_recombination
from coalescent.errors import InputError
from coalescent.models.demography import ConstantSize, ExponentialGrowth, Populations, Skyline
from coalescent.models.model import Model
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.data import Data, each_locus, num_mutations, samples_of, sequences_of
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample

# An exact answer is worth this wait, in seconds of one core, beyond twice what sampling would take.
PATIENCE_SECONDS = 0.1
SAMPLING_SECONDS_PER_EVENT = 4e-4
# Under a process there is only a step rule to turn to, which is far slower and may fail.
PROCESS_PATIENCE_SECONDS = 5.0


class Need(Enum):
    """What a question asks of an engine, beyond one population of constant size."""

    LIKELIHOOD = "give a likelihood"
    MAXIMUM = "estimate θ"
    POSTERIOR = "give a posterior"
    AGES = "give ages, which come from drawn genealogies"
    HISTORY = "estimate the size through time"
    WEIGHTS = "draw weighted genealogies, as a proposal does"
    SITES = "handle sequences"
    ALLELES = "handle the infinite-alleles model"
    GROWTH = "handle growth"
    SKYLINE = "handle a history of several sizes"
    POPULATIONS = "handle several populations"
    PROCESS = "handle a process written in Python"
    UNKNOWN_GROWTH = "integrate over growth"
    DATES = "use sampling dates (--dates none ignores them)"
    TRACE = "write a trace"
    UNCORRECTED = "leave hidden mutations out"


@dataclass(frozen=True)
class Abilities:
    """What a kind of engine can do, with the ``method`` by which a message recommends it."""

    method: str
    needs: frozenset[Need]


_CURVES = frozenset({Need.LIKELIHOOD, Need.MAXIMUM, Need.POSTERIOR, Need.SITES, Need.UNCORRECTED})
_EXACT = Abilities("exact", _CURVES | {Need.ALLELES})
_MEAN_FIELD = Abilities("mean-field", _CURVES | {Need.AGES, Need.WEIGHTS, Need.GROWTH})
_STEP_RULE = Abilities("sd", _CURVES | {Need.AGES, Need.WEIGHTS, Need.ALLELES})
_PROCESSES = frozenset({Need.LIKELIHOOD, Need.SITES, Need.POPULATIONS, Need.PROCESS})
_RECURSION = Abilities("exact", _PROCESSES)
_LISTED_STEPS = Abilities("sd", _PROCESSES | {Need.WEIGHTS})
_ESTIMATES = frozenset({Need.MAXIMUM, Need.HISTORY, Need.SITES, Need.GROWTH, Need.SKYLINE})
_CHAIN = Abilities(
    "mcmc", _ESTIMATES | {Need.POSTERIOR, Need.AGES, Need.UNKNOWN_GROWTH, Need.DATES, Need.TRACE}
)
_SPECTRUM = Abilities("spectrum", _ESTIMATES | {Need.UNCORRECTED})
# In the order in which ``auto`` prefers them, though it takes the exact method where that is quick.
_ENGINES = (_MEAN_FIELD, _STEP_RULE, _EXACT, _LISTED_STEPS, _RECURSION, _CHAIN, _SPECTRUM)
_HISTORIES = {ExponentialGrowth: Need.GROWTH, Skyline: Need.SKYLINE, Populations: Need.POPULATIONS}


class Choice(NamedTuple):
    """The method, and the notes that say why where the data decided it."""

    method: Method
    notes: tuple[str, ...] = ()


def choose_method(
    data: Data | Loci | Sequence[Tally], model: Model, options: RunOptions, question: Need
) -> Choice:
    """Chooses among the kinds of engine for an estimate, by rightness first and speed second.

    The method stays ``auto`` for data that fit infinite sites, for `choose_engine` to settle locus by locus.
    """
    if isinstance(data, Sequence):
        if (
            options.method not in ("auto", "spectrum")
            or options.trace
            or isinstance(model.demography, Populations)
        ):
            raise InputError("counts of alleles, as from a whole genome, serve only the method 'spectrum'")
        return Choice("spectrum")
    capable = _capable(data, model, options, question)
    if options.method == "spectrum" or not sequences_of(data):
        return Choice(options.method)
    if options.method == "auto" and _SPECTRUM in capable:
        verdict = weigh_recombination(data)
    else:
        verdict = require_one_genealogy(data, "ages" if question is Need.AGES else "likelihood on one tree")
    if verdict.recombining:
        return Choice("spectrum", verdict.notes)
    if options.method not in ("auto", "mcmc"):
        return Choice(options.method, verdict.notes)
    breaks_infinite_sites = any(each_locus(data, _breaks_infinite_sites))
    if options.method == "mcmc" or capable[0] is _CHAIN or (breaks_infinite_sites and _CHAIN in capable):
        return Choice("mcmc", verdict.notes)
    return Choice(capable[0].method if capable[0] is _SPECTRUM else "auto", verdict.notes)


def _breaks_infinite_sites(sample: Sample) -> bool:
    """Whether sites mutated again or variable ones have gaps, unless the user chose how to treat them."""
    if not sample.has_complete_columns:
        return True
    if sample.conflicts == "error":
        # This raises at the first conflict.
        _ = sample.gene_tree
    # Sites at fractions of a locus, as from ms, mutate once.
    can_repeat = sample.positions.dtype.kind != "f"
    return sample.conflicts != "drop" and (
        sample.loses_variable_columns or (can_repeat and not sample.fits_infinite_sites())
    )


@overload
def choose_engine(
    data: Data, model: Model, options: RunOptions, question: Literal[Need.AGES, Need.WEIGHTS]
) -> Sampled: ...
@overload
def choose_engine(
    data: Data | Loci,
    model: Model,
    options: RunOptions,
    question: Literal[Need.LIKELIHOOD, Need.MAXIMUM, Need.POSTERIOR],
    points: int = ...,
) -> LikelihoodEngine: ...
def choose_engine(
    data: Data | Loci, model: Model, options: RunOptions, question: Need, points: int = SCAN_POINTS
) -> LikelihoodEngine:
    """The engine under infinite sites or alleles, which will be asked for about so many ``points``."""
    capable = _capable(data, model, options, question)
    mutations = sum(each_locus(data, num_mutations))
    if isinstance(data, Loci):
        engines = [
            _for_one_locus(locus, model, options.fork(index), capable, points)
            for index, locus in enumerate(data.samples)
        ]
        return Joint(data, engines, model)
    if question is Need.MAXIMUM and _EXACT in capable and mutations == 0:
        return Exact(data, options)
    return _for_one_locus(data, model, options, capable, None if question is Need.MAXIMUM else points)


def _capable(data: Data | Loci, model: Model, options: RunOptions, question: Need) -> list[Abilities]:
    """The engines that can answer. Raises if there is none, or if the user's method is not among them."""
    needs = _needs(data, model, options, question)
    capable = [engine for engine in _ENGINES if needs <= engine.needs]
    _refuse_the_impossible(data, options.method, needs, capable)
    return capable


def _needs(data: Data | Loci, model: Model, options: RunOptions, question: Need) -> set[Need]:
    needs = {question, Need.ALLELES if isinstance(samples_of(data)[0], AlleleCounts) else Need.SITES}
    if model.fit_growth:
        needs.add(Need.UNKNOWN_GROWTH if question is Need.AGES else Need.GROWTH)
    if any(sample.dates for sample in sequences_of(data)):
        needs.add(Need.DATES)
    if options.trace is not None:
        needs.add(Need.TRACE)
    if not options.correct:
        needs.add(Need.UNCORRECTED)
    if model.process is not None:
        needs.add(Need.PROCESS)
    if not isinstance(model.demography, ConstantSize):
        needs.add(_HISTORIES[type(model.demography)])
    return needs


def _refuse_the_impossible(
    data: Data | Loci, method: Method, needs: set[Need], capable: list[Abilities]
) -> None:
    if Need.MAXIMUM in needs and all(
        isinstance(each, AlleleCounts) and each.num_alleles == each.n for each in samples_of(data)
    ):
        raise InputError(
            f"all {data.n:,} alleles are distinct, so the likelihood rises for ever and θ has no finite "
            "estimate; use the sequences themselves, under the infinite-sites model"
        )
    in_order = [need for need in Need if need in needs]
    if not capable:
        special = [need.value for need in in_order if need is not Need.SITES]
        raise InputError(f"no method can at once {' and '.join(special)}")
    if method == "auto":
        return
    name = "sd" if is_step_rule(method) else method
    # HUW and exact steps are worked out for Kingman's coalescent in one population.
    is_kingman_rule = method == "huw" or isinstance(method, ExactSteps)
    chosen = (
        _STEP_RULE if is_kingman_rule else next(each for each in (*capable, *_ENGINES) if each.method == name)
    )
    for need in in_order:
        if need not in chosen.needs:
            others = " or ".join(dict.fromkeys(repr(engine.method) for engine in capable))
            raise InputError(f"the method {name_of(method)!r} cannot {need.value}; use {others}")


def _for_one_locus(
    data: Data, model: Model, options: RunOptions, capable: list[Abilities], points: int | None
) -> Exact | Sampled:
    """``points`` is None for the search for a maximum, which chooses its own."""
    if has_process(model):
        return _under_process(data, model, options, _RECURSION in capable)
    if options.method == "exact":
        return Exact(data, options)
    if options.method != "auto":
        return Sampled(data, model, options)
    if _EXACT in capable:
        exact = Exact(data, options)
        evaluations = USUAL_NODES + 7 if points is None else min(points, USUAL_NODES)
        runs = 1 if evaluations == 1 else 2
        sampling_seconds = runs * SAMPLING_SECONDS_PER_EVENT * (data.n + num_mutations(data))
        is_quick = exact.predicted_seconds(evaluations) <= PATIENCE_SECONDS + 2 * sampling_seconds
        if is_quick and exact.bytes <= options.max_memory_gb * GB:
            return exact
    return Sampled(data, model, replace(options, method=capable[0].method))


def _under_process(data: Data, model: Model, options: RunOptions, can_sum: bool) -> Exact | Sampled:
    if can_sum and options.method in ("auto", "exact"):
        exact = Exact(data, options, model)
        # Either engine's time grows with the number of θ, so that does not enter the choice.
        is_quick = exact.predicted_seconds(1) <= PROCESS_PATIENCE_SECONDS
        if options.method == "exact" or (is_quick and exact.bytes <= options.max_memory_gb * GB):
            return exact
    return SampledProcess(data, model, replace(options, method="sd") if options.method == "auto" else options)
