"""Optima of networks that are too large to walk."""

import json
import math
import pickle
import subprocess
import sys
from concurrent.futures import Executor, Future
from fractions import Fraction

import numpy as np
import pytest

import exactnn as xn
from benchmarks import workloads
from exactnn.search.choice import Method, using

pytestmark = pytest.mark.usefixtures("compiled")


def floats(shape, seed=0):
    return xn.Network.from_layers(workloads.floats(shape, seed)), xn.Box([(-1, 1)] * shape[0])


def capped(shape, level):
    """min(f, level), which is level wherever f is above it."""
    *hidden, last = workloads.floats(shape)
    weights, bias = -last[0].astype(float), level - last[1].astype(float)
    return xn.Network.from_layers([*hidden, (weights, bias), ([[-1]], [level])], floats="binary")


@pytest.mark.parametrize(
    ("shape", "value"),
    [  # By a big-M model in HiGHS, to its precision.
        ((3, 32, 32, 32, 1), 0.306882993002),
        ((5, 16, 16, 1), 3.013148978409),
        ((8, 12, 12, 1), 0.468437396850),
        ((10, 20, 20, 1), 2.364850453049),
        ((20, 25, 25, 1), 2.971497955962),
    ],
)
def test_known_maxima(shape, value):
    net, box = floats(shape)
    best = xn.maximize(net, box)
    assert best.value == pytest.approx(value, abs=1e-11)
    assert best.point in box and net(best.point) == (best.value,)


def test_programs_and_gradient_steps_agree():
    net, box = floats((10, 10, 10, 1))
    with using(Method()) as by_programs:
        value = xn.minimize(net, box).value
    with using(Method(tableau_cells=0)) as by_ascents:
        assert xn.minimize(net, box).value == value
    assert by_programs["programs"] and by_ascents["ascents"] and not by_ascents["programs"]


def test_a_search_that_outgrows_its_stack_goes_on():
    net, box = floats((10, 16, 16, 1))
    value = xn.maximize(net, box).value
    with using(Method(levels=2)) as ran:
        best = xn.maximize(net, box)
        assert best.value == value
        xn.check(best.certificate)
    assert ran["programs"] > 2**2


@pytest.mark.parametrize("shape", [(3, 24, 24, 1), (4, 12, 12, 1)])
def test_the_pruned_argmax_is_that_of_the_walk(shape):
    net, box = xn.Network.from_layers(workloads.integers(shape)), [(-4, 4)] * shape[0]
    with using(Method()) as ran:
        parts = (pruned := xn.minimize(net, box)).argmin
    with using(Method(walks=True)) as walks:
        walked = xn.minimize(net, box)
        assert pruned.value == walked.value and len(parts) == len(walked.argmin)
    assert ran["bounds"] and set(walks) == {"walks"}
    assert all(part in walked.argmin for part in parts)


def test_argmax_with_many_inputs():
    best = xn.maximize(*floats((10, 12, 12, 1)))
    assert [part.dimension for part in best.argmax] == [0] and best.point in best.argmax[0]
    names = [f"x{k}" for k in range(12)]
    ridge = xn.Network.from_expression("-abs(" + "+".join(names) + ") - relu(x0)")
    flat = xn.Polyhedron.from_matrices(np.eye(1, 12), [0], [[1] * 12], [0])
    assert xn.maximize(ridge, [(-1, 1)] * 12).argmax == (flat & xn.Box([(-1, 1)] * 12),)


@pytest.mark.parametrize(("shape", "level"), [((3, 32, 32, 32, 1), 0), ((10, 20, 20, 1), 1)])
def test_a_plateau_does_not_keep_the_search_going(shape, level):
    net, box = capped(shape, level), xn.Box([(-1, 1)] * shape[0])
    assert xn.maximize(net, box, timeout=60).value == level
    assert xn.verify(net, xn.Property.never(f"y0 > {level}", box), timeout=60).holds is True
    assert xn.verify(net, xn.Property.never(f"y0 >= {level}", box), timeout=60).holds is False


def test_a_ridge_where_many_gates_meet_does_not_either():
    kinks = " - ".join(f"abs({k}*(x - y) + {k + 1}*(z - u/3))" for k in range(-12, 13, 2))
    net = xn.Network.from_expression(f"1/3 - {kinks} + step(x > 5)")
    best = xn.maximize(
        net, xn.Box([(-1, 1)] * 4) & xn.Inequality([1, 1, 1, 1], 1, True), timeout=60
    )
    assert (best.status, best.value) == ("attained", Fraction(1, 3))


