"""Ctrl-C, a kill and a full disk end each job cleanly, and damage no stored file."""

import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from coalescent import abc, datasets, simulate, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals, limits and /dev/full")
WARD, OLD = "griffiths-tavare-1994", b"an earlier result"
STUDY = """simulations = {}
seed = 1
shard_size = 2000
[models.A]
ms = "30 -t {{theta}} -r 5 100"
priors = {{ theta = "uniform(1, 9)" }}
[observed]
statistics = {{ pi = 4, ss = 15 }}
"""
LONG_JOBS = {
    "sampling": f"likelihood {WARD} --theta 4 --seconds 600 --method mean-field --csv kept.csv",
    "a step rule": f"likelihood {WARD} --theta 4 --seconds 600 --method huw --csv kept.csv",
    "the exact sum": f"mle {WARD} --root unknown --method exact --csv kept.csv",
    "the recursion": "count third.txt --root unknown --max-memory 8 --csv kept.csv",
    "growth": f"mle {WARD} --fit-growth --seconds 600 --csv kept.csv",
    "a posterior": "posterior simulated-1000 --standard-error 1e-5 --csv kept.csv",
    "ancestry": f"ancestry {WARD} --seconds 600 --newick kept.csv",
    "the chain": f"mle {WARD} --method mcmc --seconds 600 --csv kept.csv",
    "a skyline": f"skyline {WARD} --seconds 600 --csv kept.csv",
    "migration": "migration two.txt --seconds 600 --csv kept.csv",
    "a race": f"compare {WARD} --theta 4 --seconds 600 --csv kept.csv",
    "races": "benchmark --seconds 600 --csv kept.csv",
    "parsimony": "tree random.txt --conflicts split --non-recombining --csv kept.csv",
    "ms": "ms 100 1000000000 -t 5",
    "one vast replicate": "ms 100000 1 -t 5 -r 100000 100000000",
    "abc": "abc run long.toml --no-save --csv kept.csv",
}
OUTPUTS = [
    f"mle {WARD} --csv kept.csv",
    f"mle {WARD} --plot kept.png",
    f"mle {WARD} --report kept.html",
    f"ancestry {WARD} --theta 4 --newick kept.nwk",
    f"ancestry {WARD} --theta 4 --tskit kept.trees",
    f"convert {WARD} kept.fasta",
    "abc export short.toml kept.gz",
]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "long.toml").write_text(STUDY.format(10**7))
    (folder / "short.toml").write_text(STUDY.format(60_000))
    rows = np.random.default_rng(1).integers(2, size=(1500, 600))
    np.savetxt(folder / "random.txt", np.column_stack([rows, np.ones(1500)]), "%d")
    ward = datasets.load(WARD)
    np.savetxt(folder / "third.txt", np.column_stack([ward.haplotypes, np.ceil(ward.counts / 3)]), "%d")
    write(simulate("20 -t 5 -I 2 10 10 1", random_seed=1)[0], folder / "two.txt")
    abc.Study(folder / "short.toml").simulate()
    return folder


@pytest.fixture
def folder(inputs, tmp_path):
    return shutil.copytree(inputs, tmp_path / "work")


def start(command, folder, most_bytes="unlimited", stdout=subprocess.DEVNULL):
    words = ["prlimit", f"--fsize={most_bytes}", sys.executable, "-B", "-m", "coalescent", *command.split()]
    return subprocess.Popen(words, cwd=folder, stdout=stdout, stderr=subprocess.PIPE, text=True)


def interrupt(process, how, is_ready):
    """Returns the status and the lines of standard error. The time limit only guards against a hang."""
    with process:
        try:
            while not is_ready():
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.005)
            process.send_signal(how)
            errors = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    return process.returncode, errors.splitlines()


def failure(process):
    errors = [
        line for line in process.communicate(timeout=120)[1].splitlines() if not line.startswith("note")
    ]
    assert (process.returncode, len(errors)) == (1, 1), errors
    return errors[0]


@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
@pytest.mark.parametrize("job", LONG_JOBS)
def test_a_long_job_stops_and_leaves_its_output_as_it_was(folder, job, how):
    (folder / "kept.csv").write_bytes(OLD)
    before = sorted(os.listdir(folder))
    process = start(LONG_JOBS[job], folder)
    outcome = interrupt(
        process, getattr(signal, how), lambda: psutil.Process(process.pid).cpu_times().user > 1.2
    )
    assert outcome == ((130, ["coalescent: interrupted"]) if how == "SIGINT" else (-9, []))
    assert ((folder / "kept.csv").read_bytes(), sorted(os.listdir(folder))) == (OLD, before)


@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL", "a full disk"])
def test_a_table_that_was_cut_short_is_finished_as_if_it_had_not_been(folder, how):
    command = "abc simulate short.toml --table again"
    if how == "a full disk":
        failure(start(command, folder, most_bytes=10_000))
    else:
        interrupt(start(command, folder), getattr(signal, how), (folder / "again/part-000002.parquet").exists)
    with pytest.raises(ValueError, match="run the simulation again"):
        abc.load(folder / "again")
    again, clean = (
        abc.Study(folder / "short.toml", folder / "again").simulate(),
        abc.load(folder / "short-table"),
    )
    assert all(np.array_equal(again[name], clean[name], equal_nan=True) for name in ("theta", "pi", "D"))


@pytest.mark.parametrize("command", OUTPUTS)
def test_a_full_disk_is_one_error_and_keeps_the_earlier_file(folder, command):
    (kept := folder / command.split()[-1]).write_bytes(OLD)
    before = sorted(os.listdir(folder))
    assert "too large" in failure(start(command, folder, most_bytes=200))
    assert (kept.read_bytes(), sorted(os.listdir(folder))) == (OLD, before)


@pytest.mark.parametrize(
    "command", [f"mle {WARD}", f"convert {WARD} - --to fasta", "ms 10 100000 -t 5", "datasets"]
)
def test_a_full_standard_output_is_one_error(folder, command):
    with open("/dev/full", "w") as full:
        assert "No space left" in failure(start(command, folder, stdout=full))


def test_a_reader_that_has_gone_does_not_cost_the_files(folder):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(f"mle {WARD} --csv fit.csv", folder, stdout=writer)
    os.close(writer)
    assert (process.communicate(timeout=120)[1], process.returncode) == ("", 0)
    assert "theta" in (folder / "fit.csv").read_text()
