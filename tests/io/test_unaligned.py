"""Downloads of one gene, against the alignment that they were cut from."""

import io

import numpy as np
import pytest

import coalescent as co


def read(rows):
    return co.read(io.BytesIO("".join(f">s{i}\n{row}\n" for i, row in enumerate(rows)).encode()))


def family(rng, length, n=8):
    """Sequences that differ from their ancestor at 1% of the sites."""
    cells = np.tile(rng.integers(4, size=length), (n, 1))
    cells = (cells + (rng.random(cells.shape) < 0.01) * rng.integers(1, 4, cells.shape)) % 4
    return ["".join("ACGT"[cell] for cell in row) for row in cells]


@pytest.mark.parametrize("length", [90, 650, 16_000])
@pytest.mark.parametrize("seed", range(5))
def test_ragged_ends_and_strands_give_the_true_alignment(seed, length):
    rng = np.random.default_rng(seed)
    rows = family(rng, length)
    ends = [(rng.integers(length // 5), length - rng.integers(length // 5)) for _ in rows]
    cut = [row[first:last] for row, (first, last) in zip(rows, ends, strict=True)]
    truth = co.Sample(
        [("?" * first + row).ljust(length, "?") for row, (first, _) in zip(cut, ends, strict=True)]
    )
    shortest = min(range(len(cut)), key=lambda row: len(cut[row]))
    cut[shortest] = cut[shortest].translate(str.maketrans("ACGT", "TGCA"))[::-1]
    assert np.array_equal(read(cut).patterns.cells, truth.patterns.cells)


def test_indels_make_no_false_differences():
    [gene] = family(np.random.default_rng(1), 600, 1)
    rows = [gene, gene[:200] + gene[207:], gene[30:400] + "TTGCA" + gene[400:], gene[:590]]
    sample = read(rows)
    assert (sample.num_sites, sample.length) == (0, 600 - 7 - 30 - 10)
    assert [row.replace("-", "").strip("?") for row in sample.aligned_rows()[0]] == rows


def test_other_genes_and_short_overlaps_are_refused():
    rng = np.random.default_rng(1)
    [gene], [other] = family(rng, 300, 1), family(rng, 280, 1)
    for rows in ([gene, other], [gene[:160], gene[140:290]], [gene, gene[:150] + other[:100]]):
        with pytest.raises(co.InputError, match="align the sequences first"):
            read(rows)