def test_many_unbounded_inputs():
    net, _ = floats((14, 8, 8, 1))
    best = xn.maximize(net)
    near, far = ([p + t * r for p, r in zip(best.point, best.ray)] for t in (1, 2))
    assert best.status == "unbounded" and net(far) > net(near) > net(best.point)
    bowl = xn.Network.from_expression("+".join(f"abs(x{k} - {k}/7)" for k in range(14)))
    assert xn.minimize(bowl).point == tuple(Fraction(k, 7) for k in range(14))


@pytest.mark.parametrize("shape", [(2, 64, 64, 64, 1), (10, 20, 20, 1)])
def test_out_of_time_gives_proved_bounds(shape):
    net, box = floats(shape)
    late, value = xn.maximize(net, box, timeout=0), xn.maximize(net, box).value
    assert late.status == "timeout" and late.bounds[0] <= value <= late.bounds[1] < math.inf
    assert late.point is None or net(late.point) == (late.bounds[0],)


class Elsewhere(Executor):
    """Runs each call on a pickled copy, as another process would."""

    calls = 0

    def submit(self, call):
        self.calls += 1
        future = Future()
        future.set_result(pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(call))())))
        return future


@pytest.mark.parametrize("shape", [(5, 32, 32, 1), (10, 24, 24, 1)])
def test_threads_and_executors_give_the_same_value(shape, monkeypatch):
    monkeypatch.setattr("exactnn.runtime.jobs.EXECUTOR_SLICE", 0)
    net, box, executor = *floats(shape), Elsewhere()
    ways = [{"workers": 1}, {"workers": 3}, {"executor": executor}]
    assert len({xn.maximize(net, box, **way).value for way in ways}) == 1
    assert executor.calls > 1
    small = floats((shape[0], 16, 16, 1))
    for way in ways:
        xn.check(xn.certify(xn.maximize(*small), **way))


def test_a_checkpoint_resumes_an_interrupted_search(tmp_path):
    net, box = floats((20, 25, 25, 1))
    path, shares = tmp_path / "search.json", []

    def interrupt(share, note):
        shares.append(share)
        if len(shares) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        xn.maximize(net, box, checkpoint=path, progress=interrupt, workers=1)
    with pytest.raises(xn.ExactNNError, match="another"):
        xn.minimize(net, box, checkpoint=path)
    best = xn.maximize(net, box, checkpoint=path, progress=interrupt, workers=1)
    assert best.value == pytest.approx(2.971497955962, abs=1e-11)
    assert shares[2] >= shares[1] > 0


def test_a_proof_goes_on_from_a_checkpoint_and_streams_to_a_file(tmp_path):
    net, box = floats((20, 25, 25, 1))
    best, path, shares = xn.maximize(net, box), tmp_path / "proof.json", []

    def interrupt(share, note):
        shares.append(share)
        if len(shares) == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        xn.certify(best, checkpoint=path, progress=interrupt, workers=2)
    assert shares[0] < 1 and json.loads(path.read_text())["state"]["pieces"]
    kept = xn.certify(best, path=tmp_path / "best.json.gz", checkpoint=path)
    assert xn.check(kept, network=net) == xn.check(tmp_path / "best.json.gz", network=net)


def test_a_late_bound_is_narrowed_and_holds():
    net, box = floats((20, 40, 40, 1), 3)
    with using(Method(attacks=False)):
        loose, late = (xn.maximize(net, box, timeout=seconds) for seconds in (0, 2))
    seen = xn.maximize(net, box, timeout=0.5).bounds[0]
    assert late.status == "timeout" and seen <= late.bounds[1] < loose.bounds[1]


def test_small_jobs_import_no_compiler_and_no_solver():
    script = """
import sys, exactnn as xn, exactnn.runtime.kernels as kernels
kernels.LOAD_AFTER = 60  # It is in seconds, which a busy machine would use up.
net = xn.Network.from_expression("relu(3 - abs(x + 1) - abs(y - 2)), 1")
assert xn.maximize(net, output=0).argmax[0].vertices == ((-1, 2),)
assert xn.verify(net, xn.Property.always("y0 <= 3", [(-4, 4)] * 2))
assert xn.class_distance(net, [-1, 2]).value == 1
print(*{"numba", "scipy", "highspy"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (0, ""), done.stderr


def test_a_numpy_integer_chooses_an_output():
    net, second = xn.Network.from_expression("x, 3*x"), np.argmax([0, 1])
    assert xn.maximize(net, [(0, 1)], output=second).value == 3
    assert xn.lipschitz(net, output=second).value == 3
    assert xn.level_set(net, ">", 1, [(0, 1)], output=second).volume == Fraction(2, 3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("ends", [("1e400", "1e401"), ("1e308", None)])
def test_a_box_past_the_floats_gives_no_warning(ends):
    net = xn.Network.from_layers([([[1] * 15], [0]), ([[-1]], [0])])
    assert xn.maximize(net, [ends] * 15).value == -15 * Fraction(ends[0])
