"""A haplotype network as GraphML, for Cytoscape or Gephi, and as NEXUS, for PopART."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from coalescent._util.files import PathLike, write_text
from coalescent._util.wording import printable
from coalescent.descriptive.network import Network
from coalescent.errors import InputError
from coalescent.io.outputs import protect_data

ENDINGS = {".graphml": "graphml", ".xml": "graphml", ".nex": "nexus", ".nexus": "nexus", ".nxs": "nexus"}
_NEXUS_START = "#NEXUS\n[The variable sites of the haplotypes, from coalescent network]"
_GRAPHML_TYPES = {int: "int", str: "string"}


def write_network(
    network: Network, path: PathLike, format: str | None = None, *, force: bool = False
) -> None:
    """Writes ``"graphml"`` or PopART's ``"nexus"``, by default as the name's ending says.

    A file of sequence data is replaced only with ``force``, or if it is an earlier export.
    """
    format = format or ENDINGS.get(Path(path).suffix.lower())
    if format not in ("graphml", "nexus"):
        raise InputError("a network is written as graphml or nexus; end the name in .graphml or .nex")
    protect_from_export(path, force=force)
    write_text(path, as_graphml(network) if format == "graphml" else as_nexus(network))


def protect_from_export(path: PathLike, *, force: bool) -> None:
    if Path(path).is_file():
        with open(path, "rb") as file:
            is_export = file.read(len(_NEXUS_START)) == _NEXUS_START.encode()
        protect_data(path, force=force or is_export)


def as_graphml(network: Network) -> str:
    root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    graph, keys = ElementTree.Element("graph", edgedefault="undirected"), dict[tuple[str, str], str]()

    def add(tag: str, attributes: dict[str, str], values: dict[str, int | str]) -> None:
        element = ElementTree.SubElement(graph, tag, attributes)
        for name, value in values.items():
            if (tag, name) not in keys:
                keys[tag, name] = f"d{len(keys)}"
                declared = {
                    "for": tag,
                    "attr.name": printable(name),
                    "attr.type": _GRAPHML_TYPES[type(value)],
                }
                ElementTree.SubElement(root, "key", declared, id=keys[tag, name])
            ElementTree.SubElement(element, "data", key=keys[tag, name]).text = printable(str(value))

    for record in network.records():
        add("node", {"id": record["node"]}, record)
    for link in network.links:
        values: dict[str, int | str] = {
            "mutations": link.mutations,
            "positions": " ".join(map(str, link.positions)),
        }
        add("edge", {"source": link.first, "target": link.second}, values)
    root.append(graph)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def as_nexus(network: Network) -> str:
    """The haplotypes at the variable sites and their counts by population, for PopART to join anew."""
    haplotypes, labels = network.haplotypes, network.populations
    # PopART reads nucleotides most surely, and cannot read a matrix without columns.
    rows = [f"{node.name} {node.sequence.translate(str.maketrans('01', 'AT')) or 'A'}" for node in haplotypes]
    counts = [[node.populations.get(label, 0) for label in labels] or [node.count] for node in haplotypes]
    lines = [
        _NEXUS_START,
        "BEGIN TAXA;",
        f"DIMENSIONS NTAX={len(haplotypes)};",
        "TAXLABELS",
        *(node.name for node in haplotypes),
        ";\nEND;\n",
        "BEGIN CHARACTERS;",
        f"DIMENSIONS NCHAR={max(len(network.positions), 1)};",
        "FORMAT DATATYPE=DNA MISSING=? GAP=-;",
        "MATRIX",
        *rows,
        ";\nEND;\n",
        "BEGIN TRAITS;",
        f"Dimensions NTRAITS={len(counts[0])};",
        "Format labels=yes missing=? separator=Comma;",
        f"TraitLabels {' '.join(_words(labels or ['all']))};",
        "Matrix",
        *(f"{node.name} {','.join(map(str, row))}" for node, row in zip(haplotypes, counts, strict=True)),
        ";\nEND;\n",
    ]
    return "\n".join(lines)


def _words(labels: Sequence[str]) -> list[str]:
    """Labels as single, distinct words, since a space or a semicolon would end one."""
    words: list[str] = []
    for label in labels:
        word = re.sub(r"[^\w.\-]", "_", label)
        while word in words:
            word += "_"
        words.append(word)
    return words
