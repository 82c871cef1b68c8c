"""Tables on disk and on clusters, and the commands that drive them."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from coalescent import InputError, abc

LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
MODELS = {
    "=A": abc.Model("6 -t {theta}", {"theta": stats.uniform(1, 9)}),
    "B é": abc.Model("6 -t {theta} -G {g}", {"theta": stats.uniform(1, 9), "g": stats.expon()}),
}


def assert_same(one, other):
    assert one.counts == other.counts
    for name in (*one.parameters, *one.statistics):
        np.testing.assert_array_equal(one[name], other[name])


def make(path=None, rows=9001, **options):
    return abc.simulate(MODELS, rows, path=path, **({"random_seed": 1} | options))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.fixture
def study(cli, tmp_path):
    assert cli("abc", "example", tmp_path).status == 0
    file = tmp_path / "tutorial.toml"
    text = file.read_text(encoding="utf-8").replace("1_000_000", "20_000\nshard_size = 5000")
    file.write_text(text, encoding="utf-8")
    return file


def test_rows_do_not_depend_on_how_the_run_is_divided(tmp_path):
    whole = make()
    with ThreadPoolExecutor(2) as pool:
        assert_same(whole, make(shard_size=777, executor=pool))
    make(tmp_path / "jobs", shard=(3, 3), shard_size=1000)
    with pytest.raises(InputError, match="lacks 7 shards"):
        abc.load(tmp_path / "jobs")
    make(tmp_path / "jobs", shard=(1, 2), num_threads=1)
    assert_same(whole, make(tmp_path / "jobs", random_seed=None))
    whole.save(tmp_path / "saved")
    loaded = abc.load(tmp_path / "saved")
    assert_same(whole, loaded)
    fits = [abc.fit(table, {"pi": 3, "ss": 8}, model="B é") for table in (whole, loaded)]
    assert fits[0].mean == pytest.approx(fits[1].mean)
    assert abc.predict(fits[1], 10).statistics["ss"].shape == (10,)
    assert not np.array_equal(whole["pi"], make(random_seed=2)["pi"])
    with pytest.raises(InputError, match="already holds"):
        whole.save(tmp_path / "saved")


def test_pandas_reads_a_table(tmp_path):
    table = make(tmp_path, shard_size=2000)
    frame = pd.read_parquet(tmp_path).sort_values(["model", "row"])
    assert frame.model.tolist() == table["model"].tolist()
    for name in ("theta", "g", "D"):
        np.testing.assert_array_equal(frame[name], table[name])
    manifest = json.loads((tmp_path / "_table.json").read_text())
    assert (manifest["version"], manifest["seed"], manifest["models"][0]["priors"]) == (
        1,
        1,
        {"theta": "uniform(1, 9)"},
    )


@pytest.mark.parametrize("harm", ["cut", "flip", "foreign", "misplaced", "stray"])
def test_a_bad_shard_is_named_and_never_merged(tmp_path, harm):
    make(tmp_path / "ours", shard_size=3000)
    make(tmp_path / "theirs", shard_size=3000, random_seed=2)
    file = tmp_path / "ours" / ("extra.parquet" if harm == "stray" else "part-000001.parquet")
    good = (tmp_path / "ours/part-000001.parquet").read_bytes()
    others = {"foreign": "theirs/part-000001.parquet", "misplaced": "ours/part-000000.parquet"}
    changed = {
        "cut": good[:-100],
        "flip": good[:20_000] + bytes([good[20_000] ^ 1]) + good[20_001:],
        "stray": good,
    }
    file.write_bytes(changed.get(harm) or (tmp_path / others[harm]).read_bytes())
    for use in (
        lambda: abc.choose_model(abc.load(tmp_path / "ours"), {"ss": 5}),
        lambda: make(tmp_path / "ours"),
    ):
        with pytest.raises(InputError, match=file.name):
            use()
    file.unlink()
    assert_same(make(tmp_path / "ours"), make())


def test_another_run_is_never_mixed_in(tmp_path):
    shift = [0]
    model = abc.Model(lambda p, rng: rng.normal(p) + shift[0], {"p": stats.norm()})
    abc.simulate(model, 300, path=tmp_path / "t", random_seed=1, shard=(1, 2))
    with pytest.raises(InputError, match="its seed"):
        abc.simulate(model, 300, path=tmp_path / "t", random_seed=2)
    shift[0] = 1
    with pytest.raises(InputError, match="first rows"):
        abc.simulate(model, 300, path=tmp_path / "t")
    shift[0] = 0
    assert_same(
        abc.simulate(model, 300, path=tmp_path / "t"), abc.simulate(model, 300, random_seed=1, shard_size=7)
    )
    with pytest.raises(InputError, match="other files"):
        make(tmp_path)
    with pytest.raises(InputError, match="same seed"):
        make(tmp_path / "u", shard=(1, 2), random_seed=None)


def test_a_fit_does_not_hold_the_table(tmp_path):
    table = make(tmp_path, 3_000_000)
    tracemalloc.start()
    abc.fit(table, {"pi": 3, "ss": 8}, model="=A")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(table) * len(table.statistics) / 5


def test_a_killed_run_resumes(study):
    study.write_text(study.read_text("utf-8").replace("20_000", "600_000"), "utf-8")
    folder = study.with_name("tutorial-table")
    with subprocess.Popen([sys.executable, "-m", "coalescent", "abc", "simulate", study]) as process:
        wait_for(lambda: any(folder.glob("part-*")))
        process.kill()
    assert len(list(folder.glob("part-*"))) < 120
    assert_same(abc.Study(study).simulate(), abc.Study(study).simulate(path=None, shard_size=None))


@pytest.mark.skipif(os.name != "posix", reason="kills a worker by signal")
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_dask_cluster_survives_a_killed_worker(tmp_path):
    from distributed import Client, LocalCluster

    options = {
        "host": "127.0.0.1",
        "protocol": "tcp://",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            scheduler_kwargs=LOOPBACK,
            local_directory=tmp_path / "dask",
            **options,
        ) as cluster,
        Client(cluster) as client,
    ):
        victim, done_at_kill = next(iter(client.run(os.getpid).values())), []

        def kill():
            wait_for(lambda: any(tmp_path.glob("table/part-*")))
            os.kill(victim, signal.SIGKILL)
            done_at_kill.append(len(list(tmp_path.glob("table/part-*"))))

        killer = threading.Thread(target=kill)
        killer.start()
        table = make(tmp_path / "table", 600_000, executor=client.get_executor())
        killer.join()
    assert done_at_kill[0] < table.manifest["shards"]
    assert_same(table, make(rows=600_000))


def test_steps_equal_run_and_python(cli, study, tmp_path):
    assert "simulate one first" in cli("abc", "fit", study).err
    assert cli("abc", "simulate", study, "--shard", "2/2", "--json").json["missing"] == 2
    assert "lacks 2 shards" in cli("abc", "fit", study).err
    assert cli("abc", "simulate", study, "--shard", "1/2", "--json").json["missing"] == 0
    steps = (
        cli("abc", "fit", study, "--json", "--samples", tmp_path / "draws").json
        | cli("abc", "validate", study, "--json").json
    )
    assert steps == cli("abc", "run", study, "--json", "--no-save").json
    posterior = abc.fit(
        abc.load(tmp_path / "tutorial-table"), tmp_path / "tutorial.ms", model="B", accept=1000
    )
    assert steps["posteriors"]["B"]["mean"] == posterior.mean
    draws = pd.read_csv(tmp_path / "draws.B.tsv", sep="\t")
    assert draws["T"] @ draws.weight == pytest.approx(posterior.mean["T"])

    assert cli("abc", "export", study, study).status == 2
    assert cli("abc", "export", study, tmp_path / "prior.gz", "--statistics", "pi,ss", "--json").json[
        "columns"
    ] == ["model", "T", "pi", "ss"]
    rows, table = np.loadtxt(tmp_path / "prior.gz"), abc.Study(study).table()
    assert np.array_equal(rows[rows[:, 0] == 1, 1], table["T"][table["model"] == "B"])

    study.write_bytes(b"\xef\xbb\xbf" + study.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("abc", "run", study, "--json").json == steps
    study.write_bytes(study.read_bytes().replace(b"x 8 0 x", b"x 4 0 x"))
    assert "differs in its models" in cli("abc", "fit", study).err
    assert "will not overwrite" in cli("abc", "example", tmp_path).err
    shutil.rmtree(tmp_path / "tutorial-table")
    assert "Posterior under B" in cli("abc", "run", study, "--tolerance", 0.01).out


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "version 1"),
        ("seed = 1", "", "needs seed"),
        ("seed = 1", "seed = ", "line"),
        ("accept", "acept", "no key 'acept'"),
        ("accept = 1000", "statistics = 'pi'", "must be a list"),
        ("uniform(0.05, 1.45)", "uniform(0.05", "model A"),
        ('"tutorial.ms"', '"absent.ms"', "absent.ms"),
        ("8 -t 8 -I 2 3 5 -n", "8 -t 8 -I 2 4 4 -n", "sample sizes"),
    ],
)
def test_bad_studies_fail_before_simulating(cli, study, old, new, message):
    study.write_text(study.read_text("utf-8").replace(old, new, 1), "utf-8")
    done = cli("abc", "run", study)
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert not study.with_name("tutorial-table").exists()
