"""Where the circles of a haplotype network go. Lengths are in radii of a circle for one sequence, at most."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize

from coalescent._util.arrays import Floats, Integers
from coalescent._util.extras import require
from coalescent.descriptive.network import Network

MEDIAN_RADIUS, LEAST_RADIUS, GREATEST_RADIUS = 0.35, 0.45, 8.0
# A link with more mutations than this is drawn no longer, and has a number in place of ticks.
MAX_TICKS, TICK_SPACING = 10, 0.55
# What is always left free around a circle, and what is aimed at.
CLEARANCE, ROOM = 0.25, 0.8
# What is added to a link for each unit of the radius that its smaller side needs, and in a loop.
BRANCH_ROOM, LOOP_ROOM = 0.4, 2.5
# Branches of up to so many nodes are swung, and a crossing is as bad as so deep an intrusion.
MAX_SWUNG, CROSSING = 16, 3.0
# Two links of one node are spread to at least this angle, where there is room for it.
SPREAD = math.radians(60)
# A step of Kamada and Kawai costs the square of the nodes. This many squares take about a second.
MOST_WORK = 60_000_000


@dataclass(frozen=True, eq=False)
class Layout:
    """The centre and radius of each node, and each link's two nodes and the length of its marks."""

    centres: Floats
    radii: Floats
    ends: Integers
    marked: Floats

    @property
    def shortest(self) -> Floats:
        """The least distance between the centres of each link's nodes."""
        return np.asarray(self.radii[self.ends].sum(axis=1) + self.marked)


def radius_of(counts: Floats, greatest_count: float) -> Floats:
    """Areas go by counts, except that no circle is too small to show its colour."""
    return np.maximum(np.sqrt(counts) * min(1, GREATEST_RADIUS / math.sqrt(greatest_count)), LEAST_RADIUS)


def lay_out(network: Network) -> Layout:
    """A layout in which no circle touches another, or a link that is not its own."""
    counts = np.array([node.count for node in network.nodes], np.float64)
    radii = np.where(counts > 0, radius_of(counts, counts.max()), MEDIAN_RADIUS)
    index = {node.name: number for number, node in enumerate(network.nodes)}
    ends = np.array([[index[link.first], index[link.second]] for link in network.links], np.int64).reshape(
        -1, 2
    )
    marked = TICK_SPACING * (np.minimum([link.mutations for link in network.links], MAX_TICKS) + 1.0)
    if not len(ends):
        return Layout(np.zeros((1, 2)), radii, ends, marked)
    layout = Layout(np.zeros((len(radii), 2)), radii, ends, marked)
    steps = require("rustworkx", "plot").distance_matrix(_graph(ends, layout.shortest))
    # For each link, whether each node is nearer to its first end (−1) or to its second (1).
    sides = np.sign(steps[ends[:, 0]] - steps[ends[:, 1]]).astype(np.int64)
    lengths = _wanted_lengths(layout, sides)
    centres = _kamada_kawai(ends, lengths)
    for attempt in range(8):
        centres = _relieved(centres, layout, lengths)
        centres = _relieved(_swing_branches(centres, layout, lengths, sides), layout, lengths)
        if _crowding(centres, layout) > 1:
            centres, lengths = 1.03 * centres, 1.03 * lengths
        elif attempt > 0:
            break
    # Distances grow with the scale and circles do not, so this last step cannot fail.
    return Layout(_widest_across(centres * max(1, _crowding(centres, layout))), radii, ends, marked)


