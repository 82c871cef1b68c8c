"""The two kinds of data for analyses: sequences under infinite sites, counts under infinite alleles."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar, overload

from coalescent import _core
from coalescent._util.wording import listed
from coalescent.errors import InputError, UnreliableError
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample

Data = Sample | AlleleCounts
T = TypeVar("T")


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


def locus_name(loci: Loci, index: int) -> str:
    """The locus's file if it came from one, and otherwise its number."""
    locus = loci.samples[index]
    return (isinstance(locus, Sample) and locus.source) or f"locus {index + 1}"


@contextmanager
def about_locus(data: Data | Loci, index: int) -> Iterator[None]:
    """Makes a refusal name the locus that it is about, where there are several."""
    try:
        yield
    except (InputError, UnreliableError) as error:
        if isinstance(data, Loci):
            raise type(error)(f"{locus_name(data, index)}: {error}") from None
        raise


def each_locus(data: Data | Loci, function: Callable[[Any], T]) -> list[T]:
    """The function's value for each locus. A refusal names its locus."""
    values = []
    for index, locus in enumerate(samples_of(data)):
        with about_locus(data, index):
            values.append(function(locus))
    return values


def merged_notes(loci: Loci, notes: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Each locus's notes under its name. One that several loci share stands once."""
    names: dict[str, list[str]] = {}
    for index, own in enumerate(notes):
        for note in own:
            names.setdefault(note, []).append(locus_name(loci, index))
    return tuple(f"{listed(where, 3)}: {note}" for note, where in names.items())
