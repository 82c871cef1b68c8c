import itertools

import numpy as np
import pytest
import rustworkx
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_rgb
from scipy.sparse.csgraph import connected_components, shortest_path

import coalescent as co
from coalescent.descriptive import median_joining
from coalescent.output.figures import figure_of, rendered
from coalescent.output.network_layout import crossings, lay_out
from coalescent.output.plots.style import FILLS, style_of

ROWS = st.lists(st.text("ACG", min_size=4, max_size=4), min_size=2, max_size=8)


def adjacency(network):
    names = [node.name for node in network.nodes]
    lengths = np.zeros((len(names), len(names)))
    for link in network.links:
        lengths[names.index(link.first), names.index(link.second)] = link.mutations
    return lengths + lengths.T


def differences(network):
    cells = np.array([list(node.sequence) for node in network.nodes])
    return (cells[:, None] != cells).sum(axis=2)


def with_homoplasy(command, sites, seed):
    sample, rng = co.simulate(command, random_seed=seed)[0], np.random.default_rng(seed)
    cells = np.zeros((sample.n, sites), np.uint8)
    for column in sample.haplotypes[sample.row_haplotypes].T:
        cells[:, rng.integers(sites)] ^= column
    return co.Sample(cells, populations=sample.populations)


def test_three_equidistant_haplotypes_meet_at_their_median():
    network = co.network(co.Sample(["TAA", "ATA", "AAT"], [1, 3, 2], names="abc", populations="xyx"))
    assert [(node.name, node.count, node.sequence, node.members) for node in network.nodes] == [
        ("H1", 3, "ATA", ("b",)),
        ("H2", 2, "AAT", ("c",)),
        ("H3", 1, "TAA", ("a",)),
        ("m1", 0, "AAA", ()),
    ]
    assert [(link.first, link.second, link.positions) for link in network.links] == [
        ("H1", "m1", (2,)),
        ("H2", "m1", (3,)),
        ("H3", "m1", (1,)),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_data_that_fit_one_tree_give_that_tree(seed):
    sample = co.simulate("40 -t 12", random_seed=seed)[0]
    network = co.network(sample)
    assert len(network.links) == len(network.nodes) - 1
    assert sum(link.mutations for link in network.links) == sample.num_sites
    assert np.array_equal(shortest_path(adjacency(network)), differences(network))


@given(ROWS, st.integers(0, 2))
def test_the_spanning_network_links_what_no_shorter_steps_join(rows, epsilon):
    network = co.network(co.Sample(rows), epsilon=epsilon, medians=False)
    distances, links = differences(network), adjacency(network)
    for a, b in itertools.combinations(range(len(distances)), 2):
        parts = connected_components(distances < distances[a, b] - epsilon)[1]
        assert links[a, b] == (distances[a, b] if parts[a] != parts[b] else 0)


@given(ROWS, st.integers(0, 1))
def test_a_network_is_connected_has_no_idle_median_and_ignores_the_order_of_rows(rows, epsilon):
    network = co.network(co.Sample(rows), epsilon=epsilon)
    links = adjacency(network)
    assert connected_components(links)[0] == 1
    assert np.all((links[len(network.haplotypes) :] > 0).sum(axis=1) > 2)
    assert np.array_equal(links[links > 0], differences(network)[links > 0])
    assert sum(node.count for node in network.nodes) == len(rows)
    assert co.network(co.Sample(rows[::-1]), epsilon=epsilon).links == network.links


def distance_to_segment(point, start, stop):
    along = stop - start
    return np.linalg.norm(
        point - start - np.clip((point - start) @ along / (along @ along), 0, 1)[:, None] * along, axis=1
    )


@pytest.mark.parametrize(
    ("command", "sites", "haplotypes", "most_crossed"),
    [
        ("30 -t 3", 10, range(7, 16), 0),
        ("900 -t 30 -I 6 150 150 150 150 150 150 30 -G 6", 3000, range(280, 400), 0.03),
        ("600 -t 600 -G 5000", 5000, range(120, 220), 0.03),
        ("60 -t 25 -G 10", 25, range(15, 60), 0.5),
    ],
    ids=["small", "large", "star", "tangled"],
)
def test_no_circle_touches_another_or_a_link_that_is_not_its_own(command, sites, haplotypes, most_crossed):
    network = co.network(with_homoplasy(command, sites, 5))
    assert len(network.haplotypes) in haplotypes
    layout = lay_out(network)
    centres, radii = layout.centres, layout.radii
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2) - radii - radii[:, None]
    assert gaps[np.triu_indices(len(radii), 1)].min() > 0.2
    for ends in layout.ends:
        assert np.delete(distance_to_segment(centres, *centres[ends]) - radii, ends).min() > 0.2
    # Overlaps could also be avoided by drawing everything tiny.
    assert np.ptp(centres, axis=0).prod() < 30 * ((radii + 1) ** 2 * np.pi).sum()
    starts, stops = centres[layout.ends.T]
    assert crossings(starts[:, None], stops[:, None], starts, stops).sum() / 2 <= most_crossed * len(starts)
    counts = np.array([node.count for node in network.haplotypes])
    assert radii[: len(counts)] ** 2 / counts == pytest.approx(radii[0] ** 2 / counts[0])


