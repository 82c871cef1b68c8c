"""``coalescent reg`` against the outputs of ABCreg."""

import gzip

import numpy as np
import pytest

from coalescent.compat.number_files import PIECE, read_numbers


@pytest.fixture
def reg(cli, tmp_path):
    """Runs on a small table of a model index, a parameter and two statistics, with any flags changed."""
    rng = np.random.default_rng(1)
    theta = rng.uniform(1, 5, 2000)
    table = np.column_stack([rng.integers(0, 2, 2000), theta, rng.normal(theta), rng.normal(2 * theta)])
    np.savetxt(tmp_path / "prior", table, "%.6f", "\t")
    (tmp_path / "data").write_text("3\t6\n2\t4\n")

    def run(*extra, **changes):
        flags = {
            "p": tmp_path / "prior",
            "d": tmp_path / "data",
            "P": 2,
            "S": 2,
            "t": 0.05,
            "b": tmp_path / "out",
        }
        return cli(
            "reg", *(word for key, value in (flags | changes).items() for word in (f"-{key}", value)), *extra
        )

    return run


@pytest.mark.parametrize(
    ("base", "tolerance", "flags", "ending"),
    [
        ("out", 0.025, [], ""),
        ("out", 0.025, ["-L"], ".log"),
        ("out", 0.025, ["-T"], ".tangent"),
        ("narrow", 0.001, [], ""),
    ],
)
@pytest.mark.parametrize("adjust_all", [False, True])
def test_matches_abcreg(reg, shared, tmp_path, base, tolerance, flags, ending, adjust_all):
    home = shared / "abc" / "reg"
    done = reg(
        *flags,
        *["--adjust-all"] * adjust_all,
        p=home / "prior.tsv.gz",
        d=home / "obs.tsv",
        S=5,
        t=tolerance,
        b=tmp_path / base,
    )
    assert (done.status, done.out) == (0, "")
    assert ("model index" in done.err) != adjust_all
    for number in range(3):
        ours, theirs = (
            np.loadtxt(folder / f"{base}.{number}{ending}.post.gz") for folder in (tmp_path, home)
        )
        assert ours.shape == theirs.shape
        close = np.abs(ours - theirs) <= 1e-5 * np.maximum(np.abs(theirs), 0.001)
        assert close[:, 1].all()
        assert close[:, 0].all() if adjust_all else set(ours[:, 0]) <= {0, 1}


@pytest.mark.parametrize(
    "change",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        lambda text: text.rstrip(),
        lambda text: text + b"\n \n\n",
        lambda text: text.replace(b"\t", b"   "),
        lambda text: text.replace(b"\n", b"\t\n"),
        lambda text: text.replace(b"\t", b"\n"),
        gzip.compress,
    ],
)
def test_layout_does_not_matter(reg, tmp_path, change):
    reg(b=tmp_path / "clean")
    for file in (tmp_path / "prior", tmp_path / "data"):
        file.write_bytes(change(file.read_bytes()))
    assert reg().status == 0
    for number in range(2):
        assert (tmp_path / f"out.{number}.post.gz").read_bytes() == (
            tmp_path / f"clean.{number}.post.gz"
        ).read_bytes()


def test_a_file_of_several_pieces_reads_as_numpy_reads_it(tmp_path):
    np.savetxt(tmp_path / "long", np.random.default_rng(1).normal(size=(PIECE // 40, 4)))
    assert (tmp_path / "long").stat().st_size > 2 * PIECE
    assert np.array_equal(read_numbers(str(tmp_path / "long"), 4, ""), np.loadtxt(tmp_path / "long"))


def test_first_rows_and_both_transforms(reg, tmp_path):
    assert reg("-B", m=1000).status == 0
    values = np.loadtxt(tmp_path / "out.0.both.post.gz")[:, 1]
    assert len(values) == 50
    assert 0.999 < values.min() < values.max() < 5.001


def test_exact_matches_are_returned_unadjusted(reg, tmp_path):
    (tmp_path / "prior").write_text("".join(f"{row + 0.5} {row % 4}\n" for row in range(40)))
    (tmp_path / "data").write_text("2")
    assert reg(P=1, S=1).status == 0
    assert np.loadtxt(tmp_path / "out.0.post.gz").tolist() == [row + 0.5 for row in range(2, 40, 4)]


@pytest.mark.parametrize(
    ("files", "flags", "message"),
    [
        ({}, {"p": "absent"}, "cannot be read"),
        ({}, {"d": "absent"}, "cannot be read"),
        ({}, {"b": "absent/out"}, "folder does not exist"),
        ({}, {"P": 1}, "4 numbers on a line"),
        ({}, {"t": 0.0005}, "raise -t"),
        ({}, {"t": 2}, "tolerance"),
        ({"data": "3 6\n300 6\n"}, {}, "far outside"),
        ({"data": ""}, {}, "no numbers"),
        ({"data": "3 6\n2\n"}, {}, "line 2"),
        ({"data": "a b\n3 6\n"}, {}, "header"),
        ({"data": "3 nan\n"}, {}, "nan"),
        ({"prior": "0 1 3 6\n1 2 3 4\n"}, {}, "same in every row"),
    ],
)
def test_fails_loudly_and_writes_nothing(reg, tmp_path, files, flags, message):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    done = reg(**flags)
    assert done.status == 2
    assert message in done.err
    assert not list(tmp_path.glob("*.gz"))
