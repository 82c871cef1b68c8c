"""The input files of IM, IMa, IMa2 and IMa3: populations, and then each locus with its sequences."""

import re
from dataclasses import replace

from coalescent._util.wording import listed, quoted
from coalescent.alignments.alignment import Rows, check_rows
from coalescent.errors import InputError
from coalescent.io._shared import whole
from coalescent.io.phylip import named_sequences

_LOCUS = r"[ \t]*(\S+)((?:[ \t]+[0-9]+){2,})[ \t]+([IHSJ])([0-9]*)(?:[ \t]+A\S*)?(?:[ \t]+([0-9.]+).*)?[ \t]*"


def parse(text: str) -> list[Rows]:
    lines = [line for line in text.split("\n") if line.strip() and not line.lstrip().startswith("#")]
    start = next((at for at, line in enumerate(lines) if at > 1 and re.fullmatch(_LOCUS, line, re.I)), None)
    if start is None:
        raise InputError("the IMa file has no line that names its populations before the first locus")
    # IMa2 has a tree of the populations after their names, and the older programs have none.
    labels = next(
        (line.split() for line in lines[start - 2 :: -1] if "(" not in line and line.strip() != "0"), []
    )
    loci, skipped, place = [], [], start
    for number in range(1, whole("the number of loci", lines[start - 1].strip()) + 1):
        found = re.fullmatch(_LOCUS, lines[place], re.IGNORECASE) if place < len(lines) else None
        if not found:
            raise InputError(
                f"locus {number} has no line with its name, sizes and model; the file may be cut off"
            )
        name, model, scalar = found[1], found[3].upper(), found[5]
        *sizes, length = (whole(f"a size of locus {quoted(name)}", word) for word in found[2].split())
        if len(sizes) != len(labels):
            raise InputError(f"locus {quoted(name)} has {len(sizes)} sample sizes for {listed(labels)}")
        check_rows(sum(sizes), length)
        place += 1
        if model == "S":
            skipped.append(name)
            place += sum(sizes)
            continue
        if model == "J":
            # Each line has the numbers of repeats of linked microsatellites before its sequence.
            for at, line in enumerate(lines[place : place + sum(sizes)], place):
                lines[at] = f"{line[:10]:10}{line.split()[-1]}"
        names, sequences, used = named_sequences(lines, sum(sizes), length, f"locus {quoted(name)}", place)
        place += used
        populations = [label for label, size in zip(labels, sizes, strict=True) for _ in range(size)]
        loci.append(
            Rows(
                sequences, names, populations=populations, locus=name, inheritance=_inheritance(name, scalar)
            )
        )
    if not loci:
        raise InputError("the IMa file has only microsatellites, and no sequences")
    if skipped:
        loci[0] = replace(loci[0], notes=(f"Left out the microsatellite loci: {listed(skipped)}.",))
    return loci


def _inheritance(name: str, scalar: str | None) -> str | None:
    """The file gives a locus's θ relative to an autosome's, which is the same for mitochondria and the Y."""
    if re.fullmatch(r"0?\.250*", scalar or ""):
        return "y" if re.match(r"(?i)(?:chr)?y(?:$|[\W_0-9]|chr)|sry|zfy|nry", name) else "mitochondrial"
    if re.fullmatch(r"0?\.750*", scalar or ""):
        return "x"
    return "autosomal" if re.fullmatch(r"1(?:\.0*)?", scalar or "") else None
