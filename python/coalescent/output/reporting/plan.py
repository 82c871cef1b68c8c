"""`analyse`: every analysis that holds for the data, and the reason for leaving out each of the others."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from coalescent._util.checks import positive_number, truth
from coalescent._util.wording import listed
from coalescent.alignments.tallies import Tally
from coalescent.descriptive.describing import describe
from coalescent.descriptive.network import network
from coalescent.engines.options import RunOptions
from coalescent.engines.recombination import weigh_recombination
from coalescent.errors import InputError, Refusal
from coalescent.inference.ages.ancestry import ancestry
from coalescent.inference.clock import Clock, Rate
from coalescent.inference.dating import with_clock
from coalescent.inference.estimation import mle
from coalescent.inference.fit import GrowthFit
from coalescent.inference.guards import declared, refuse_haplotype_lists
from coalescent.inference.history.result import SkylineFit
from coalescent.inference.history.skyline import skyline
from coalescent.inference.migration.migration import migration
from coalescent.output.reporting import gene_flow, inferences
from coalescent.output.reporting.apart import apart, together
from coalescent.output.reporting.data import NETWORK, data_section, tallies_section, title_of
from coalescent.output.reporting.descriptions import DIVERSITY
from coalescent.output.reporting.methods import assumptions
from coalescent.output.reporting.report import Report
from coalescent.output.reporting.section import SIGNIFICANT, Section, sections_of
from coalescent.results.display import Displayed
from coalescent.samples.apart import population_sizes, require_labels
from coalescent.samples.data import checked_data, sequences_of
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample

Source = Sample | Loci | Sequence[Tally]
# Unless the user asks for every population, only so many of the largest are analysed apart.
MOST_POPULATIONS, LEAST_SEQUENCES = 8, 5
_APART = (
    "The populations clearly differ, so each was analysed apart, as if it had no immigrants. Immigrants "
    "raise θ and the TMRCA, and can look like a decline. To analyse all as one, give --pool (in Python, "
    "pool=True)."
)
_RATES = ("mutation_rate", "site_mutation_rate")


def analyse(
    sample: Sample | Loci | Sequence[Sample] | Sequence[Tally],
    *,
    mutation_rate: Rate | None = None,
    site_mutation_rate: Rate | None = None,
    generation_time: float | None = None,
    inheritance: str | None = None,
    pool: bool = False,
    random_sample: bool = False,
    by_population: bool = False,
    skip: Iterable[str] = (),
    level: float = 0.95,
    draws: int | None = None,
    seconds: float | None = None,
    random_seed: int | None = None,
    num_threads: int | None = None,
    callback: Callable[[Section], object] | None = None,
) -> Report:
    """Runs every analysis that holds for the data. `report` writes the result as a page.

    Parameters
    ----------
    by_population
        Analyses each population apart. Unless ``pool`` is set, that is done anyway if they clearly differ.
    skip
        The analyses to leave out, of ``describe``, ``network``, ``theta``, ``growth``, ``skyline``, ``tmrca``
        and ``migration``.
    draws, seconds, random_seed
        Each analysis gets this budget and this seed, so its own function repeats it.
    callback
        Is called with each section as soon as it is done.

    The other options are those of `ancestry`.
    """
    skipped = {skip} if isinstance(skip, str) else set(skip)
    if unknown := skipped - set(STEPS):
        raise InputError(
            f"the analyses to skip are among {', '.join(STEPS)}, not {listed(sorted(map(repr, unknown)))}"
        )
    if truth("by_population", by_population) & truth("pool", pool):
        raise InputError("analyse the populations apart or as one, not both")
    data = _checked(sample, inheritance, pool=pool, random_sample=random_sample)
    run = RunOptions.checked(draws=draws, seconds=seconds, random_seed=random_seed, num_threads=num_threads)
    clock = {
        "mutation_rate": mutation_rate,
        "site_mutation_rate": site_mutation_rate,
        "generation_time": generation_time,
    }
    keywords = clock | {
        "inheritance": inheritance,
        "pool": pool,
        "level": positive_number("the level", level, below=1),
        "draws": draws,
        "seconds": seconds,
        "random_seed": run.seed,
        "num_threads": num_threads,
    }
    plan = _Plan(data, keywords, by_population)
    plan.check_clock(clock)
    sections = []
    for section in plan.sections(skipped):
        sections.append(section)
        if callback:
            callback(section)
    return Report(title_of(plan.samples), tuple(sections), run.seed)


def _checked(sample: object, inheritance: str | None, **words: bool) -> Source:
    if isinstance(sample, list | tuple) and sample and all(isinstance(each, Tally) for each in sample):
        return sample
    data = checked_data(sample, loci=True)
    if not (loci := sequences_of(data)):
        raise InputError("a report needs sequences; for counts of alleles use mle")
    given: Any = {name: True for name, word in words.items() if truth(name, word)}
    if given:
        loci = [each.with_options(**given) for each in loci]
    rates = data.given_rates if isinstance(data, Loci) else None
    joined = declared(together(loci, rates), inheritance)
    assert isinstance(joined, Sample | Loci)
    return joined


def _left_out(name: str, title: str, reason: Refusal) -> Section:
    text = str(reason).removesuffix(".")
    # A message may start with a file's name or with θ, which keep their case.
    if (first := text.partition(" ")[0]).isascii() and first.isalpha():
        text = text[0].upper() + text[1:]
    return Section(name, title, f"{text}.", left_out=True, choices=reason.flags)


@dataclass
class _Plan:
    """Each step gives a result, or raises the reason for leaving it out."""

    data: Source
    keywords: dict[str, Any]
    by_population: bool
    # The populations whose growth was found, or "" for the whole sample.
    grown: set[str] = field(default_factory=set)
    # Those whose skyline shows a change of size.
    changed: set[str] = field(default_factory=set)

    @property
    def samples(self) -> list[Sample]:
        return [] if isinstance(self.data, Sequence) else sequences_of(self.data)

    @property
    def inheritance(self) -> str | None:
        return next((each.inheritance for each in self.samples), self.keywords["inheritance"])

    def check_clock(self, clock: dict[str, Any]) -> None:
        """Options that cannot go together are refused before the work."""
        Clock.checked(
            **clock, inheritance=self.inheritance, is_dated=any(each.dates for each in self.samples)
        )
        if self.by_population:
            require_labels(self.samples)

    def sections(self, skipped: set[str]) -> Iterator[Section]:
        read = tallies_section(self.data) if isinstance(self.data, Sequence) else data_section(self.samples)
        given = {name: self.keywords[name] for name in (*_RATES, "generation_time")}
        yield replace(read, methods=[*read.methods, *assumptions(self.inheritance, **given)])
        for name, (title, step) in STEPS.items():
            if name in skipped:
                continue
            try:
                yield from step(self)
            except Refusal as error:
                yield _left_out(name, title, error)

    def call(self, function: Callable[..., Displayed], data: object, *but: str, **more: Any) -> Displayed:
        offered = inspect.signature(function).parameters.keys() - set(but)
        return function(
            data, **{name: value for name, value in self.keywords.items() if name in offered}, **more
        )

    @property
    def loci(self) -> Sample | Loci:
        if isinstance(self.data, Sequence):
            raise InputError(
                "a whole genome is read as counts of alleles, and this needs the sequences; choose a stretch "
                "with --region"
            )
        return self.data

    def one_locus(self, what: str) -> Sample:
        if len(loci := sequences_of(self.loci)) > 1:
            raise InputError(
                f"each of the {len(loci):,} loci has its own {what}; for that, report on one alone"
            )
        return loci[0]

    def require_variation(self, data: Source) -> None:
        tallies = data if isinstance(data, Sequence) else [each.tally for each in sequences_of(data)]
        if not any(each.mutations.sum() for each in tallies):
            raise InputError("the sequences do not vary, so they say nothing about this")

    def describe(self) -> Iterator[Section]:
        # Without their counts, haplotypes would give a diversity and tests that mean nothing.
        refuse_haplotype_lists(self.loci)
        for section in sections_of(self.call(describe, self.loci)):
            try:
                if section.name == "neutrality":
                    self.require_contemporaries()
                yield section
            except InputError as error:
                yield _left_out(section.name, section.title, error)

    def require_contemporaries(self) -> None:
        # This refuses names that seem to end in dates.
        with_clock(self.loci)
        if any(each.dates for each in self.samples):
            raise InputError(
                "the tests assume that all sequences were sampled at one time, and these were not"
            )

    def network(self) -> list[Section]:
        sample = self.one_locus("network")
        self.require_variation(sample)
        sample.check_phased()
        try:
            verdict = weigh_recombination(sample)
        except InputError:
            # Where the cause of conflicts is open, the network's loops show them.
            return sections_of(network(sample))
        if verdict.recombining:
            raise InputError(
                f"{verdict.reason}, and a network of recombining sequences would not show their descent"
            )
        return sections_of(network(sample))

    def theta(self) -> list[Section]:
        return self.for_each(lambda _, data: self.call(mle, data, *self.unused_rates))

    def growth(self) -> list[Section]:
        def fit(label: str, data: Source) -> Displayed:
            self.require_variation(data)
            found = self.call(mle, data, *self.unused_rates, fit_growth=True)
            if isinstance(found, GrowthFit) and found.p_value <= SIGNIFICANT:
                self.grown.add(label)
            return found

        return self.for_each(fit)

    def skyline(self) -> list[Section]:
        def fit(label: str, data: Source) -> Displayed:
            self.require_variation(data)
            found = self.call(skyline, data)
            if isinstance(found, SkylineFit) and found.changed:
                self.changed.add(label)
            return found

        return self.for_each(fit)

    def tmrca(self) -> list[Section]:
        def ages(label: str, data: Source) -> Displayed:
            self.require_variation(data)
            # Constant size would make the ancestor of a grown population too old.
            return self.call(ancestry, data, fit_growth=label in self.grown)

        self.one_locus("common ancestor")
        [section] = self.for_each(ages)
        if unmodelled := sorted(self.changed - self.grown):
            where = f" in {listed(unmodelled)}" if any(unmodelled) else ""
            caveat = f"This does not allow for the change of size that the skyline shows{where}."
            section = replace(section, finding=f"{section.finding} {caveat}")
        return [section]

    def migration(self) -> list[Section]:
        if self.keywords["pool"] or any(each.pool for each in self.samples):
            raise InputError("the populations were pooled")
        self.require_variation(self.loci)
        # Without a split, a rate serves only the effective sizes.
        return sections_of(self.call(migration, self.loci, *self.unused_rates))

    @property
    def unused_rates(self) -> tuple[str, ...]:
        """`mle` has a use for a rate only with a generation time, or with dates."""
        return () if self.keywords["generation_time"] or any(each.dates for each in self.samples) else _RATES

    def for_each(self, analysis: Callable[[str, Source], Displayed]) -> list[Section]:
        """An analysis of one population: of the whole sample if that holds, and else of each population."""
        if self.by_population:
            return [apart(self.loci, analysis)]
        try:
            return sections_of(analysis("", self.data))
        except InputError as refusal:
            sizes = population_sizes(self.samples)
            largest = {label for label, n in sizes.most_common(MOST_POPULATIONS) if n >= LEAST_SEQUENCES}
            if "--by-population" not in refusal.flags or not largest:
                raise
        section = apart(self.loci, analysis, [label for label in sizes if label in largest])
        return [replace(section, notes=[_APART, *section.notes], choices=["--pool", *section.choices])]


# By the name under which each can be skipped: its title, and its step.
STEPS: dict[str, tuple[str, Callable[[_Plan], Iterable[Section]]]] = {
    "describe": (DIVERSITY, _Plan.describe),
    "network": (NETWORK, _Plan.network),
    "theta": (inferences.THETA, _Plan.theta),
    "growth": (inferences.GROWTH, _Plan.growth),
    "skyline": (inferences.SKYLINE, _Plan.skyline),
    "tmrca": (inferences.TMRCA, _Plan.tmrca),
    "migration": (gene_flow.TITLE, _Plan.migration),
}
