"""The haplotype network. All of it but the key to the colours is drawn to one scale, so it can be resized."""

import math
from functools import lru_cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from coalescent._util.arrays import Floats
from coalescent.descriptive.network import Network
from coalescent.output.network_layout import (
    MAX_TICKS,
    MEDIAN_RADIUS,
    TICK_SPACING,
    Layout,
    directions,
    from_segments,
    lay_out,
    norms,
    radius_of,
)
from coalescent.output.plots.names import short_names
from coalescent.output.plots.pictures import Picture, Pictures, pictures
from coalescent.output.plots.style import BLACK, PALETTE, WHITE, ink_on, style_of

LINK = "#444444"
# With more haplotypes than this, only the commonest are named.
MAX_NAMED, COMMONEST = 80, 25
KEY_INCHES = 1.5

# Choosing the figure's size and drawing it both need the layout.
_layout = lru_cache(maxsize=1)(lay_out)


def _placed(path: Path, centre: Floats, scale: float) -> Path:
    return path.transformed(Affine2D().scale(scale).translate(*centre))


def _text(text: str, size: float) -> tuple[Path, Floats]:
    """Text as a shape around the origin, with half its width and height."""
    path = TextPath((0, 0), text, size=10)
    corners = np.asarray(path.vertices)[np.asarray(path.codes) != Path.CLOSEPOLY] * size / 10
    low, high = corners.min(axis=0), corners.max(axis=0)
    return _placed(path, -(low + high) / 2, size / 10), (high - low) / 2


def _add(ax: Axes, paths: list[Path], fill: str | list[str], edge: str = "none", width: float = 0) -> None:
    ax.add_collection(PathCollection(paths, facecolors=fill, edgecolors=edge, linewidths=width, zorder=2))


def draw_network(network: Network, ax: Axes, names: bool | None = None) -> None:
    """``names`` shows or hides those of all haplotypes. By default a large network names its commonest."""
    layout = _layout(network)
    low, high = _extent(layout)
    # Lines and letters keep their size on the page, at the size that the figure is meant to have.
    point = 1 / _points_per_unit(high - low)
    width = min(0.8, 0.15 / point)
    _draw_links(network, layout, ax, width, point)
    _draw_nodes(network, layout, ax, width)
    if names is not False:
        named = len(network.haplotypes)
        _draw_names(
            network, layout, ax, named if names or named <= MAX_NAMED else COMMONEST, min(7 * point, 1.8)
        )
    bottom, right = _draw_scale(network, ax, low, width, point)
    ax.update_datalim([(low[0], bottom), (max(high[0], right), high[1])])
    ax.margins(0.005)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    if network.populations:
        _draw_key(network.populations, ax)


def _clearest_stretch(layout: Layout, link: int) -> tuple[Floats, Floats]:
    """Where a link's marks go, and its direction. They leave the middle if another link comes near it."""
    starts, stops = layout.centres[layout.ends].transpose(1, 0, 2)
    length, marked = norms(stops[link] - starts[link]), layout.marked[link]
    along, slack = (stops[link] - starts[link]) / length, length - layout.shortest[link]
    shares = np.array([4, 3, 5, 2, 6, 1, 7, 0, 8]) / 8
    offsets = layout.radii[layout.ends[link, 0]] + marked / 2 + slack * shares
    marks = offsets[:, None] + np.linspace(-1, 1, 5) * (marked / 2 - TICK_SPACING)
    gaps = norms(from_segments((starts[link] + marks[..., None] * along)[:, :, None], starts, stops)[0])
    gaps[..., link] = np.inf
    return starts[link] + offsets[gaps.min(axis=(1, 2)).clip(max=1.0).argmax()] * along, along


def _draw_links(network: Network, layout: Layout, ax: Axes, width: float, point: float) -> None:
    ticks, numbers, discs = [], [], []
    for number, link in enumerate(network.links):
        middle, along = _clearest_stretch(layout, number)
        if link.mutations > MAX_TICKS:
            text, half = _text(str(link.mutations), min(7 * point, 1.6))
            numbers.append(_placed(text, middle, 1))
            discs.append(_placed(Path.unit_circle(), middle, float(norms(half)) + 0.1))
            continue
        across = 0.4 * np.array([along[1], -along[0]])
        for offset in (np.arange(link.mutations) - (link.mutations - 1) / 2) * TICK_SPACING:
            ticks.append([middle + offset * along - across, middle + offset * along + across])
    ax.add_collection(
        LineCollection(list(layout.centres[layout.ends]), colors=LINK, linewidths=width, zorder=1)
    )
    ax.add_collection(LineCollection(ticks, colors=BLACK, linewidths=width, zorder=1))
    _add(ax, discs, WHITE)
    _add(ax, numbers, BLACK)


def _draw_nodes(network: Network, layout: Layout, ax: Axes, width: float) -> None:
    styles = {label: style_of(number) for number, label in enumerate(network.populations)}
    slices, fills, symbols = [], [], []
    for node, centre, radius in zip(network.nodes, layout.centres, layout.radii, strict=True):
        if not node.populations:
            slices.append(Path.circle(centre, radius))
            fills.append(PALETTE[5] if node.count else BLACK)
        angle = 90.0
        for label, count in node.populations.items():
            (fill, symbol), span = styles[label], 360 * count / node.count
            whole = count == node.count
            slices.append(
                _placed(Path.unit_circle() if whole else Path.wedge(angle - span, angle), centre, radius)
            )
            fills.append(fill)
            if symbol:
                # The symbol goes in the greatest circle that the slice holds.
                sine = math.sin(math.radians(min(span, 180) / 2))
                room = radius if whole else radius * sine / (1 + sine)
                place = centre + (radius - room) * directions(np.radians(angle - span / 2))
                marker = MarkerStyle(symbol)
                shape = marker.get_path().transformed(marker.get_transform())
                symbols.append((_placed(shape, place, min(1.3 * room, 0.95)), ink_on(fill)))
            angle -= span
    _add(ax, slices, fills, BLACK, 0.6 * width)
    _add(ax, [path for path, _ in symbols], [ink for _, ink in symbols])


