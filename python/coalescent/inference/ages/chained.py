"""The past under finite sites, from the draws of the Markov chain."""

from functools import partial
from typing import Any

import numpy as np

from coalescent._util.arrays import Alleles, Floats
from coalescent.alignments.alignment import BASES, BINARY
from coalescent.engines.finite_sites import Run, run_chain
from coalescent.engines.mcmc import Genealogies, summaries
from coalescent.engines.options import RunOptions
from coalescent.inference.ages.past import Change, Past, Question, lineage_counts
from coalescent.inference.ages.result import Root
from coalescent.inference.conditional import Conditional
from coalescent.inference.priors import ThetaPrior, integrate
from coalescent.inference.provenance import DataSummary, Provenance
from coalescent.models.model import Model
from coalescent.results.histograms import Histograms
from coalescent.results.trees import Mutation, Tree, tskit_positions
from coalescent.results.units import time_unit
from coalescent.samples.sample import Sample

MAX_ROOTS = 100


def draw_past(sample: Sample, model: Model, options: RunOptions, question: Question) -> Past:
    levels = [1] if sample.dates else lineage_counts(sample.n)
    theta = question.theta or ThetaPrior(question.prior, varies=True).table()
    run = run_chain(
        sample, model, options, theta=theta, rate=question.rate, groups=question.groups, levels=levels
    )
    draws, (trees,), summary = run.draws, run.draws.genealogies, DataSummary.of_run(sample, run)
    prior = None if question.theta else ThetaPrior(question.prior, run.rules_out_zero)
    doubts = integrate(Conditional(run), prior).doubts if prior and question.prior else ()

    seen, letters = summaries.mutation_ages(trees), _letters(sample)
    positions = sample.patterns.positions[seen.sites].tolist()
    thetas = draws.trace["theta"].ravel()
    # Each block has a row of draws for each age, and the θ and the 4N generations of those draws.
    of_trees, of_trace = (trees.thetas, trees.scales), (thetas, draws.scales.ravel())
    later = _dated_lineages(trees, lineage_counts(sample.n)[1:]) if sample.dates else {}
    blocks = [
        (seen.ages.T, *of_trees),
        (np.array([ages.ravel() for ages in draws.lineage_ages.values()]), *of_trace),
        *((ages[None], *of_trees) for ages in later.values()),
        *((ages.reshape(1, -1), *of_trace) for ages in draws.group_ages.values()),
    ]
    return Past(
        times=Histograms.of_draws(*(ages for ages, _, _ in blocks)),
        in_mutations=Histograms.of_draws(*(ages * theta for ages, theta, _ in blocks))
        if question.in_mutations
        else None,
        mutations=[
            Change(position, (letters[old], letters[new]), None)
            for position, (old, new) in zip(positions, seen.changes.tolist(), strict=True)
        ],
        lineages=[*levels, *later],
        theta=Histograms.of_draws(thetas[None]),
        prior=str(prior) if prior else None,
        roots=_roots(run),
        ancestral_states=_ancestral_states(run),
        ess=draws.ess,
        resample=partial(_trees, run),
        provenance=Provenance(summary, model, options, run.work, doubts),
        growth=Histograms.of_draws(draws.trace["growth"].reshape(1, -1)) if model.fit_growth else None,
        run=run,
        dated=Histograms.of_draws(*(ages * scale for ages, _, scale in blocks)) if run.calendar else None,
    )


def _dated_lineages(trees: Genealogies, counts: list[int]) -> dict[int, Floats]:
    """The age above which there are never more lineages, for each of the counts that every draw exceeds.

    These ages jump between sampling dates, so the chains are not asked to agree on them.
    """
    order = np.argsort(-trees.times, axis=1, kind="stable")
    is_ancestor = order > trees.children.shape[1]
    most = np.maximum.accumulate(1 + np.cumsum(np.where(is_ancestor, 1, -1), axis=1), axis=1)
    rows = np.arange(len(trees))
    reached = [count for count in counts if count < most[:, -1].min()]
    return {count: trees.times[rows, order[rows, (most > count).argmax(axis=1)]] for count in reached}


def _letters(sample: Sample) -> str:
    """The chain's four bases in the user's alphabet. It takes 0 and 1 for A and G."""
    return "0?1?" if sample.alphabet == BINARY else BASES


def _roots(run: Run) -> tuple[Root, ...]:
    (sample,), (trees,) = run.samples, run.draws.genealogies
    found, letters = summaries.roots(trees), np.array(list(_letters(sample)))
    cells = run.loci[0].patterns.cells[:, trees.variable_sites]

    def names(sequence: Alleles) -> tuple[str, ...]:
        return tuple(sample.names[row] for row in np.flatnonzero((cells >> sequence & 1).all(axis=1)))

    return tuple(
        Root(None, probability, "".join(letters[sequence]), names(sequence))
        for sequence, probability in zip(
            found.sequences[:MAX_ROOTS], found.probabilities.tolist(), strict=False
        )
    )


def _ancestral_states(run: Run) -> tuple[dict[str, Any], ...]:
    (sample,), (trees,) = run.samples, run.draws.genealogies
    positions, letters = sample.patterns.positions[trees.variable_sites].tolist(), _letters(sample)
    return tuple(
        {"position": position, "probabilities": {base: p for base, p in zip(letters, row, strict=True) if p}}
        for position, row in zip(positions, summaries.ancestral_states(trees).tolist(), strict=True)
    )


def _trees(run: Run, count: int, seed: int) -> list[Tree]:
    """Draws that the chain kept, in random order. None is repeated before all have been given."""
    (sample,), (drawn,) = run.samples, run.draws.genealogies
    positions, length = tskit_positions(sample.patterns.positions, sample.patterns.length)
    names, letters, trees = sample.sequence_names, _letters(sample), []
    unit = run.calendar.unit if run.calendar else time_unit(sample.inheritance)
    for draw in np.resize(np.random.default_rng(seed).permutation(len(drawn)), count):
        scale, own = (
            float(drawn.scales[draw]) if run.calendar else 1.0,
            slice(*drawn.offsets[draw : draw + 2]),
        )
        columns = (drawn.sites, drawn.nodes, drawn.mutation_times, drawn.changes)
        mutations = tuple(
            Mutation(positions[site].item(), node, time * scale, letters[old], letters[new])
            for site, node, time, (old, new) in zip(
                *(column[own].tolist() for column in columns), strict=True
            )
            # A site that the file does not list has no position.
            if site < positions.size
        )
        children, theta = drawn.children[draw].astype(np.int64), float(drawn.thetas[draw])
        trees.append(Tree(names, children, drawn.times[draw] * scale, mutations, theta, length, unit))
    return trees
