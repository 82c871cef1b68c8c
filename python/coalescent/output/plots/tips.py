"""The table beside a tree's tips: their names, their populations and their counts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, cast

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.transforms import Affine2D, Affine2DBase, ScaledTranslation, blended_transform_factory

from coalescent.output.plots.names import short_names
from coalescent.output.plots.style import BLACK, GREY, PALE, WHITE, ink_on, room, style_of, width_points

# Sizes are in points.
LETTERS, LEAST_LETTERS, BAR, GAP = 7.5, 4.5, 45, 5
MAX_POPULATIONS = 40


class Tips:
    """A row for each tip, from the top. Its height in the Axes is its number.

    ``homes`` has each tip's sequences by population, and ``populations`` their labels in the sample's order.
    Each population has a column, so any number of them can be told apart without their colours.
    """

    def __init__(
        self,
        names: Sequence[str],
        counts: Sequence[int],
        homes: Sequence[Mapping[str, int]],
        populations: Sequence[str],
        *,
        named: bool,
    ) -> None:
        self.counts, self.names = counts, short_names(names) if named else []
        self.headings = short_names(populations[:MAX_POPULATIONS], 20) if len(populations) > 1 else []
        if len(populations) > MAX_POPULATIONS:
            self.headings[-1] = f"{len(populations) - MAX_POPULATIONS + 1:,} others"
        column = {label: min(index, MAX_POPULATIONS - 1) for index, label in enumerate(populations)}
        self.cells = Counter[tuple[int, int]]()
        for row, home in enumerate(homes if self.headings else ()):
            for label, count in home.items():
                self.cells[row, column[label]] += count
        self._has_copies = max(counts) > 1
        self._cell = max(11, 3 + width_points([f"{count:,}" for count in self.cells.values()], LETTERS - 1))

    @property
    def width_inches(self) -> float:
        bars = GAP + BAR + width_points([f"{max(self.counts):,}"], LETTERS) if self._has_copies else 0
        return (2 * GAP + width_points(self.names, LETTERS) + self._cell * len(self.headings) + bars) / 72

    @property
    def heading_inches(self) -> float:
        return (GAP + max(width_points(self.headings, LETTERS), LETTERS)) / 72

    def row_points(self, ax: Axes) -> float:
        """The height that each row will have, once the headings and the axis have theirs."""
        return 72 * (room(ax)[1] - max(self.heading_inches, 0.3) - 0.75) / (len(self.counts) + 0.4)

    def draw(self, ax: Axes) -> None:
        """Rows that are too low for letters go without them."""
        size = min(LETTERS, self.row_points(ax) / 1.1)
        is_legible = size >= LEAST_LETTERS and bool(self.names)
        # Across, this counts points from the right edge of the Axes.
        edge_of_axes = ScaledTranslation(1, 0, cast(Affine2DBase, ax.transAxes))
        across = Affine2D().scale(1 / 72) + ax.figure.dpi_scale_trans + edge_of_axes
        beside = blended_transform_factory(across, ax.transData)

        def write(x: float, row: int, text: str, **settings: Any) -> None:
            if is_legible:
                settings.setdefault("size", size)
                ax.text(x, row, text, transform=beside, va="center_baseline", **settings)

        def head(x: float, text: str, **settings: Any) -> None:
            ax.annotate(text, (1, 1), (x, 2), "axes fraction", "offset points", size=LETTERS, **settings)

        def fill(boxes: list[tuple[float, float, float, float]], **settings: Any) -> None:
            corners = [[(a, low), (b, low), (b, high), (a, high)] for a, b, low, high in boxes]
            shapes = PolyCollection(corners, transform=beside, clip_on=False, in_layout=False, **settings)
            ax.add_collection(shapes, autolim=False)

        for row, name in enumerate(self.names):
            write(GAP / 2, row, name)
        left = GAP + (width_points(self.names, size) if is_legible else 0)
        edges = [left + self._cell * column for column in range(len(self.headings) + 1)]
        for edge, heading in zip(edges, self.headings, strict=False):
            head(edge + self._cell / 2, heading, rotation=90, ha="center", va="bottom")
        fill(
            [(edge + 1, edge + self._cell - 1, -0.5, len(self.counts) - 0.5) for edge in edges[:-1]],
            fc="#F3F3F3",
        )
        fills = [_fill(column) for _, column in self.cells]
        fill([(edges[at] + 1, edges[at + 1] - 1, row - 0.46, row + 0.46) for row, at in self.cells], fc=fills)
        if self._has_copies:
            for ((row, at), count), shade in zip(self.cells.items(), fills, strict=True):
                middle = edges[at] + self._cell / 2
                write(middle, row, f"{count:,}", ha="center", size=size - 1, color=ink_on(shade))
            start = edges[-1] + GAP
            ends = [start + BAR * count / max(self.counts) for count in self.counts]
            fill([(start, end, row - 0.35, row + 0.35) for row, end in enumerate(ends)], fc=GREY)
            head(start, "sequences", va="bottom")
            for row, (end, count) in enumerate(zip(ends, self.counts, strict=True)):
                write(end + 2, row, f"{count:,}", color=BLACK)
        ax.set(ylim=(len(self.counts) - 0.4, -0.8), yticks=[])
        ax.spines["left"].set_visible(False)


def _fill(population: int) -> str:
    """As in the network, though white would not show here."""
    fill = style_of(population)[0]
    return PALE if fill == WHITE else fill