def _draw_names(network: Network, layout: Layout, ax: Axes, named: int, size: float) -> None:
    """Each name goes beside its circle, where it covers no circle or name, and if it can no link."""
    around = directions(np.linspace(0, 2 * math.pi, 32, endpoint=False))
    obstacles, radii, paths = layout.centres, layout.radii, []
    for node in range(named):
        centre, radius = layout.centres[node], layout.radii[node]
        full_size, full_half = _text(network.nodes[node].name, size)
        for scale, margin in ((1, 0.3), (0.75, 0.2), (0.75, -np.inf)):
            # A name is taken as three discs in a row.
            half = scale * full_half
            spine, thickness = np.outer([-1, 0, 1], [max(half[0] - half[1], 0), 0]), 1.25 * half[1]
            places = (
                centre + around * (radius + thickness + 0.15) + spine[2] * np.clip(2 * around[:, :1], -1, 1)
            )
            discs = (places[:, None] + spine)[:, :, None]
            to_circles = np.delete(norms(discs - obstacles) - radii, node, axis=2).min(
                axis=(1, 2), initial=np.inf
            )
            to_links = norms(from_segments(discs, *layout.centres[layout.ends.T])[0]).min(
                axis=(1, 2), initial=np.inf
            )
            free = (to_circles > thickness) & (to_links > thickness + margin)
            if free.any():
                place = places[np.where(free, np.minimum(to_circles, to_links), -1).argmax()]
                paths.append(_placed(full_size, place, scale))
                obstacles, radii = np.vstack([obstacles, place + spine]), np.append(radii, [thickness] * 3)
                break
    # A white rim parts a name from a link that passes behind it.
    _add(ax, paths, WHITE, WHITE, 1.2)
    _add(ax, paths, BLACK)


def _draw_scale(
    network: Network, ax: Axes, corner: Floats, width: float, point: float
) -> tuple[float, float]:
    """A row of keys to sizes, ticks and medians, below ``corner``. Returns its bottom and right end."""
    greatest = max(node.count for node in network.nodes)
    counts = [count for count in (1, 10, 100, 1000) if count <= greatest]
    radii = radius_of(np.array(counts, np.float64), greatest).tolist()
    entries = [
        (radius, WHITE, f"{count:,}" if count > 1 else "1 sequence")
        for count, radius in zip(counts, radii, strict=True)
    ]
    if len(network.haplotypes) < len(network.nodes):
        entries.append((MEDIAN_RADIUS, BLACK, "not sampled"))
    x, y = corner[0], corner[1] - max(radii) - 4 * point

    def caption(words: str, start: float) -> float:
        text = TextPath((0, -2.5), words, size=7)
        _add(ax, [_placed(text, np.array([start + 3 * point, y]), point)], BLACK)
        return start + float(text.get_extents().x1 + 13) * point

    for radius, fill, words in entries:
        _add(ax, [Path.circle((x + radius, y), radius)], fill, BLACK, 0.6 * width)
        x = caption(words, x + 2 * radius)
    lines = [[(x, y), (x + 2, y)], [(x + 1, y - 0.4), (x + 1, y + 0.4)]]
    ax.add_collection(LineCollection(lines, colors=[LINK, BLACK], linewidths=width))
    return y - max(radii) - 4 * point, caption("1 mutation", x + 2)


def _draw_key(labels: tuple[str, ...], ax: Axes) -> None:
    def dot(marker: str, size: float, fill: str, width: float) -> Line2D:
        return Line2D([], [], ls="", marker=marker, ms=size, mfc=fill, mec=BLACK, mew=width)

    handles = []
    for fill, symbol in map(style_of, range(len(labels))):
        disc = dot("o", 10, fill, 0.5)
        handles.append((disc, dot(symbol, 5, ink_on(fill), 0)) if symbol else (disc,))
    ax.legend(
        handles,
        short_names(labels, 22),
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
        fontsize=8,
        labelspacing=0.7,
        ncols=math.ceil(len(labels) / 25),
    )


def _extent(layout: Layout) -> tuple[Floats, Floats]:
    """The corners of the drawing, with room for names."""
    margins = layout.radii[:, None] + np.array([4.0, 2.0])
    return (layout.centres - margins).min(axis=0), (layout.centres + margins).max(axis=0)


def _points_per_unit(size: Floats) -> float:
    """A small network is enlarged towards 5.5 inches, and a large one is reduced to 12."""
    fitting = 72 / float(size.max())
    return min(max(5.5 * fitting, min(5, 12 * fitting)), 9)


@pictures.register
def _of_network(result: Network) -> Pictures:
    low, high = _extent(_layout(result))
    width, height = ((high - low) * _points_per_unit(high - low) / 72).tolist()
    labels = len(result.populations)
    height = max(height + 0.6, 0.2 * min(labels, 25) + 0.3)
    caption = (
        f"The {result.method} network. Each circle is a haplotype, and its area shows how many sequences "
        "have it. A tick or a number on a link counts mutations, and a black dot is a sequence that was "
        "not sampled."
    )
    width = max(width, 3.5) + KEY_INCHES * math.ceil(labels / 25)
    return {"network": Picture(draw_network, height, width, caption)}
