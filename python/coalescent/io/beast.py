"""The alignments in the XML files of BEAST 1 and 2."""

import re
from xml.etree import ElementTree

from coalescent._util.wording import quoted
from coalescent.alignments.alignment import Rows
from coalescent.errors import InputError
from coalescent.io._shared import choose


def parse(text: str, contig: str | None = None) -> Rows:
    # Entities can be declared nowhere else, so none is ever expanded.
    if "<!DOCTYPE" in text:
        raise InputError("the XML has a DOCTYPE, which may define entities and is not read; remove it")
    try:
        document = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"the XML is damaged: {error}") from None
    holders = [element for element in document.iter() if element.find("sequence") is not None]
    alignments = {element.get("id") or str(number): element for number, element in enumerate(holders, 1)}
    if not alignments:
        raise InputError("the XML has no <sequence> elements, so it is not a BEAST file with an alignment")
    alignment = alignments[choose("alignment", list(alignments), contig)]
    if (kind := alignment.get("dataType", "nucleotide")).lower() not in ("nucleotide", "binary"):
        raise InputError(f"the alignment's dataType is {quoted(kind)}; only nucleotides can be analysed")
    names, sequences = [], []
    for sequence in alignment.findall("sequence"):
        taxon = next((element.attrib for element in sequence.findall("taxon")), {})
        names.append(sequence.get("taxon") or taxon.get("idref") or taxon.get("id") or sequence.get("id", ""))
        sequences.append(sequence.get("value") or "".join(sequence.itertext()))
    note = "The file gives sampling dates, which are ignored: the model takes all sequences from the present."
    return Rows(sequences, names, notes=(note,) * bool(re.search(r"""<date\b|traitname=["']date""", text)))
