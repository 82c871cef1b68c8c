"""The statistics of real data, computed as the model's own are."""

import glob
import os
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from coalescent._util.checks import truth
from coalescent._util.wording import counted, listed
from coalescent.abc.models.comparable import Comparable, comparable
from coalescent.abc.models.simulators import MsLoci, OverLoci
from coalescent.errors import InputError
from coalescent.io.reading import read_loci
from coalescent.models.ms_command import MsCommand
from coalescent.samples.sample import Sample
from coalescent.simulation.statistics import BY_DEME, POLARISED, choose, summarise

# These kinds are sums over sites, and so grow in proportion to the length of a locus.
ADDITIVE = {"pi", "ss", "thetaW", "thetaH", "H", "pi_within", "pi_between", "site_classes"}
ADDITIVE |= {"sfs", "folded_sfs", "joint_sfs"}
# These depend on the length in other ways, and so need nearly the whole locus.
UNSCALABLE, NEARLY_WHOLE = ("haplotypes", "haplotype_diversity", "Fs", "raggedness"), 0.9
# These cannot be had from genotypes without phase.
PHASED = (*UNSCALABLE, "R2")


class Observed(dict[str, float]):
    """Holds statistics by name, and in ``notes`` what was done to the data to get them."""

    notes: Sequence[str] = ()


def expand(source: Any) -> list[Any]:
    """Returns the files that match a pattern such as ``loci/*.fasta``, with locus2 before locus10."""
    if not isinstance(source, str | os.PathLike) or os.path.exists(source):
        return [source]
    pattern = os.fspath(source)
    if glob.escape(pattern) == pattern:
        return [source]
    if not (files := glob.glob(pattern)):
        raise InputError(f"no file matches {pattern}")
    return sorted(files, key=lambda file: re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), file))


def read_samples(data: Any, options: Mapping[str, Any]) -> list[Sample]:
    """Reads a file, a folder, a pattern or a `Sample`, or a list of them, into a sample for each locus."""
    sources = [
        each for given in (data if isinstance(data, list | tuple) else [data]) for each in expand(given)
    ]
    if not any(isinstance(each, Sample) for each in sources):
        return read_loci(sources, **options)
    if options:
        raise InputError(f"{listed(list(options))} applies to reading a file, not to a Sample")
    return [
        sample for each in sources for sample in ([each] if isinstance(each, Sample) else read_loci(each))
    ]


def chosen_sizes(sample: Sample, populations: Sequence[str] | None) -> dict[str, int]:
    """Returns the sequences of each of those populations, or of all. It is empty if there are no labels."""
    found = sample.population_sizes
    if populations is None or not found:
        return found
    if (
        isinstance(populations, str)
        or not np.iterable(populations)
        or len(set(populations)) < len(populations)
    ):
        raise InputError(f"populations are a list of different labels, not {populations!r}")
    if absent := [label for label in populations if str(label) not in found]:
        where = sample.source or "the sample"
        raise InputError(f"{where} has no population {listed(absent)}; it has {listed(list(found), 20)}")
    return {str(label): found[str(label)] for label in populations}


def observe(
    models: Sequence[MsLoci], samples: Sequence[Sample], populations: Sequence[str] | None, split: bool | None
) -> Observed:
    """Returns the statistics of the samples for a table of these models, which share their design."""
    loci, split = models[0], None if split is None else truth("split", split)
    if len(samples) != len(loci.lines):
        raise InputError(
            f"give a file or Sample for each locus: the model has {len(loci.lines)}, not {len(samples)}"
        )
    designs, orders, compared = loci.samples(), [], []
    for sample, sizes, command in zip(samples, designs, loci.commands(), strict=True):
        orders.append(_deme_order(sample, sizes, populations, loci.demes))
        labels = None if populations is None else chosen_sizes(sample, populations)
        compared.append(_compared(sample, labels, command))
    kinds = _usable_kinds(loci.kinds, samples, float(np.mean([each.share for each in compared])), all(orders))

    over, values = OverLoci(), {}
    for locus, (each, sizes, order) in enumerate(zip(compared, designs, orders, strict=True)):
        # A model that recombines makes conflicting sites of its own, and counts each of them once.
        recombines = any(model.recombines(locus) for model in models)
        as_read = not samples[locus].phased or (split is None and recombines)
        values = summarise(each.sample, kinds, populations=order, split=False if as_read else split)
        for name in choose(sizes, [kind for kind in kinds if kind in ADDITIVE]).names:
            values[name] /= each.share
        over.add(np.array([list(values.values())]))
    observed = Observed(zip(loci.columns(list(values)), over.result()[0].tolist(), strict=True))
    observed.notes = _notes(compared)
    return observed


