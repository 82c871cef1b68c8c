"""Users' names as labels: short enough to fit, and still distinct."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from coalescent.output.plots.style import literal


def short_names(names: Sequence[str], most: int = 28) -> list[str]:
    """Labels of about ``most`` characters. A long name loses what it shares with the others."""
    distinct = sorted(set(names))
    short = dict(zip(distinct, _shortened(distinct, most), strict=True))
    uses, seen = Counter(short.values()), Counter[str]()
    for name, label in short.items():
        if uses[label] > 1:
            seen[label] += 1
            short[name] = f"{label} #{seen[label]}"
    return [literal(short[name], most + 8) for name in names]


def _shortened(names: list[str], most: int) -> list[str]:
    """``names`` are sorted, so each shares its longest start with a neighbour."""
    if (longest := max(map(len, names), default=0)) <= most:
        return names
    # No more of the shared start goes than must, and it is cut where a word ends.
    start = _shared_start(names[0], names[-1]) if len(names) > 1 else ""
    cuts = [0, *(gap.end() for gap in re.finditer(r"[\W_]+", start))]
    shared = next((cut for cut in cuts if longest - cut < most), cuts[-1])
    rests = [f"…{name[shared:]}" for name in names] if shared > 3 else names
    labels = []
    for index, name in enumerate(rests):
        neighbours = rests[max(index - 1, 0) : index] + rests[index + 1 : index + 2]
        parting = max((len(_shared_start(name, other)) for other in neighbours), default=0)
        if len(name) > most and parting >= most - 2:
            head = most // 3
            name = f"{name[:head]}…{name[min(parting - head, len(name) - most + head + 1) :]}"
        labels.append(name if len(name) <= most else f"{name[: most - 1]}…")
    return labels


def _shared_start(first: str, second: str) -> str:
    return "".join(a for a, _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False)))
