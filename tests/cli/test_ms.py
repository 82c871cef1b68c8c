"""``coalescent ms`` and ``coalescent sample-stats`` against the layout and numbers of the real programs."""

import math
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import coalescent as co
from coalescent import _core

COMMAND = [sys.executable, "-m", "coalescent"]


def kinds_of_line(text):
    """The distinct lines, with the digits and lengths that vary between replicates taken out."""
    text = re.sub(r"^[01]+$", "ROW", text, flags=re.MULTILINE)
    text = re.sub(r"\d+\.(\d+)", lambda match: "F" * len(match[1]), re.sub(r"prob: \S+", "prob: G", text))
    text = re.sub(r"(?<=positions: )( *F+ )\1*", r"\1", re.sub(r"\d+", "N", text))
    return set(re.sub(r"[(),]|N?:FFF", "", text).split("\n"))


def test_the_layout_is_that_of_ms(cli, shared):
    for path in (shared / "abc/ms").glob("*.ms"):
        theirs = path.read_text()
        stdin = path.with_suffix(".stdin")
        ours = cli(*theirs.split("\n")[0].split(), stdin=stdin.read_bytes() if stdin.exists() else b"").out
        assert ours.split("\n")[:4] == theirs.split("\n")[:4], path.name
        assert re.findall("^//.*", ours, re.MULTILINE) == re.findall("^//.*", theirs, re.MULTILINE)
        assert kinds_of_line(ours) - {""} == kinds_of_line(theirs) - {""}, path.name


def test_sample_stats_matches_the_real_programs(cli, shared):
    references = [*(shared / "abc/ms").glob("*.stats"), *(shared / "abc/ms").glob("*.msss")]
    assert len(references) == 18
    for path in references:
        ours = cli(
            "sample-stats",
            *["--table"] * (path.suffix == ".msss"),
            stdin=path.with_suffix(".ms").read_bytes(),
        )
        # Their faults: the sign of a zero, and D where its variance is zero.
        assert (ours.status, ours.out) == (
            0,
            re.sub(r"-0\.000000|-?nan|-?inf", "0.000000", path.read_text()),
        ), path.name


def test_the_exact_bytes_of_a_replicate_without_sites(cli):
    expected = "ms 3 2 -t 1e-12 -seeds 1 2 3 \n1 2 3\n\n//\nsegsites: 0\n\n\n//\nsegsites: 0\n\n"
    assert cli("ms", 3, 2, "-t", "1e-12", "-seeds", 1, 2, 3).out == expected


@pytest.mark.parametrize("flags", ["-t 3", "-t 3 -r 4 50 -G -1e-3", "-s 4 -t 1 -L -T -p 9"])
def test_the_text_holds_the_samples_that_python_gets(cli, flags):
    command = f"ms 9 500 -I 3 4 3 2 1 {flags} -seeds 4 5 6"
    text = cli(*command.split(), "--threads", 1).out
    assert text == cli(*command.split(), "--threads", 3).out
    table = np.loadtxt(cli("sample-stats", "--table", stdin=text.encode()).out.splitlines())
    assert pytest.approx(np.array(list(co.simulate(command).statistics().values())), abs=1e-6) == table.T


def test_trees_times_and_probabilities_agree(cli):
    for replicate in cli("ms", 2, 30, "-T", "-L", "-s", 3, "-t", 2, "-r", 3, 10, "-seeds", 1, 1, 1).out.split(
        "//"
    )[1:]:
        sites, heights = np.array(re.findall(r"\[(\d+)\]\(1:([\d.]+),2:\2\);", replicate), float).T
        tmrca, length, probability = map(
            float, re.search(r"time:\t(.*)\t(.*)\nprob: (.*)", replicate).groups()
        )
        assert sites.sum() == 10
        assert (tmrca, length) == pytest.approx(
            (np.repeat(heights, sites.astype(int))[5], sites @ heights / 5), abs=0.0011
        )
        assert probability == pytest.approx(stats.poisson.pmf(3, 2 * length), rel=1e-3)


def test_positions_are_uniform_and_independent_of_the_branch():
    samples = list(co.simulate("6 -s 4", 3000, random_seed=1))
    positions = np.concatenate([sample.positions for sample in samples])
    counts = np.concatenate([sample.counts @ sample.haplotypes for sample in samples])
    assert stats.kstest(positions, "uniform").pvalue > 1e-4
    assert abs(np.corrcoef(positions, counts)[0, 1]) < 4 / math.sqrt(positions.size)


def test_unseeded_jobs_differ_and_line_2_repeats_them(cli):
    first, second = (cli("ms", 9, 2, "-t", 9).out.split("\n") for _ in range(2))
    assert first[2:] != second[2:]
    assert cli("ms", 9, 2, "-t", 9, "-seeds", *first[1].split()).out.split("\n")[1:] == first[1:]
    assert (
        len({cli("ms", 9, 1, "-t", 9, "-seeds", seed, 1, 1).out.split("//")[1] for seed in (1, 65537)}) == 2
    )