def _compared(sample: Sample, labels: Collection[str] | None, command: MsCommand) -> Comparable:
    if sample.dates is not None and "-times" not in command.flags:
        raise InputError(
            f"{sample.source or 'the sample'} was taken from {sample.dates.span}, and the model samples at "
            "one time; give the model -times or sampling_times, or ignore the dates with dates = 'none'"
        )
    if not (minor_count := command.value_of("-F") or "0").isdecimal():
        raise InputError("to compare data with the model, its -F must be a fixed whole number")
    made = comparable(sample, labels, int(minor_count))
    # A model with a fixed number of sites has no rate that the lost columns could bias.
    return made._replace(share=1.0) if command.value_of("-s") else made


def _usable_kinds(kinds: list[str], samples: Sequence[Sample], share: float, has_demes: bool) -> list[str]:
    left_out: set[str] = set()
    if any(sample.root == "unknown" for sample in samples):
        left_out.update(POLARISED)
    if not all(sample.phased for sample in samples):
        left_out.update(PHASED)
    if not has_demes:
        left_out.update(BY_DEME)
    if share < NEARLY_WHOLE:
        left_out.update(UNSCALABLE)
    if left_out.issuperset(kinds):
        raise InputError(
            "the table's statistics all need what the data lack: a root, demes, phase or a whole locus"
        )
    return [kind for kind in kinds if kind not in left_out]


def _notes(compared: Sequence[Comparable]) -> list[str]:
    notes = []
    if filled := sum(each.filled for each in compared):
        notes.append(f"filled in {counted(filled, 'missing base')} from the most similar sequences")
    if (share := np.mean([each.share for each in compared])) < 0.995:
        notes.append(
            f"{share:.0%} of the sites could be analysed, so sums such as pi and ss were scaled up to the "
            "whole locus, to which the model's rates refer"
        )
    return notes


def _deme_order(
    sample: Sample, sizes: list[int], given: Sequence[str] | None, demes: list[str] | None
) -> list[str] | None:
    """Returns the sample's label for each deme, or None where only one deme is sampled."""
    found, where = chosen_sizes(sample, given), sample.source or "the sample"
    if (n := sum(found.values()) or sample.n) != sum(sizes):
        raise InputError(f"{where} has {n} sequences, and the model {sum(sizes)}")
    sampled = [deme for deme, size in enumerate(sizes) if size]
    if len(sampled) == 1:
        return None
    if not found:
        raise InputError(f"the model samples {len(sampled)} demes; give a population map")
    wanted = [sizes[deme] for deme in sampled]
    if given is None and demes and set(found) <= set(demes):
        labels = [demes[deme] for deme in sampled]
    elif given is None and set(found) <= {str(deme + 1) for deme in range(len(sizes))}:
        labels = [str(deme + 1) for deme in sampled]
    elif given is not None or len(set(wanted)) == len(wanted):
        labels = list(found)
    else:
        raise InputError(
            f"say which of {listed(list(found))} is which deme: list them in the model's order as populations"
        )
    if [found.get(label) for label in labels] != wanted:
        has = listed([f"{found.get(label, 0)} from {label}" for label in dict.fromkeys([*labels, *found])])
        raise InputError(
            f"the model samples {listed(wanted)} from its demes, but {where} has {has}. If only the order "
            "differs, list the labels in the model's order as populations"
        )
    by_deme = dict(zip(sampled, labels, strict=True))
    return [by_deme.get(deme, f"\0unsampled {deme}") for deme in range(len(sizes))]