def _wanted_lengths(layout: Layout, sides: Integers) -> Floats:
    """Longer for more mutations, and where neighbours, whole branches or loops would not otherwise fit."""
    ends, radii = layout.ends, layout.radii
    areas = np.minimum((sides < 0) @ (radii + ROOM) ** 2, (sides > 0) @ (radii + ROOM) ** 2)
    beyond = np.sqrt(np.maximum(areas - (radii[ends].min(axis=1) + ROOM) ** 2, 0))
    # Between small and large circles alike, a loop must be open enough to show its ticks.
    bridges = {
        frozenset(pair) for pair in require("rustworkx", "plot").bridges(_graph(ends, layout.shortest))
    }
    in_loop = np.array([frozenset(pair) not in bridges for pair in ends.tolist()])
    wanted = layout.shortest + 1.5 * ROOM + np.maximum(BRANCH_ROOM * beyond, LOOP_ROOM * in_loop)
    around = np.bincount(ends.ravel(), (2 * radii[ends[:, ::-1]].clip(max=1.5) + ROOM).ravel())
    return np.asarray(np.maximum(wanted, around[ends].max(axis=1) / (1.7 * math.pi)))


def _graph(ends: Integers, lengths: Floats) -> Any:
    graph = require("rustworkx", "plot").PyGraph()
    graph.extend_from_weighted_edge_list(
        [(*pair, length) for pair, length in zip(ends.tolist(), lengths, strict=True)]
    )
    return graph


