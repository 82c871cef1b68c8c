"""The commands ``likelihood`` and ``mle``."""

import pytest

import oracles

WARD = "griffiths-tavare-1994"


def test_one_theta(cli):
    result = cli(
        "likelihood", WARD, "--theta", 4.8, "--method", "mean-field", "--draws", "1e4", "--seed", 1, "--json"
    ).json
    assert (result["theta"], result["draws"], result["method"], result["reliable"]) == (
        4.8,
        10_000,
        "mean-field",
        True,
    )
    assert abs(result["log_likelihood"] - oracles.GRIFFITHS_TAVARE[4.8]) < 4 * result["standard_error"]
    assert min(result["ess"], result["seconds"], result["setup_seconds"]) > 0


def test_a_grid_has_both_ends(cli):
    result = cli("likelihood", WARD, "--theta", "1:10:0.1", "--seed", 1, "--json").json
    assert result["theta"] == [tenths / 10 for tenths in range(10, 101)]
    assert {len(result[key]) for key in ("log_likelihood", "standard_error", "ess")} == {91}
    assert len(cli("likelihood", WARD, "--theta", "1:2:0.3").out.splitlines()) == 1 + 5 + 2


def test_the_answer_comes_first(cli):
    assert cli("mle", WARD, "--seed", 1, "--draws", 300_000).out.startswith(
        "θ = 4.86 per locus, 95% interval 2.61 to 8.65\n"
    )


def test_an_alignment_with_conflicts_says_what_was_done(cli, shared):
    outcome = cli("mle", shared / "real/woodmouse.fasta", "--uncorrected", "--seed", 1, "--json")
    result = outcome.json
    assert result["interval"][0] < result["theta"] < result["interval"][1]
    assert (result["mutations"], result["treatment"]["action"], result["root"]) == (62, "split", "unknown")
    assert result["theta_dropped"] < result["theta"]
    assert "note:" in outcome.err


def test_a_forced_split_is_marked_unreliable(cli, tmp_path):
    (path := tmp_path / "square.txt").write_text(
        "0 0 0 0 0 0 0 0 2\n0 1 0 1 0 1 0 1 2\n1 0 1 0 1 0 1 0 2\n1 1 1 1 1 1 1 1 2\n"
    )
    assert cli("mle", path, "--json").json["method"] == "spectrum"
    assert cli("mle", path, "--conflicts", "split", "--seed", 1, "--json").json["reliable"] is False


@pytest.mark.parametrize(
    "arguments",
    [
        ["likelihood", WARD],
        *(["likelihood", WARD, "--theta", bad] for bad in ("x", "0", "nan", "1:2", "5:1:1")),
        ["mle", WARD, "--level", "95"],
        ["mle", WARD, "--threads", "0"],
        ["mle", "missing.fasta"],
        ["estimate", WARD],
    ],
)
def test_bad_input_gives_one_line_and_status_2(cli, arguments):
    outcome = cli(*arguments)
    assert (outcome.status, outcome.out, len(outcome.err.splitlines())) == (2, "", 1)
