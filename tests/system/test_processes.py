"""The package among threads, forks, signals and terminals."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from scipy import stats

import coalescent as co
from coalescent import abc

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals and a pseudo-terminal")
ENDLESS = [sys.executable, "-m", "coalescent", "likelihood", "griffiths-tavare-1994", "--theta", "4"]
ENDLESS += ["--method", "mean-field", "--seconds", "600"]


def value(seed):
    """A figure from each kind of parallel work."""
    sample, options = co.datasets.load("griffiths-tavare-1994"), {"random_seed": seed, "num_threads": 2}
    hot = co.Sample(["AAAAAA", "AACAAC", "CCAACA", "CCCCAA", "CACCCA"], [5, 2, 3, 1, 2], recombining=False)
    model = abc.Model("8 -t {theta}", priors={"theta": stats.uniform(1, 9)})
    return (
        co.likelihood(sample, 4.8, method="mean-field", **options).log_likelihood,
        co.likelihood(sample, 4.8, method=lambda moves: moves.copies, draws=500, **options).log_likelihood,
        co.ancestry(hot, 2, **options).tmrca.mean,
        co.likelihood(hot, 2, method="exact", **options).log_likelihood,
        co.Recursion(hot, num_threads=2).num_genealogies,
        abc.fit(abc.simulate(model, 5000, **options), {"ss": 9}).mean["theta"],
    )


def test_calls_from_many_threads_match_calls_in_turn():
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(value, range(12))) == list(map(value, range(12)))


@posix
def test_a_forked_child_works():
    script = (
        "import multiprocessing, test_processes as t; first = t.value(1)\n"
        "with multiprocessing.get_context('fork').Pool(2) as pool: assert pool.map(t.value, [1, 1]) == "
        "[first] * 2\n"
        "assert t.value(1) == first"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], cwd=os.path.dirname(__file__), timeout=120).returncode
        == 0
    )


@posix
def test_a_terminal_sees_progress_and_ctrl_c_ends_the_run():
    import pty
    import termios

    terminal, child_end = pty.openpty()
    termios.tcsetwinsize(child_end, (24, 80))
    with subprocess.Popen(ENDLESS, stderr=child_end, stdout=subprocess.PIPE) as process:
        os.close(child_end)
        seen = b""
        while b"%" not in seen:
            seen += os.read(terminal, 1000)
        process.send_signal(signal.SIGINT)
        while b"interrupted" not in seen:
            seen += os.read(terminal, 1000)
        assert process.wait(60) == 130
        assert process.stdout.read() == b""
    os.close(terminal)
    assert b"Traceback" not in seen


def test_help_does_not_wait_for_numpy():
    script = "import sys, coalescent.cli; assert 'numpy' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