def _kamada_kawai(ends: Integers, lengths: Floats) -> Floats:
    """Kamada and Kawai's (1989) layout. It starts from a tree without crossings, and so ends with few."""
    rustworkx, graph = require("rustworkx", "plot"), _graph(ends, lengths)
    paths = rustworkx.floyd_warshall_numpy(graph, float)
    start = _equal_angles(paths, ends, lengths)
    size, root = len(paths), int(paths.sum(axis=1).argmin())
    placed = rustworkx.kamada_kawai_layout(
        graph,
        dict(enumerate((start / paths.max()).tolist())),
        {root},
        float,
        epsilon=1e-3,
        max_outer=min(30 * size, MOST_WORK // size**2),
    )
    centres = np.array([placed[node] for node in range(size)])
    found = np.linalg.norm(centres[ends[:, 0]] - centres[ends[:, 1]], axis=1)
    return np.asarray(centres * lengths.sum() / found.sum())


def _equal_angles(paths: Floats, ends: Integers, lengths: Floats) -> Floats:
    """The tree of shortest paths from the middle node, with an angle for each branch by its nodes."""
    depths = paths[paths.sum(axis=1).argmin()]
    steps = np.full_like(paths, np.inf)
    steps[ends[:, 0], ends[:, 1]] = steps[ends[:, 1], ends[:, 0]] = lengths
    parents, order = (steps + depths).argmin(axis=1), np.argsort(depths, kind="stable")
    weights = np.where(np.isin(np.arange(len(order)), parents[order[1:]]), 0.0, 1.0)
    for node in order[:0:-1]:
        weights[parents[node]] += weights[node]
    widths, free, centres = (
        weights * 2 * math.pi / weights[order[0]],
        np.zeros(len(order)),
        np.zeros((len(order), 2)),
    )
    for node in order[1:]:
        parent = parents[node]
        free[node], free[parent] = free[parent], free[parent] + widths[node]
        centres[node] = centres[parent] + steps[node, parent] * directions(free[node] + widths[node] / 2)
    return centres


def directions(angles: Floats) -> Floats:
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def norms(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(vectors[..., 0] ** 2 + vectors[..., 1] ** 2) + 1e-9)


def from_segments(points: Floats, starts: Floats, stops: Floats) -> tuple[Floats, Floats]:
    """The vector to each point from the nearest point of each segment, and how far along it that lies."""
    along, offset = stops - starts, points - starts
    share = ((offset[..., 0] * along[..., 0] + offset[..., 1] * along[..., 1]) / norms(along) ** 2).clip(0, 1)
    return offset - share[..., None] * along, share


def _gaps(centres: Floats, layout: Layout) -> tuple[Floats, Floats]:
    """From each centre to every other, and to every link that is not its own."""
    ends = layout.ends
    to_nodes = norms(centres[:, None] - centres)
    np.fill_diagonal(to_nodes, np.inf)
    to_links = norms(from_segments(centres[:, None], centres[ends[:, 0]], centres[ends[:, 1]])[0])
    to_links[ends.T, np.arange(len(ends))] = np.inf
    return to_nodes, to_links


def _crowding(centres: Floats, layout: Layout) -> float:
    """The least factor on all distances at which everything is clear."""
    (to_nodes, to_links), radii = _gaps(centres, layout), layout.radii[:, None]
    needs = (
        (radii + radii.T + CLEARANCE) / to_nodes,
        (radii + CLEARANCE) / to_links,
        layout.shortest / to_nodes[*layout.ends.T],
    )
    return float(max(each.max() for each in needs))


def _forks(centres: Floats, ends: Integers) -> tuple[Integers, Floats]:
    """The ends of each two links that leave a node side by side, and their distance at a wide angle."""
    stems, tips = ends.flatten(), ends[:, ::-1].flatten()
    arms = centres[tips] - centres[stems]
    order = np.lexsort((np.arctan2(arms[:, 1], arms[:, 0]), stems))
    stems, tips, reaches = stems[order], tips[order], norms(arms[order])
    degrees = np.bincount(stems).astype(np.int64)[stems]
    first: Integers = np.searchsorted(stems, stems).astype(np.int64)
    following: Integers = first + np.mod(np.arange(len(stems)) - first + 1, degrees)
    angles = np.minimum(np.where(degrees == 2, 2 * SPREAD, SPREAD), 1.6 * math.pi / degrees)
    spans = np.sqrt(reaches**2 + reaches[following] ** 2 - 2 * reaches * reaches[following] * np.cos(angles))
    return np.column_stack([tips, tips[following]])[degrees > 1], spans[degrees > 1]


def _relieved(centres: Floats, layout: Layout, lengths: Floats) -> Floats:
    """Pushes circles off each other and off links, and opens narrow forks. Links keep near their lengths."""
    (to_nodes, to_links), radii, ends = _gaps(centres, layout), layout.radii, layout.ends
    # Nothing moves further than this in either direction, so what is far apart now cannot meet.
    reach = 1.5
    near = ROOM + 3 * reach
    circles = np.argwhere(np.triu(to_nodes < radii[:, None] + radii + near))
    nodes, links = np.nonzero(to_links < radii[:, None] + near)
    forks, spans = _forks(centres, ends)
    # Every term is a spring from a point to a segment. Another node is a segment of no length.
    points = np.concatenate([nodes, circles[:, 0], ends[:, 0], forks[:, 0], ends[:, 0]])
    starts = np.concatenate([ends[links, 0], circles[:, 1], ends[:, 1], forks[:, 1], ends[:, 1]])
    stops = np.concatenate([ends[links, 1], starts[len(links) :]])
    rest = np.concatenate(
        [radii[nodes] + ROOM, radii[circles].sum(axis=1) + ROOM, layout.shortest + ROOM, spans, lengths]
    )
    pulls = np.arange(len(points)) >= len(points) - len(ends)
    stiffness = np.concatenate([np.ones(len(points) - len(ends) - len(spans)), 0.3 / spans, 0.2 / lengths])

    def energy(flat: Floats) -> tuple[float, Floats]:
        now = flat.reshape(-1, 2)
        away, share = from_segments(now[points], now[starts], now[stops])
        distances = norms(away)
        strain = np.where(pulls, distances - rest, np.minimum(distances - rest, 0))
        forces = (2 * stiffness * strain / distances)[:, None] * away
        moved = np.concatenate([points, starts, stops])
        shares = np.concatenate([forces, (share[:, None] - 1) * forces, -share[:, None] * forces])
        gradient = np.column_stack([np.bincount(moved, each, len(now)) for each in shares.T])
        return float(stiffness @ strain**2), gradient.ravel().astype(np.float64)

    flat = centres.ravel()
    bounds = Bounds(flat - reach, flat + reach)
    found = minimize(energy, flat, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 40})
    return np.asarray(found.x.reshape(-1, 2))


