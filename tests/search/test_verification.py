"""Verdicts on published cases, and counterexamples."""

import csv
import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import exactnn as xn
from benchmarks import workloads
from exactnn.search.choice import using
from tests.search.methods import METHODS

CASES = Path(__file__).parents[1] / "cases"
SAMPLE = (
    "1_1_batch_2000.onnx",
    "1_7_batch_2000.onnx",
    "cartpole.onnx",
    "lander.onnx",
    "256x2.onnx",
)


def published(folder):
    with open(folder / "verdicts.csv", newline="") as file:
        return list(csv.DictReader(file))


def check_verdict(folder, row):
    net, claim = xn.load(folder / row["onnx"]), xn.load_property(folder / row["vnnlib"])
    verdict = xn.verify(net, claim)
    assert verdict.result == row["verdict"], row
    assert verdict.holds or claim.is_counterexample(net, verdict.counterexample)
    return verdict


def test_cases_that_trip_verifiers_in_floats(method):
    for row in published(CASES):
        check_verdict(CASES, row)


def test_a_sample_of_the_competitions(data, compiled):
    rows = [row for row in published(data) if row["onnx"].endswith(SAMPLE)]
    assert len(rows) > 20
    for row in rows:
        verdict = check_verdict(data, row)
        if not verdict.holds:
            single = verdict.float32_point
            assert single.dtype == np.float32
            assert verdict.specification.is_counterexample(verdict.network, single)


@pytest.mark.parametrize("big", [2**53, 10**17, 10**40])
def test_what_rounding_cancels_is_still_seen(big, method):
    """The bump is x on (0, 1/3), and in floats it is lost in the large terms."""
    bump = f"relu(x + y + {big}) - relu(y + {big}) - 2*relu(x - 1/3) - relu(z - 1/7)"
    net, box = xn.Network.from_expression(bump), [(-1, 1)] * 3
    assert xn.verify(net, xn.Property.never("y0 >= 1/3", box)).counterexample[0] == Fraction(1, 3)
    assert xn.verify(net, xn.Property.never("y0 > 1/3", box)).holds


def test_a_float32_point_is_given_only_where_there_is_one():
    net = xn.Network.from_expression("abs(x - 1/10)")
    lone = xn.verify(net, xn.Property.never("y0 <= 0", [(0, 1)]))
    assert lone.counterexample == (Fraction(1, 10),) and lone.float32_point is None
    claim = xn.Property.never("y0 <= 1/1000", [("0.1", "0.7")])
    assert claim.is_counterexample(net, xn.verify(net, claim).float32_point)


def test_a_verdict_prints_and_pickles():
    net = xn.Network.from_expression("relu(x) - 2*relu(x - 1)")
    verdict = pickle.loads(pickle.dumps(xn.verify(net, xn.Property.always("y0 < 1", 1))))
    assert not verdict and str(verdict).endswith("it fails at (1), with outputs (1)")
    assert verdict.to_json() == {
        "result": "sat",
        "holds": False,
        "point": ["1"],
        "outputs": ["1"],
        "float32_point": ["1"],
        "counterexample": ["1"],
        "status": "refuted",
    }


def test_out_of_time_is_no_verdict():
    net = xn.Network.from_layers(workloads.floats((10, 30, 30, 1)))
    verdict = xn.verify(net, xn.Property.never("y0 > 1/4", [(-1, 1)] * 10), timeout=0)
    assert (verdict.result, verdict.holds, verdict.counterexample) == ("timeout", None, None)
    with pytest.raises(TimeoutError):
        bool(verdict)


def test_many_clauses_and_many_boxes():
    net = xn.Network.from_expression("abs(x)")
    near = " or ".join(f"(y0 > {k} and y0 < {k} + 1/2)" for k in range(300, 0, -1))
    assert xn.verify(net, xn.Property.never(near, [(-1, 1)])).holds
    wider = xn.Property.never(near, [(-1, 1)]) & xn.Property.never(near, [("-1.1", 0)])
    assert xn.verify(net, wider).counterexample[0] < -1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("x", 7), "expected a Property"),
        (("x + y", xn.Property.never("y0 > 0", 1)), "1 inputs, but the network has 2"),
        (("x", xn.Property.never("y1 > 0", 1)), "no output Y_1"),
    ],
)
def test_a_property_that_does_not_fit_is_refused(arguments, message):
    with pytest.raises(xn.InputError, match=message):
        xn.verify(xn.Network.from_expression(arguments[0]), arguments[1])


@pytest.mark.parametrize("claim", ["y0 < 0 or y0 < 0", "y0 < 0 or y1 <= 0 or y0 < 0"])
def test_a_repeated_comparison_still_fails_at_a_tie(method, claim):
    net = xn.Network.from_expression("-relu(x), y")
    wanted = xn.Property.always(claim, [(-1, 1)] * 2)
    verdict = xn.verify(net, wanted)
    assert verdict.holds is False and wanted.is_counterexample(net, verdict.counterexample)


@pytest.mark.parametrize("is_true", [True, False])
def test_a_checkpoint_resumes_a_verification_in_the_plane(tmp_path, is_true):
    draw, box = np.random.default_rng(7).integers, [(-4, 4)] * 2
    shapes = (9, 2), (9, 9), (1, 9)
    net = xn.Network.from_layers([(draw(-5, 6, s), draw(-5, 6, s[0])) for s in shapes])
    low, high = xn.minimize(net, box).value, xn.maximize(net, box).value
    claim = xn.Property.always(f"y0 >= {low} and y0 {'<=' if is_true else '<'} {high}", box)
    path = tmp_path / "verify.json"

    def interrupt(share, note):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        xn.verify(net, claim, checkpoint=path, progress=interrupt)
    with pytest.raises(xn.ExactNNError, match="another"):
        xn.verify(net, xn.Property.always(f"y0 >= {low}", box), checkpoint=path)
    for _ in ("resumed", "finished"):
        verdict = xn.verify(net, claim, checkpoint=path)
        assert verdict.holds is is_true
        assert is_true or net(verdict.counterexample) == (high,)


def test_a_strict_row_with_room_does_not_refute_a_weak_one_at_its_tie():
    """At x = 0 both rows are at the ends of their ranges, so either may carry a multiplier."""
    for slope in (1, 2, 5):
        net = xn.Network.from_expression(f"{slope}*x, 1 - 3*x")
        for claim in ("y0 >= 0 and y1 > 0", "y1 > 0 and y0 >= 0"):
            with using(METHODS["exact"]) as ran:
                assert xn.verify(net, xn.Property.never(claim, [(-1, 0)])).counterexample == (0,)
            assert ran["exact nodes"]


def test_a_file_name_in_place_of_a_property_says_how_to_load_it():
    with pytest.raises(xn.InputError, match="not a condition: use load_property"):
        xn.verify(xn.puzzles.star(), "data/prop_3.vnnlib")
