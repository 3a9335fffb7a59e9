"""Memory that does not grow with the number of regions, and what a cluster's tasks cost."""

import tempfile
import time
from functools import partial
from pathlib import Path

import exactnn as xn
from benchmarks import workloads
from benchmarks.harness import Case, Measured, in_process, need, timed
from tests.piecewise import arrangements

RESONANCE = {6: 1_066_044, 7: 347_326_352}
"""OEIS A034997."""


def cases(context):
    work = "peak memory, counting the resonance arrangement for n = 7 (347,326,352 regions)"
    yield Case(work, "n = 6 (1,066,044)", 0.9, _counting)
    work = "peak memory, streaming 16,777,216 patterns as JSON Lines"
    yield Case(work, "262,144 patterns", 0.9, partial(_streaming, ".jsonl", 12, 9))
    work = "peak memory, streaming 1,048,576 polygons as GeoJSON"
    yield Case(work, "262,144 polygons", 0.9, partial(_streaming, ".geojson", 10, 9))
    work = "the caller's time for one task on Dask"
    yield Case(work, "the length of a task", None, partial(_task_cost, context))


def _regions(net, *options):
    with tempfile.TemporaryDirectory() as folder:
        xn.save(net, f"{folder}/net.json")
        return in_process("run_command", ["regions", f"{folder}/net.json", *options])


def _counting():
    peaks = []
    for n in (7, 6):
        found = _regions(arrangements.network(arrangements.ROWS["resonance"](n)), "--count")
        assert found["count"] == RESONANCE[n]
        peaks.append(found["megabytes"])
    return Measured(*peaks, "MB")


def _streaming(suffix, *depths):
    """Two tent maps, each composed k times, cut the square into 4^k regions with short patterns."""
    peaks = []
    for depth in depths:
        units = ["x0 = x", "y0 = y"]
        units += [f"{v}{k + 1} = abs(2*{v}{k} - 1)" for k in range(depth) for v in "xy"]
        net = xn.Network.from_expression("; ".join([*units, f"x{depth} + y{depth}"]))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "regions" + suffix)
            found = _regions(net, "--box=0:1", "--fields=pattern", f"--out={path}")
            with path.open("rb") as file:
                assert sum(b"pattern" in line for line in file) == found["count"] == 4**depth
        peaks.append(found["megabytes"])
    return Measured(*peaks, "MB")


def _task_cost(context):
    """All tasks pass through the caller and the scheduler, so this bounds the useful cores.

    What the scheduler spends with no tasks at all does not grow with them, and is taken off.
    """
    need("distributed")
    import distributed

    net = xn.Network.from_layers(workloads.floats((3, 96, 96, 96, 1), context.seed))
    box = xn.Box([(-1, 1)] * 3)
    expected = xn.count_regions(net, box)
    options = {"host": "127.0.0.1", "processes": True, "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        remotely = partial(xn.count_regions, executor=client.get_executor(pure=False), workers=4)
        remotely(xn.Network.from_layers(workloads.floats((3, 64, 64, 64, 1))), box)
        with distributed.get_task_stream(client) as stream:
            spent, seconds, count = _spent(lambda: remotely(net, box))
            idle, pause, _ = _spent(lambda: time.sleep(3))
        spent -= idle * seconds / pause
    assert count == expected
    spans = [s for task in stream.data for s in task["startstops"] if s["action"] == "compute"]
    return Measured(spent / len(spans), sum(s["stop"] - s["start"] for s in spans) / len(spans))


def _spent(work):
    """The time of this process, in which the scheduler runs too; the wall time; the answer."""
    start = time.process_time()
    seconds, answer = timed(work, 0)
    return time.process_time() - start, seconds, answer
