import numpy as np
import pytest

import coalescent as co
from coalescent.descriptive.structure import measure_structure


def test_phi_st_by_hand_and_the_size_of_its_test():
    # The sums of squares are 11/4 in all and 3/2 within, for variances of 1/4 within and 1/4 between.
    sample = co.Sample([[0, 0], [1, 0], [1, 0], [1, 1]], [3, 1, 3, 1], populations="xxyy")
    assert measure_structure(sample).phi_st == pytest.approx(0.5)
    mixed = map(measure_structure, co.simulate("20 -t 5 -I 2 10 10 -ej 0 2 1", 400, random_seed=1))
    assert abs(np.mean([each.p <= 0.05 for each in mixed if each]) - 0.05) < 4 * np.sqrt(0.05 * 0.95 / 400)


def test_a_huge_sample_gets_its_own_phi_st_and_a_tiny_p():
    counts = np.array([3, 1, 1, 3]) * 10**8
    found = measure_structure(co.Sample([[0], [1], [0], [1]], counts, populations="xxyy"))
    assert (found.phi_st, found.p) == pytest.approx((0.4, 5e-5))


@pytest.mark.parametrize(
    ("rows", "labels"), [("AC", None), ("AC", "xx"), ("AC", "xy"), ("AAAA", "xxyy"), ("ANAN", "xxyy")]
)
def test_there_is_nothing_to_test_without_populations_or_variation(rows, labels):
    assert measure_structure(co.Sample(list(rows), populations=labels)) is None


def test_populations_do_not_differ_merely_by_the_part_that_was_sequenced():
    # The second half of the locus is invariant, and one population lacks it, and a third of the rest.
    p_values = []
    for sample in co.simulate("40 -s 30", 200, random_seed=2):
        rows = [
            "".join("AT"[cell] for cell in row) + "C" * 30 for row in sample.haplotypes[sample.row_haplotypes]
        ]
        rows = rows[:20] + [row[:20] + "N" * 40 for row in rows[20:]]
        p_values.append(measure_structure(co.Sample(rows, populations="x" * 20 + "y" * 20)).p)
    assert np.mean(np.array(p_values) <= 0.05) < 0.05 + 3 * np.sqrt(0.05 * 0.95 / 200)
