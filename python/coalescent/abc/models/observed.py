"""The statistics of real data, checked against the design that was simulated."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from coalescent._util.wording import listed
from coalescent.abc.models.simulators import MsLoci, OverLoci
from coalescent.errors import InputError
from coalescent.io.reading import read
from coalescent.samples.sample import Sample
from coalescent.simulation.statistics import BY_DEME, POLARISED, summarise


def observe(
    loci: MsLoci, data: Any, populations: Sequence[str] | None, split: bool | None, options: dict[str, Any]
) -> dict[str, float]:
    sources, count = list(data) if isinstance(data, list | tuple) else [data], len(loci.lines)
    if len(sources) != count:
        raise InputError(f"give a file or Sample for each locus: the model has {count}, not {len(sources)}")
    if options and any(isinstance(each, Sample) for each in sources):
        raise InputError(f"{listed(list(options))} applies to reading a file, not to a Sample")
    samples = [each if isinstance(each, Sample) else read(each, **options) for each in sources]
    unrooted = any(sample.root == "unknown" for sample in samples)
    over, values = OverLoci(), {}
    for sample, sizes in zip(samples, loci.samples(), strict=True):
        order = _deme_order(sample, sizes, populations, loci.demes)
        kinds = [
            kind
            for kind in loci.kinds
            if not (unrooted and kind in POLARISED) and (order or kind not in BY_DEME)
        ]
        if not kinds:
            raise InputError(
                "the table's statistics all need ancestral states or demes, which the sample lacks"
            )
        values = summarise(sample, kinds, populations=order, split=split)
        over.add(np.array([list(values.values())]))
    return dict(zip(loci.columns(list(values)), over.result()[0].tolist(), strict=True))


def _deme_order(
    sample: Sample, sizes: list[int], given: Sequence[str] | None, demes: list[str] | None
) -> list[str] | None:
    """The sample's label for each deme, or None where only one deme is sampled."""
    if sample.n != sum(sizes):
        raise InputError(f"the sample has {sample.n} sequences, and the model {sum(sizes)}")
    sampled = [deme for deme, size in enumerate(sizes) if size]
    if len(sampled) == 1:
        return None
    if sample.populations is None:
        raise InputError(f"the model samples {len(sampled)} demes; give a population map")
    found = sample.population_sizes
    wanted = [sizes[deme] for deme in sampled]
    if given is not None:
        labels = [str(label) for label in given]
    elif demes and set(found) <= set(demes):
        labels = [demes[deme] for deme in sampled]
    elif set(found) <= {str(deme + 1) for deme in range(len(sizes))}:
        labels = [str(deme + 1) for deme in sampled]
    elif len(set(wanted)) == len(wanted):
        labels = list(found)
    else:
        raise InputError(
            f"say which of {listed(list(found))} is which deme: list them in the model's order as populations"
        )
    if [found[label] for label in labels] != wanted or len(set(labels)) < len(labels):
        has = listed([f"{found[label]} from {label}" for label in dict.fromkeys([*labels, *found])])
        raise InputError(
            f"the model samples {listed(wanted)} from its demes, but the sample has {has}. If only the order "
            "differs, list the labels in the model's order as populations"
        )
    by_deme = dict(zip(sampled, labels, strict=True))
    return [by_deme.get(deme, f"\0unsampled {deme}") for deme in range(len(sizes))]
