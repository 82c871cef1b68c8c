"""The alignments in the XML files of BEAST 1 and 2, with their weights and their dates."""

import re
from typing import TYPE_CHECKING

import numpy as np

from coalescent._util.wording import quoted
from coalescent.alignments.alignment import Rows, check_rows
from coalescent.alignments.dates import written_dates
from coalescent.errors import InputError
from coalescent.io._shared import VARIABLE_ONLY, YEARS_IN, whole

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_NUMBER = r"-?[0-9]{1,12}(?:\.[0-9]*)?(?:[eE][+-]?[0-9])?"


def parse(text: str) -> list[Rows]:
    from xml.etree import ElementTree

    # Entities can be declared nowhere else, so none is ever expanded.
    if "<!DOCTYPE" in text:
        raise InputError("the XML has a DOCTYPE, which may define entities and is not read; remove it")
    try:
        document = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"the XML is damaged: {error}") from None
    holders = [element for element in document.iter() if element.find("sequence") is not None]
    if not holders:
        raise InputError("the XML has no <sequence> elements, so it is not a BEAST file with an alignment")
    dates = _dates_of_taxa(document) or _dates_of_trait(document)
    return [
        _rows(document, each, each.get("id") or str(number), dates) for number, each in enumerate(holders, 1)
    ]


def _rows(document: "Element", alignment: "Element", locus: str, dates: dict[str, str]) -> Rows:
    if (kind := alignment.get("dataType", "nucleotide")).lower() not in ("nucleotide", "binary"):
        raise InputError(f"the alignment's dataType is {quoted(kind)}; only nucleotides can be analysed")
    names, sequences = [], []
    for sequence in alignment.findall("sequence"):
        taxon = next((element.attrib for element in sequence.findall("taxon")), {})
        names.append(sequence.get("taxon") or taxon.get("idref") or taxon.get("id") or sequence.get("id", ""))
        sequences.append("".join((sequence.get("value") or "".join(sequence.itertext())).split()))
    users = [alignment, *(element for element in document.iter() if _refers(element, alignment))]

    # A correction for ascertainment lists the patterns that could not be seen, in columns of their own.
    ascertained = [
        each for each in users if each.get("ascertained") == "true" or each.tag == "ascertainedPatterns"
    ]
    for each in ascertained[:1]:
        first, end = (whole(name, each.get(name, "0")) for name in ("excludefrom", "excludeto"))
        sequences = [sequence[:first] + sequence[max(first, end) :] for sequence in sequences]
    if "weights" in alignment.attrib:
        sequences = _repeated(sequences, _numbers("weights", alignment.attrib["weights"]))
    constant = _constant_sites(users)
    notes: tuple[str, ...] = ()
    if constant:
        notes = (
            f"The file's weights add {sum(constant):,} constant sites, which are counted in the length.",
        )
    elif ascertained:
        notes = (VARIABLE_ONLY,)
    return Rows(
        sequences,
        names,
        notes=notes,
        sites_only=bool(constant or ascertained),
        length=len(sequences[0]) + sum(constant) if constant else None,
        locus=locus,
        dates=[dates.get(name, "") for name in names] if dates else None,
        unlisted_bases=constant if len(constant) == 4 else None,
    )


def _refers(element: "Element", alignment: "Element") -> bool:
    """Whether the element is built on the alignment, which it may name or hold."""
    name = alignment.get("id")
    if name and element.get("data") == f"@{name}":
        return True
    return any(child is alignment or (name and child.get("idref") == name) for child in element)


def _numbers(what: str, text: str) -> tuple[int, ...]:
    return tuple(
        whole(f"each of the {what}", word.removesuffix(".0")) for word in text.replace(",", " ").split()
    )


def _constant_sites(users: list["Element"]) -> tuple[int, ...]:
    """The invariant sites with each base: BEAST 2's constantSiteWeights, or BEAST 1's constantPatterns."""
    for element in users:
        text = element.get("constantSiteWeights")
        for holder in (element.find("constantSiteWeights"), element.find("counts/parameter")):
            if holder is not None and (element.tag == "constantPatterns" or holder.tag != "parameter"):
                text = holder.get("value") or holder.text
        if text:
            return _numbers("weights of constant sites", text)
    return ()


def _repeated(sequences: list[str], weights: tuple[int, ...]) -> list[str]:
    """Each column as often as its weight says."""
    if any(len(sequence) != len(weights) for sequence in sequences):
        raise InputError(f"there are {len(weights):,} weights, but not as many columns in every sequence")
    check_rows(len(sequences), sum(weights))
    cells = (
        np.frombuffer(sequence.encode("ascii", "backslashreplace")[: len(weights)], np.uint8)
        for sequence in sequences
    )
    return [row.repeat(weights).tobytes().decode() for row in cells]


def _dates_of_taxa(document: "Element") -> dict[str, str]:
    """BEAST 1 gives each taxon its date, which may be uncertain by some time after it."""
    dated = {taxon.get("id", ""): date for taxon in document.iter("taxon") for date in taxon.findall("date")}
    texts = {name: date.get("value", "").strip() for name, date in dated.items()}
    if not all(re.fullmatch(_NUMBER, text) for text in texts.values()):
        return texts
    directions = {date.get("direction", "forwards") for date in dated.values()}
    if len(directions) > 1:
        raise InputError("some dates run forwards and some backwards")
    bounds = []
    for name, date in dated.items():
        years, spread = (
            YEARS_IN.get(date.get("units", "").removesuffix("s"), 1.0),
            date.get("uncertainty") or date.get("precision", ""),
        )
        time = float(texts[name])
        bounds.append(
            (years * time, years * (time + (float(spread) if re.fullmatch(_NUMBER, spread) else 0)))
        )
    return dict(zip(dated, written_dates(bounds, directions != {"backwards"}), strict=True))


def _dates_of_trait(document: "Element") -> dict[str, str]:
    """BEAST 2 lists the dates in one trait, as numbers or in the form that ``dateFormat`` gives."""
    kinds = ("date", "date-forward", "date-backward", "age")
    trait = next((element for element in document.iter() if element.get("traitname") in kinds), None)
    if trait is None:
        return {}
    pairs = (pair.rpartition("=") for pair in (trait.get("value") or trait.text or "").split(","))
    texts = {name.strip(): text.strip() for name, _, text in pairs if name.strip()}
    if not all(re.fullmatch(_NUMBER, text) for text in texts.values()):
        order = "".join(dict.fromkeys(re.findall("[yMd]", trait.get("dateFormat", ""))))
        return {name: _in_order(text, order) for name, text in texts.items()}
    years = YEARS_IN.get(trait.get("units", "").removesuffix("s"), 1.0)
    bounds = [(years * float(text),) * 2 for text in texts.values()]
    return dict(zip(texts, written_dates(bounds, trait.get("traitname") in kinds[:2]), strict=True))


def _in_order(text: str, order: str) -> str:
    """A date whose parts stand in this order of y, M and d, as year, month and day."""
    parts = re.findall(r"[0-9]+|[A-Za-z]+", text)
    if len(parts) != 3 or len(order) != 3:
        return text
    return "-".join(parts[order.index(letter)] for letter in "yMd")