# Machado's matrices on linear RGB, for normal sight, protanopia, deuteranopia and tritanopia.
SIGHTS = [
    np.eye(3),
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
]


@pytest.mark.parametrize("sight", SIGHTS)
def test_populations_can_be_told_apart_with_any_colour_vision(sight):
    assert len({style_of(number) for number in range(64)}) == 64
    linear = (np.array([to_rgb(fill) for fill in FILLS]) ** 2.2 @ np.transpose(sight)).clip(0, 1)
    x, y, z = np.cbrt(
        np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]]) @ linear.T
    )
    lab = np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])
    assert min(np.linalg.norm(one - two) for one, two in itertools.combinations(lab, 2)) > 12


def test_the_key_names_eighteen_populations_and_lies_on_the_page():
    network = co.network(with_homoplasy("90 -t 0.5 -I 18" + " 5" * 18 + " 6", 600, 1))
    figure = figure_of({"": network})
    figure.draw_without_rendering()
    key = figure.axes[0].get_legend()
    assert [text.get_text() for text in key.texts] == list(network.populations)
    assert all(figure.bbox.contains(*corner) for corner in key.get_window_extent().corners())


@pytest.mark.parametrize("rows", [["A", "A"], ["A", "C"], ["A" * 30, "C" * 30]])
def test_the_smallest_networks_are_drawn_and_written(rows, tmp_path):
    network = co.network(co.Sample(rows, [10**6, 1], populations=["$\\bad{$", "_x"]))
    assert rendered(figure_of({"": network}), "png")
    co.write_network(network, tmp_path / "n.nex")
    assert co.read(tmp_path / "n.nex").n == 10**6 + 1


def test_the_exports_read_back(cli, five_places, five_places_file, tmp_path):
    homes = dict(zip("ABCDE", ["St. John's; <north>", "a b", "a_b", "&\x07", "Åland"], strict=True))
    network = co.network(
        co.read(five_places_file, population_map={name: homes[name[0]] for name in five_places.names})
    )
    co.write_network(network, tmp_path / "n.graphml")
    [graph] = rustworkx.read_graphml(str(tmp_path / "n.graphml"))
    assert [node["count_St. John's; <north>"] for node in graph.nodes()] == [
        node.populations.get(homes["A"], 0) for node in network.nodes
    ]
    assert [edge["mutations"] for edge in graph.edges()] == [link.mutations for link in network.links]
    co.write_network(network, tmp_path / "n.nex")
    back = co.read(tmp_path / "n.nex")
    assert sorted(back.population_sizes.values()) == sorted(five_places.population_sizes.values())
    assert np.array_equal(adjacency(co.network(back)), adjacency(network))
    files = {
        flag: tmp_path / f"out.{ending}"
        for flag, ending in (("--graphml", "xml"), ("--nexus", "nex"), ("--csv", "csv"), ("--plot", "pdf"))
    }
    assert (
        len(cli("network", five_places_file, "--json", *itertools.chain(*files.items())).json["links"]) == 14
    )
    assert all(file.stat().st_size > 300 for file in files.values())


def test_an_export_does_not_replace_the_data(cli, five_places_file, tmp_path):
    copy = tmp_path / "data.fasta"
    copy.write_bytes(five_places_file.read_bytes())
    assert cli("network", copy, "--nexus", copy).status == 2
    assert copy.read_bytes() == five_places_file.read_bytes()


def test_bad_input_is_refused(five_places, tmp_path, monkeypatch):
    with pytest.raises(co.InputError, match="epsilon"):
        co.network(five_places, epsilon=-1)
    with pytest.raises(co.InputError, match="at most 1,000 haplotypes"):
        co.network(co.Sample(np.eye(1001, dtype=int)))
    with pytest.raises(co.InputError, match="graphml or nexus"):
        co.write_network(co.network(five_places), tmp_path / "n.txt")
    monkeypatch.setattr(median_joining, "MAX_MEDIANS", 0)
    with pytest.raises(co.InputError, match="--no-medians"):
        co.network(five_places)


def test_an_export_replaces_an_earlier_one_but_no_other_data(five_places, five_places_file, tmp_path):
    network, path = co.network(five_places), tmp_path / "n.nex"
    path.write_bytes(five_places_file.read_bytes())
    with pytest.raises(co.InputError, match="force"):
        co.write_network(network, path)
    co.write_network(network, path, force=True)
    co.write_network(co.network(co.Sample(["A", "C"])), path)
    assert co.read(path).n == 2
