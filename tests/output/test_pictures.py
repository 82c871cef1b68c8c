"""Every registered picture is drawn, on small and on crowded data, and its labels are measured."""

import io
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import coalescent as co
from coalescent.abc.fits.checks import PredictiveOverview
from coalescent.descriptive.overview import Overview
from coalescent.output.comparison import Compared
from coalescent.output.figures import figure_of
from coalescent.output.plots.names import short_names
from coalescent.output.plots.pictures import pictures
from coalescent.output.plots.style import finish, plain_number
from coalescent.output.plots.summary_tree import fork_ages
from coalescent.output.reporting.section import sections_of
from oracles.examples import TWO, dated_fasta
from oracles.labels import drawn_labels, faults

RUN = {"random_seed": 1, "num_threads": 1}
SHORT = {"draws": 300, **RUN}
PREFIX = "Coregonus_clupeaformis_voucher_ROM_Ichthyology_"


def ward():
    return co.datasets.load("griffiths-tavare-1994", inheritance="mitochondrial")


def small():
    return co.datasets.load("wakeley-2009")


def two():
    return co.Sample([*TWO.values()], names=[*TWO], populations=[name[:-2] for name in TWO])


def crowded(n, theta, places):
    """Long names that share their start, positions of five digits, and many populations."""
    [drawn] = co.simulate(f"{n} 1 -t {theta}", random_seed=n)
    rows = np.repeat(drawn.haplotypes, drawn.counts, axis=0)
    return co.Sample(
        rows,
        names=[f"{PREFIX}{number}|COI-5P" for number in range(n)],
        positions=16_000 + np.arange(rows.shape[1]),
        populations=[f"Great Bear Lake, station {number % places}" for number in range(n)],
        pool=True,
    )


def dated(**options):
    return co.read(io.BytesIO(dated_fasta(**options).encode()), dates="names", inheritance="haploid")


def apart(analysis, sample, **options):
    return Compared({label: analysis(part, **options) for label, part in sample.by_population().items()})


@cache
def study():
    tutorial = co.abc.Study("tutorial")
    table, observed = co.abc.simulate(tutorial.models, 10_000, **RUN), tutorial.observed()
    return table, observed, co.abc.fit(table, observed, model="B")


EXAMPLES = {
    "gene tree": lambda: co.TreeDiagram(ward()),
    "gene tree of one haplotype": lambda: co.TreeDiagram(co.Sample(["ACGT"] * 3)),
    "gene tree of 18 places": lambda: co.TreeDiagram(crowded(200, 3, 18)),
    "gene tree of 50 places": lambda: co.TreeDiagram(crowded(100, 40, 50)),
    "overview": lambda: Overview(two()),
    "description": lambda: co.describe(two(), simulations=0, permutations=0),
    "description of 18 places": lambda: co.describe(crowded(90, 5, 18), simulations=0, permutations=0),
    "description of loci": lambda: co.describe([ward(), small()], simulations=0),
    "network": lambda: co.network(crowded(90, 5, 18)),
    "likelihood": lambda: co.likelihood(ward(), 4, method="sd", draws=2000, **RUN),
    "curve": lambda: co.likelihood_curve(small(), [1e-3, 2e-3, 3e-3]),
    "surface": lambda: co.likelihood_surface(small(), [1, 3, 9], [0, 5, 50], draws=500, **RUN),
    "fit": lambda: co.mle(small()),
    "growth": lambda: co.mle(two(), pool=True, fit_growth=True, method="mcmc", **SHORT),
    "spectrum fit": lambda: co.mle(ward(), method="spectrum", **RUN),
    "spectrum": lambda: example("spectrum fit").spectrum,
    "posterior": lambda: co.posterior(small()),
    "ages": lambda: co.ancestry(crowded(40, 5, 18), mutation_rate=1e-6, method="mcmc", **SHORT),
    "ages of many": lambda: co.ancestry(crowded(140, 10, 3), 10, draws=300, **RUN),
    "dated ages": lambda: co.ancestry(dated(), site_mutation_rate=0.002, **SHORT),
    "skyline": lambda: co.skyline(ward(), mutation_rate=1e-7, generation_time=1, **SHORT),
    "dated skyline": lambda: co.skyline(dated(), site_mutation_rate=0.002, **SHORT),
    "migration": lambda: co.migration(two(), split=True, **SHORT),
    "fits compared": lambda: apart(co.mle, crowded(72, 2, 18), **RUN),
    "ages compared": lambda: apart(co.ancestry, two(), mutation_rate=1e-6, **SHORT),
    "skylines compared": lambda: apart(co.skyline, two(), **SHORT),
    "curves compared": lambda: apart(co.likelihood_curve, crowded(40, 2, 10), thetas=[1, 2, 3]),
    "likelihoods compared": lambda: apart(co.likelihood, two(), theta=1),
    "recursion": lambda: co.Recursion(small()),
    "mean": lambda: co.mean(small(), 2, lambda trees: trees.time[:, :3], draws=100, **RUN),
    "race": lambda: co.compare(small(), 2, draws=2000, **RUN),
    "benchmark": lambda: co.benchmark(sizes=[5, 6, 7], data_sets=1, draws=100, seconds=0.002, **RUN),
    "abc posterior": lambda: study()[2],
    "abc choice": lambda: co.abc.choose_model(*study()[:2]),
    "abc validation": lambda: co.abc.validate(study()[0], 10, random_seed=1),
    "abc comparison": lambda: co.abc.compare(study()[0], 5, transforms=["none", "log"], random_seed=1),
    "abc fit": lambda: co.abc.goodness_of_fit(*study()[:2], model="B", random_seed=1),
    "abc predictions": lambda: co.abc.predict(study()[2], **RUN),
    "abc overview": lambda: PredictiveOverview(**vars(example("abc predictions"))),
}


