"""The two kinds of data for analyses: sequences under infinite sites, counts under infinite alleles."""

from collections.abc import Iterator
from typing import Any, overload

from coalescent import _core
from coalescent.errors import InputError
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample

Data = Sample | AlleleCounts


@overload
def checked_data(data: object) -> Data: ...
@overload
def checked_data(data: object, *, loci: bool) -> Data | Loci: ...
def checked_data(data: object, *, loci: bool = False) -> Data | Loci:
    """With ``loci``, a list of samples or `Loci` will do as well."""
    if loci and isinstance(data, Loci | list | tuple):
        return data if isinstance(data, Loci) else Loci(data)
    if not isinstance(data, Data):
        raise InputError(
            f"expected a Sample, such as read() returns, or AlleleCounts, not a {type(data).__name__}"
        )
    return data


def samples_of(data: Data | Loci) -> tuple[Data, ...]:
    return data.samples if isinstance(data, Loci) else (data,)


def sequences_of(data: Data | Loci) -> list[Sample]:
    """Every locus, or none if the data are allele counts."""
    return [each for each in samples_of(data) if isinstance(each, Sample)]


def num_mutations(data: Data | Loci) -> int:
    """The mutations between the sample and its ancestor that the model sees."""
    if isinstance(data, Loci):
        return sum(map(num_mutations, data.samples))
    return data.num_alleles - 1 if isinstance(data, AlleleCounts) else data.gene_tree.num_mutations


def models(data: Data) -> Iterator[_core.Model]:
    """The core's model for each possible root."""
    if isinstance(data, AlleleCounts):
        yield _core.Model.infinite_alleles(list(data.counts))
    else:
        tree = data.gene_tree
        yield from (
            _core.Model.infinite_sites(tree, root) for root in range(1 if tree.rooted else len(tree.counts))
        )


def describe(data: Data | Loci) -> dict[str, Any]:
    """The fields of a `Result` that describe the data."""
    common = {"n": data.n, "length": data.length, "loci": 1}
    if isinstance(data, Loci):
        each = [describe(sample) for sample in data.samples]
        notes = data.notes + tuple(
            f"Locus {number}: {note}" for number, one in enumerate(each, 1) for note in one["notes"]
        )
        summed = {
            "loci": len(each),
            "mutations": sum(one["mutations"] for one in each),
            "root": None,
            "treatment": None,
            "reliable": all(one["reliable"] for one in each),
        }
        return common | summed | {"model": each[0]["model"], "notes": notes}
    if isinstance(data, AlleleCounts):
        return common | {
            "model": "infinite-alleles",
            "mutations": num_mutations(data),
            "root": None,
            "treatment": None,
            "reliable": True,
            "notes": data.notes,
        }
    done = data.treatment
    notes = done.notes + data.notes
    return common | {
        "model": "infinite-sites",
        "mutations": done.mutations,
        "root": data.root,
        "treatment": done,
        "reliable": done.reliable,
        "notes": notes,
    }
