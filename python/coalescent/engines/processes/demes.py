"""Matches the populations in the data with the demes of a model."""

from collections.abc import Sequence

import numpy as np

from coalescent._util.arrays import Integers, totals
from coalescent._util.wording import counted, listed
from coalescent.errors import InputError
from coalescent.models.demography import Populations
from coalescent.samples.sample import Sample

_NAME_THEM = "with --population-order A,B,… (in Python, population_order=)"


def with_names(populations: Populations, samples: Sequence[Sample]) -> Populations:
    """Names each deme after a population in the data, unless the demes have names.

    Labels that are the demes' numbers keep their places, so an empty deme of ``ms`` stays empty. Other labels
    are taken as they first appear, and the demes that are left over are unsampled.
    """
    count = len(populations.sizes)
    if populations.names is not None:
        return populations
    # A population that was chosen alone keeps the row that it has among all.
    whole = (sample.with_options(population=None) for sample in samples)
    labels = list(dict.fromkeys(label for sample in whole for label in sample.population_sizes))
    if not labels:
        return populations
    if len(labels) > count:
        raise InputError(
            f"the data have {len(labels)} populations ({listed(labels)}), but the model has {count}; "
            f"give it a row for each or, if only some are analysed, name its rows {_NAME_THEM}"
        )
    numberings = [[str(first + deme) for deme in range(count)] for first in (1, 0)]
    fitting = [numbers for numbers in numberings if set(labels) <= set(numbers)]
    # ms counts from 1, and has no counts. GENETREE's files have counts, and may start at either number.
    if len(fitting) == 2 and any(sample.has_counts for sample in samples):
        raise InputError(
            f"the populations {listed(labels)} could be numbered from 0 or from 1; name all {count}, "
            f"sampled or not, {_NAME_THEM}"
        )
    unsampled = [f"unsampled {deme}" for deme in range(len(labels) + 1, count + 1)]
    return Populations(
        populations.sizes, populations.migration, fitting[0] if fitting else labels + unsampled
    )


def counts_by_deme(sample: Sample, names: Sequence[str] | None, demes: int) -> Integers:
    """The sequences at each node of the gene tree (a row) in each deme (a column)."""
    tree = sample.gene_tree
    if demes == 1 and (names is None or sample.populations is None):
        return tree.counts[:, None]
    if sample.populations is None or names is None:
        raise InputError(
            f"the model has {counted(demes, 'population')}, but the data have no population labels; "
            "give them with --population-map (in Python, population_map=)"
        )
    columns = {name: deme for deme, name in enumerate(names)}
    if strangers := [label for label in sample.population_sizes if label not in columns]:
        raise InputError(
            f"the model's populations are {listed(list(names))}, but the data have {listed(strangers)}"
        )
    cells = tree.row_nodes * demes + np.array([columns[label] for label in sample.populations], np.int64)
    return totals(cells, sample.row_counts, tree.counts.size * demes).reshape(-1, demes)


def check_lineages_meet(populations: Populations, sampled: Integers) -> None:
    """Refuses migration under which a sample from those demes might have no common ancestor."""
    reaches = np.eye(len(populations.sizes), dtype=bool) | (np.array(populations.migration) > 0)
    for _ in range(len(reaches).bit_length()):
        reaches = reaches @ reaches
    visited = reaches[sampled].any(axis=0)
    if not reaches[visited].all(axis=0).any():
        raise InputError(
            "with this migration the lineages may never meet: going back in time, there must be a population "
            "that all of them can reach"
        )