@cache
def example(name):
    return EXAMPLES[name]()


def texts(result, kind=None):
    return [text for text, _ in drawn_labels(figure_of({"": result}, kind))]


@pytest.mark.parametrize("name", EXAMPLES)
def test_no_labels_overlap_or_leave_the_canvas(name):
    offered = pictures(example(name))
    assert offered
    assert {kind: found for kind in offered if (found := faults(figure_of({"": example(name)}, kind)))} == {}
    assert [kind for kind, picture in offered.items() if not picture.caption.endswith(".")] == []


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_result_has_a_section_with_a_table(name):
    for section in sections_of(example(name)):
        assert section.finding
        assert section.tables[0].records
        assert all(len({*map(len, table.rows), len(table.heading) or 2}) == 1 for table in section.tables)


def test_every_registered_type_has_an_example():
    drawn = {pictures.dispatch(type(example(name))) for name in EXAMPLES}
    assert [kind for kind, offer in pictures.registry.items() if offer not in drawn] == [object]


def test_the_measure_finds_faults():
    figure = Figure((2, 2))
    figure.text(0.1, 0.5, "one label")
    figure.text(0.2, 0.52, "another")
    figure.text(0.9, 0.9, "too long")
    # Their upright boxes meet, but they themselves do not.
    figure.text(0.1, 0.03, "slanting one", rotation=30)
    figure.text(0.35, 0.03, "slanting two", rotation=30)
    assert faults(figure) == ["'too long' leaves the canvas", "'one label' overlaps 'another'"]


def test_panels_fill_one_canvas_and_a_tree_fits_small_axes():
    figure = figure_of({"": example("ages")})
    assert faults(figure) == []
    covered = sum(np.prod(ax.get_tightbbox().size) for ax in figure.axes) / np.prod(figure.bbox.size)
    assert 0.8 < covered < 1
    figure = Figure((10, 4), layout="constrained")
    for name, ax in zip(("dated ages", "ages of many"), figure.subplots(1, 2), strict=True):
        example(name).plot(ax, "tree")
    assert faults(figure) == []


def test_the_summary_tree_forks_at_its_own_ages():
    past = example("ages")
    found, ax = past.summary_tree(), past.plot(Figure().subplots(), "tree")
    forks = [line[-1, 0] for line in ax.collections[0].get_segments()]
    likely = found.support[past.n :] > 0.5
    assert np.array(forks)[::2][likely] == pytest.approx(found.times[past.n :][likely])
    assert all(line[0, 0] <= line[-1, 0] for line in ax.collections[0].get_segments())
    bars = next(each for each in ax.collections if each.get_alpha()).get_segments()
    assert [bar[:, 0].tolist() for bar in bars] == found.intervals[past.n :][likely].tolist()


def test_equal_sequences_do_not_look_like_a_burst_of_growth():
    """Half of 60 lineages meet in the youngest sixtieth of a genealogy, on average."""
    ages = fork_ages(co.ancestry(co.Sample(["ACGT"] * 60), 0.1, **SHORT).summary_tree())[60:]
    assert np.median(ages) < 0.1 * ages[-1]


def test_dated_tips_end_in_their_years():
    past = example("dated ages")
    lines = past.plot(Figure().subplots(), "tree").collections[0].get_segments()
    ends = sorted(line[0, 0] for line in lines if not any((line[0] == other[-1]).all() for other in lines))
    assert np.floor(ends).tolist() == list(range(1980, 2010, 2))
    assert "2000" in texts(past, "tree")


def test_a_tips_bar_is_as_long_as_its_count():
    diagram = example("gene tree")
    bars = diagram.plot(Figure().subplots()).collections[-1].get_paths()
    counts = np.array([diagram.count(tip) for tip in diagram.branches if tip.rows])
    lengths = np.array([np.ptp(bar.vertices[:, 0]) for bar in bars])
    assert lengths / lengths.max() == pytest.approx(counts / counts.max())


def test_populations_share_one_axis():
    found = example("fits compared")
    [ax] = figure_of(found.results).axes
    assert ax.lines[0].get_xdata().tolist() == [fit.theta for fit in found.results.values()]
    assert len({label.get_text() for label in ax.get_yticklabels()}) == 18


@given(
    st.lists(
        st.text("ab_1", max_size=30).map((PREFIX + "{}").format) | st.text("ab_", max_size=60), unique=True
    )
)
def test_short_names_stay_distinct(names):
    labels = short_names(names)
    assert len(set(labels)) == len(names)
    assert all(len(label) <= 34 for label in labels)


def test_a_shared_start_is_dropped_at_a_word():
    assert short_names([f"{PREFIX}101", f"{PREFIX}102"]) == [
        "…voucher_ROM_Ichthyology_101",
        "…voucher_ROM_Ichthyology_102",
    ]


def test_units_stand_in_place_of_powers():
    for end, unit in ((900, "years"), (3e5, "thousand years"), (4e6, "million years")):
        figure = Figure(layout="constrained")
        finish(figure.subplots(), xlabel="age, years", xlim=(0, end), ylim=(0, 4e6))
        labels = [text for text, _ in drawn_labels(figure)]
        assert {f"age, {unit}", "2 million"} <= set(labels)
        assert not any("1e" in label for label in labels)
    numbers = [0.002, 2e-7, 1e-8, 25_000, -0.1 * 3, 1_234_567]
    assert [*map(plain_number, numbers)] == ["0.002", "2×10⁻⁷", "10⁻⁸", "25,000", "−0.3", "1,234,567"]
