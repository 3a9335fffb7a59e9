"""The answer depends neither on the workers, nor on their dying, nor on a stop midway."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import exactnn as xn
from benchmarks import workloads
from tests.piecewise import arrangements

pytestmark = pytest.mark.usefixtures("compiled")

CUBE = xn.Box([(-1, 1)] * 3)
NET = xn.Network.from_layers(workloads.floats((3, 32, 32, 32, 1)))
LARGE = xn.Network.from_layers(workloads.floats((3, 64, 64, 64, 1)))
HARD, HARD_BOX = xn.Network.from_layers(workloads.floats((100, 50, 1), 2)), [(-1, 1)] * 100
WIDE, WIDE_BOX = xn.Network.from_layers(workloads.floats((10, 24, 24, 1))), xn.Box([(-1, 1)] * 10)


@pytest.mark.parametrize("workers", [2, 7])
def test_regions_come_in_one_order_whatever_the_workers(workers):
    alone, together = xn.regions(NET, CUBE, workers=1), xn.regions(NET, CUBE, workers=workers)
    assert len(together._batches) > workers
    assert np.array_equal(alone.patterns, together.patterns)
    assert [alone[k].vertices for k in (0, 30_000)] == [together[k].vertices for k in (0, 30_000)]


def test_any_executor_will_do():
    with ThreadPoolExecutor(3) as executor:
        assert xn.count_regions(NET, CUBE, executor=executor) == 49_864
        best = xn.maximize(NET, CUBE, executor=executor)
    assert best.value == xn.maximize(NET, CUBE, workers=1).value


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "processes": True, "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def losing_a_worker(client):
    """Options that run a call on the cluster and kill one of its processes midway."""
    client.wait_for_workers(2)
    (address, process), _ = client.run(os.getpid).items()
    shares = []

    def kill_one(done, note):
        if done not in shares:
            shares.append(done)
            if len(shares) == 3:
                os.kill(process, signal.SIGKILL)

    yield {"executor": client.get_executor(pure=False), "workers": 4, "progress": kill_one}
    assert len(shares) > 5, "the call must go on after the kill"
    while address in client.nthreads():
        time.sleep(0.05)


def test_a_cluster_that_loses_a_worker_gives_the_same_count(losing_a_worker):
    xn.count_regions(NET, CUBE)  # The workers load what this compiles.
    assert xn.count_regions(LARGE, CUBE, **losing_a_worker) == 519_299


def test_a_cluster_that_loses_a_worker_gives_the_same_optimum(losing_a_worker):
    expected = xn.maximize(HARD, HARD_BOX, workers=1).value
    assert xn.maximize(HARD, HARD_BOX, **losing_a_worker).value == expected


def test_a_cluster_that_loses_a_worker_gives_the_same_verdicts(losing_a_worker):
    """Only the maximum itself breaks the one claim, and nothing breaks the other."""
    best = xn.maximize(HARD, HARD_BOX, workers=1)
    true, false = (xn.Property.always(f"y0 {sign} {best.value}", HARD_BOX) for sign in ("<=", "<"))
    assert xn.verify(HARD, true, **losing_a_worker).result == "unsat"
    assert xn.verify(HARD, false, **losing_a_worker).counterexample == best.point


@pytest.mark.parametrize("workers", [1, 3])
def test_a_count_goes_on_from_where_it_was_interrupted(tmp_path, workers):
    def interrupt(done, note):
        raise KeyboardInterrupt

    options, stops = {"checkpoint": tmp_path / "count.json", "workers": workers}, []
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            xn.count_regions(LARGE, CUBE, progress=interrupt, **options)
        stops.append(json.loads(options["checkpoint"].read_text())["state"]["count"])
    assert 0 < stops[0] < stops[1] < stops[2]
    assert xn.count_regions(LARGE, CUBE, **options) == 519_299
    assert xn.count_regions(LARGE, CUBE, timeout=0, **options) == 519_299


def test_a_killed_count_is_resumed(tmp_path):
    net, path = arrangements.network(arrangements.ROWS["resonance"](6)), tmp_path / "count.json"
    xn.save(net, tmp_path / "net.json")
    script = (
        "import time, exactnn as xn, exactnn.runtime.jobs as jobs\n"
        "jobs.monotonic = lambda: 100 * time.monotonic()\n"
        "xn.count_regions(xn.load('net.json'), checkpoint='count.json',"
        " progress=lambda *_: time.sleep(0.5))"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as process:
        while process.poll() is None and not (
            path.exists() and json.loads(path.read_text())["state"]["count"]
        ):
            time.sleep(0.05)
        process.kill()
    assert 0 < json.loads(path.read_text())["state"]["count"] < 1_066_044
    assert xn.count_regions(net, checkpoint=path) == 1_066_044


def test_a_checkpoint_serves_only_its_own_question(tmp_path):
    path, net = tmp_path / "count.json", xn.puzzles.star()
    assert xn.count_regions(net, checkpoint=path) == 32
    with pytest.raises(xn.InputError, match="another question"):
        xn.count_regions(net, [(0, 1)] * 2, checkpoint=path)
    path.write_text(path.read_text().replace('"count": 32', '"count": 33'))
    with pytest.raises(xn.InputError, match="damaged"):
        xn.count_regions(net, checkpoint=path)


def test_another_file_is_never_overwritten_by_a_checkpoint(tmp_path):
    path, net = tmp_path / "net.json", xn.puzzles.star()
    xn.save(net, path)
    with pytest.raises(xn.InputError, match="not a checkpoint"):
        xn.count_regions(net, checkpoint=path)
    assert xn.load(path).to_json() == net.to_json()
