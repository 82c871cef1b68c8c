"""Users' names as labels: short enough to fit, and still distinct."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from os.path import commonprefix

from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import FT2Font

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
    if max(map(len, names), default=0) <= most:
        return names
    # The shared start is cut where a word ends, so that a number stays whole.
    shared = len(re.sub(r"[^\W_]*$", "", commonprefix(names))) if len(names) > 1 else 0
    rests = [f"…{name[shared:]}" for name in names] if shared > 3 else names
    labels = []
    for index, name in enumerate(rests):
        neighbours = rests[max(index - 1, 0) : index] + rests[index + 1 : index + 2]
        parting = max((len(commonprefix([name, other])) for other in neighbours), default=0)
        if len(name) > most and parting >= most - 2:
            head = most // 3
            name = f"{name[:head]}…{name[min(parting - head, len(name) - most + head + 1) :]}"
        labels.append(name if len(name) <= most else f"{name[: most - 1]}…")
    return labels


def width_points(labels: Sequence[str], size: float) -> float:
    """The width of the widest label, in letters of this size."""
    return size * max((sum(map(_advance, label)) for label in labels), default=0.0)


@cache
def _advance(letter: str) -> float:
    font: FT2Font = get_font(findfont(FontProperties()))
    font.set_size(100, 72)
    # A letter that the font lacks has the index of the box that is drawn for it.
    return font.load_glyph(font.get_char_index(ord(letter))).linearHoriAdvance / 65536 / 100