def test_flags_from_a_file(cli, tmp_path):
    (tmp_path / "flags").write_text("-t 4\r\n-G 2 -seeds 1 2 3")
    ours = cli("ms", 5, 3, "-f", tmp_path / "flags").out
    assert ours.split("\n")[1:] == cli("ms", 5, 3, "-t", 4, "-G", 2, "-seeds", 1, 2, 3).out.split("\n")[1:]


def test_tbs_for_sample_sizes_and_across_pieces(cli):
    text = cli(
        "ms",
        "tbs",
        40_000,
        "-t",
        "tbs",
        "-I",
        2,
        "tbs",
        "tbs",
        1,
        stdin=b"4 0.125 2 2\n4 1.0e-1 1\n3\n" * 20_000,
    ).out
    assert re.findall("^//.*", text, re.MULTILINE) == ["//\t4\t0.125\t2\t2", "//\t4\t1.0e-1\t1\t3"] * 20_000
    text = cli("ms", 6, 2, "-t", 5, "-I", 2, "tbs", "tbs", 1, stdin=b"2 4 3 3").out
    assert np.loadtxt(cli("sample-stats", "--table", stdin=text.encode()).out.splitlines()).shape == (2, 8)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("4 1", "nothing would be printed"),
        ("4 -t 1", "number of replicates"),
        ("1 1 -t 1", "sample size"),
        ("4 1 -t", "-t needs more"),
        ("4 1 -t five", "'five'"),
        ("4 1 -t nan", "'nan'"),
        ("4 1 -t -1", "0 or more"),
        ("4 1 -t {a}", "not a number"),
        ("4 1 -t 1e12", "mutations"),
        ("4 1 -t 1 -x", "not a flag"),
        ("4 1 -t 1 -seeds 1", "three -seeds"),
        ("4 1 -t 1 -f missing", "cannot be read"),
        ("4 1 -t 1 -n 1 2", "earlier -I"),
        ("4 1 -t 1 -F 3", "half"),
        ("4 1 -t 1 -I 2 2 3 1", "add up to 5"),
        ("4 1 -t 1 -I 2 2 2 1 -ej 0.1 3 1", "deme 3"),
        ("4 1 -t 1 -I 2 2 2 1 -ma x 1 1 -G 1", "4 values"),
        ("4 1 -t 1 -es 1 1 0.5 -ema 0.5 2 x 1 1 x", "there are 1"),
        ("4 1 -t 1 -I 2 2 2", "never meet"),
        ("4 1 -t 1 -I 3 2 2 0 -m 1 3 1 -m 3 1 1", "never meet"),
        ("4 1 -t 1 -I 2 2 2 -r 5 100", "never meet"),
        ("4 1 -t 1 -G -1000", "negative growth"),
        ("4 1 -t 1 -I 2 2 2 1 -G -1000", "negative growth"),
        ("4 1 -t tbs", "standard input"),
    ],
)
def test_the_faults_of_ms_are_errors(cli, command, cause):
    outcome = cli("ms", *command.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


@pytest.mark.parametrize(
    ("values", "cause"), [(b"1 2 3", "within a row"), (b"1 2 x 4", "'x'"), (b"1 2 -3 4", "-3")]
)
def test_bad_tbs_values(cli, values, cause):
    outcome = cli("ms", 4, 9, "-t", "tbs", "-G", "tbs", stdin=values)
    assert outcome.status == 2
    assert cause in outcome.err


TEXT = (
    b"ms 3 2 -t 1 \n1 2 3\n\n//\nsegsites: 2\npositions: 0.2 0.7 \n10\n01\n01\n"
    b"\n//\nsegsites: 1\npositions: 0.5 \n0\n0\n1\n"
)


def test_input_cut_off_anywhere_is_an_error(cli):
    for end in range(len(TEXT) - 1):
        assert cli("sample-stats", stdin=TEXT[:end]).status == 2, end


def test_windows_files_joined_runs_and_a_subsample(cli):
    plain = cli("sample-stats", stdin=TEXT).out
    assert cli("sample-stats", stdin=b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n").strip()).out == plain
    assert cli("sample-stats", stdin=TEXT * 2).out == plain * 2
    assert cli("sample-stats", 2, stdin=TEXT).out.startswith(
        "pi: 1.333333 ss: 2  D: 0.000000 H: -0.333333 thetah: 1.666667 segsub: 2 \n"
    )


@given(
    st.integers(0, len(TEXT)),
    st.integers(0, 4),
    st.binary(max_size=4) | st.sampled_from([b"\n", b"9" * 9, b"//"]),
    st.integers(1, 40),
)
def test_damage_and_the_size_of_pieces_never_crash_the_reader(place, length, damage, size):
    text = TEXT[:place] + damage + TEXT[place + length :]

    def read(size):
        reader, lines = _core.SampleStats(True, None), b""
        for piece in [*(text[start : start + size] for start in range(0, len(text), size)), b""]:
            more, fault = reader.feed(piece)
            lines += more
            if fault:
                break
        return lines, fault

    assert read(size) == read(1000)


def test_a_closed_pipe_ends_it_quietly():
    with subprocess.Popen(
        [*COMMAND, "ms", "20", "1e15", "-t", "5"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.read(100_000)
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", 0)