def crossings(starts: Floats, stops: Floats, other_starts: Floats, other_stops: Floats) -> Floats:
    """Whether segments cross other than at their ends."""

    def side(a: Floats, b: Floats, point: Floats) -> Floats:
        along, offset = b - a, point - a
        return np.asarray(along[..., 0] * offset[..., 1] - along[..., 1] * offset[..., 0])

    straddled = side(starts, stops, other_starts) * side(starts, stops, other_stops) < -1e-9
    return np.asarray(
        straddled & (side(other_starts, other_stops, starts) * side(other_starts, other_stops, stops) < -1e-9)
    )


def _swing_branches(centres: Floats, layout: Layout, lengths: Floats, sides: Integers) -> Floats:
    """Turns or mirrors each small, crowded or crossed branch about its stem, to the best free place."""
    centres, ends, radii = centres.copy(), layout.ends, layout.radii
    sizes = np.column_stack([(sides < 0).sum(axis=1), (sides > 0).sum(axis=1)])
    for link in np.argsort(-sizes.min(axis=1), kind="stable"):
        side = int(sizes[link].argmin())
        branch, (tip, stem) = sides[link] == 2 * side - 1, ends[link, [side, 1 - side]]
        own = branch[ends].any(axis=1)
        # A link in a loop has no branch of its own.
        if not branch.sum() <= MAX_SWUNG or (own & ~branch[ends].all(axis=1)).sum() > 1:
            continue
        arm = centres[tip] - centres[stem]
        horizon = norms(centres[branch] - centres[stem]).max() + lengths[link] + radii[branch].max() + ROOM
        nodes = ~branch & (norms(centres - centres[stem]) < horizon + radii)
        links = ~own & (norms(from_segments(centres[stem], *centres[ends.T])[0]) < horizon)
        nodes[stem] = False
        part = _Branch(np.append(np.flatnonzero(branch), stem), ends[own], np.flatnonzero(nodes), ends[links])
        present = part.trouble(centres[None, part.nodes], centres, radii)[0]
        if present <= ROOM - CLEARANCE:
            continue
        # As complex numbers, with the link along the real axis.
        heading = complex(*arm) / abs(complex(*arm))
        shape = (centres[branch] - centres[tip]) @ np.array([1, 1j]) / heading
        reaches = np.linspace(layout.shortest[link] + ROOM, 1.6 * lengths[link], 3)
        shapes = np.array([reach + each for reach in reaches for each in (shape, shape.conj())])
        turns = heading * np.exp(2j * np.pi * np.arange(36) / 36)
        moved = np.pad((turns[:, None, None] * shapes).reshape(-1, len(shape)), ((0, 0), (0, 1)))
        places = centres[stem] + np.stack([moved.real, moved.imag], axis=-1)
        trouble = part.trouble(places, centres, radii)
        if trouble.min() < present:
            effort = norms(places - centres[part.nodes]).mean(axis=1)
            centres[part.nodes] = places[(trouble + 1e-3 * effort).argmin()]
    return centres


class _Branch(NamedTuple):
    """The nodes of a branch with its stem last, its links, and the other nodes and links within its reach."""

    nodes: Integers
    ends: Integers
    other_nodes: Integers
    other_ends: Integers

    def trouble(self, places: Floats, centres: Floats, radii: Floats) -> Floats:
        """For each set of places for its nodes: how far it would intrude on others, and the links crossed."""
        own_ends = (self.ends.T[..., None] == self.nodes).argmax(axis=-1)
        own, own_radii = places[:, :-1, None], radii[self.nodes[:-1], None]
        starts, stops = (places[:, end, None] for end in own_ends)
        others, other_radii, other_links = (
            centres[self.other_nodes],
            radii[self.other_nodes],
            centres[self.other_ends.T],
        )
        intrusions = (
            own_radii + other_radii + ROOM - norms(own - others),
            own_radii + ROOM - norms(from_segments(own, *other_links)[0]),
            other_radii + ROOM - norms(from_segments(others, starts, stops)[0]),
            CROSSING * crossings(starts, stops, *other_links),
        )
        return np.asarray(sum(np.maximum(each, 0).sum(axis=(1, 2)) for each in intrusions))


def _widest_across(centres: Floats) -> Floats:
    centred = centres - centres.mean(axis=0)
    return np.asarray(centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1])
