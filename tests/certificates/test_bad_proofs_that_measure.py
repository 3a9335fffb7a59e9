"""False ranges, gaps, distances and stable units are refused, each for its own defect."""

from fractions import Fraction
from functools import cache
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactnn as xn
from tests.certificates.editing import GONE, edited, paths
from tests.network.reference import evaluate, networks

read = xn.Network.from_expression
SCORES, SQUARE = read("1, relu(x) + 2*relu(y), x - 2"), [(-4, 4)] * 2
UNITS = read("a = relu(x); b = relu(x + 9); c = step(x >= 4); d = step(x > 4); a + b + c + d")

ANSWERS = {
    "ranges": lambda: xn.output_ranges(read("x - step(x >= 1), -abs(x)"), [(0, 1)]),
    "ray": lambda: xn.output_ranges(read("relu(x)")),
    "gap": lambda: xn.largest_gap(read("abs(x), 0"), read("x, relu(x)"), [(-2, 1)]),
    "max": lambda: xn.class_distance(SCORES, [0, 0], SQUARE),
    "sum": lambda: xn.class_distance(SCORES, [0, 0], SQUARE, norm=1),
    "open": lambda: xn.class_distance(read("step(x > 1)"), [0]),
    "never": lambda: xn.class_distance(read("abs(x) + 1"), [0]),
    "units": lambda: xn.stable_units(UNITS, [(-4, 4)]),
}
TREE = r"step \d+|steps end"
"""The points are as the claim says, so only a tree can fail."""
LOW, HIGH = "ranges.0.minimum", "ranges.0.maximum"
DEFECTS = {
    "a low end that is not taken": ("ranges", {f"{LOW}.value": "-1"}, "not the value"),
    "a low end too high": ("ranges", {f"{LOW}.value": "1/2", f"{LOW}.point": ["1/2"]}, TREE),
    "a later output's end": (
        "ranges",
        {"ranges.1.maximum.value": "-1", "ranges.1.maximum.point": ["1"]},
        TREE,
    ),
    "an open end called closed": ("ranges", {f"{HIGH}.status": "attained"}, "not the value"),
    "a closed end called open": (
        "ranges",
        {f"{LOW}.status": "approached", f"{LOW}.direction": ["1/2"], f"{LOW}.point": ["0"]},
        TREE,
    ),
    "an end from outside": ("ranges", {f"{HIGH}.direction": ["1"]}, "leaves the domain"),
    "an output left out": ("ranges", {"ranges.1": GONE}, "list of 2"),
    "a tree left out": ("ranges", {"trees.3": GONE}, "list of 4"),
    "no outputs": ("ray", {"networks.0.outputs": [], "ranges": [], "trees": []}, "no output"),
    "a level ray": ("ray", {f"{HIGH}.direction": ["-1"]}, "every bound"),
    "a gap that is not taken": ("gap", {"value": "5"}, "not the value"),
    "the gap of another output": ("gap", {"value": "1", "point": ["1"]}, TREE),
    "a gap outside": ("gap", {"value": "6", "point": ["-3"]}, "leaves the domain"),
    "a gap of unlike networks": ("gap", {"networks.0.outputs.1": GONE}, "number of outputs"),
    "a distance too short": ("max", {"value": "1/4"}, "not the value"),
    "a point that keeps its class": ("max", {"value": "1/4", "point": ["1/4"] * 2}, "no rival"),
    "a point that is not nearest": ("max", {"value": "1", "point": ["1", "1"]}, TREE),
    "nor in the 1-norm": ("sum", {"value": "1", "point": ["1", "0"]}, TREE),
    "another norm": ("max", {"norm": "1"}, "not the value"),
    "the 2-norm": ("max", {"norm": "2"}, "'norm' must be"),
    "another centre": ("max", {"centre": ["-1", "0"]}, "not the value"),
    "another rival": ("max", {"rival": 2}, "no rival"),
    "its own rival": ("max", {"rival": 0}, "own rival"),
    "a rival that is no class": ("max", {"rival": 3}, "the rival must be"),
    "a label that is no class": ("max", {"label": -1}, "the label must be"),
    "no classes": ("never", {"networks.0.outputs": []}, "no output"),
    "a class outside": ("max", {"domain.box.0": ["1", "4"]}, "leaves the domain"),
    "attained called approached": ("max", {"status": "approached", "direction": ["1", "1"]}, TREE),
    "approached called attained": ("open", {"status": "attained"}, "no rival"),
    "approached from the wrong side": ("open", {"direction": ["-1"]}, "no rival"),
    "reachable called unreachable": ("max", {"status": "unreachable"}, TREE),
    "the lowest in place of the highest": ("never", {"lowest": True}, TREE),
    "a changing unit called on": ("units", {"states": ["on", "on", "both", "off"]}, TREE),
    "on at one point called off": ("units", {"states": ["both", "on", "off", "off"]}, TREE),
    "a stable unit called changing": ("units", {"states.1": "both"}, "1 is off at none"),
    "off called on": ("units", {"states.3": "on"}, "3 is on at none"),
    "a state left out": ("units", {"states.3": GONE}, "list of 4"),
    "an unknown state": ("units", {"states.0": "dead"}, "unknown"),
    "a point left out": ("units", {"points": [["-4"], ["3"]]}, "2 is on at none"),
    "0 taken for off": ("units", {"points": [["0"], ["4"]]}, "0 is off at none"),
    "a state from outside": ("units", {"points": [["-4"], ["5"]]}, "leaves the domain"),
}


@cache
def proof(name):
    certificate = ANSWERS[name]().certificate
    assert xn.check(certificate)
    return certificate


@pytest.mark.parametrize("defect", DEFECTS)
def test_it_is_refused(defect):
    name, edits, complaint = DEFECTS[defect]
    with pytest.raises(xn.InvalidCertificate, match=complaint):
        xn.check(edited(proof(name), edits))


@pytest.mark.parametrize("name", ANSWERS)
def test_a_field_of_the_wrong_type_is_refused_in_words(name):
    own = {
        k: v for k, v in proof(name).items() if k not in ("format", "networks", "domain", "trees")
    }
    for path, value in product(paths(own), [{}, "?", 0.5]):
        with pytest.raises(xn.InvalidCertificate):
            xn.check(edited(proof(name), {path: value}))


# On listed points the checker evaluates its cases and reads no tree. So a claim must be accepted
# just if it is true, and a case that leaves out a part of the claim shows.

POINTS = list(product(map(Fraction, ["-1", "0", "2/3"]), repeat=2))


def is_accepted(kind, nets, **fields):
    claim = {"format": "exactnn.certificate", "version": 2, "kind": kind, **fields}
    claim["networks"] = [net.to_json() for net in nets]
    claim["domain"] = {"points": [texts(point) for point in POINTS]}
    for count in range(3):
        try:
            return bool(xn.check(claim | {"trees": [[]] * count}))
        except xn.InvalidCertificate:
            continue
    return False


def texts(point):
    return [str(x) for x in point]


def attained(point, value):
    return {"status": "attained", "point": texts(point), "value": str(value)}


@given(networks(inputs=2, outputs=1), st.sampled_from(["minimum", "maximum"]))
def test_just_the_true_range_is_accepted(net, sense):
    values = {point: evaluate(net, point)[0] for point in POINTS}
    best = {"minimum": min(values, key=values.get), "maximum": max(values, key=values.get)}
    for point, value in values.items():
        ends = {key: attained(at, values[at]) for key, at in (best | {sense: point}).items()}
        assert is_accepted("ranges", [net], ranges=[ends]) == (value == values[best[sense]])


@given(networks(inputs=2, outputs=2), networks(inputs=2, outputs=2))
def test_just_the_true_gap_is_accepted(f, g):
    gaps = {p: max(abs(a - b) for a, b in zip(evaluate(f, p), evaluate(g, p))) for p in POINTS}
    for point, gap in gaps.items():
        is_true = gap == max(gaps.values())
        assert is_accepted("gap", [f, g], inputs=["x", "y"], **attained(point, gap)) == is_true


@given(networks(inputs=2, outputs=3), st.integers(0, 2), st.sampled_from([min, max]), st.booleans())
def test_just_the_true_distance_is_accepted(net, label, best, is_sum):
    centre = Fraction(1, 7), Fraction(-2, 5)
    asked = {"centre": texts(centre), "label": label, "rival": None, "lowest": best is min}
    asked["norm"] = "1" if is_sum else "inf"
    far = {p: (sum if is_sum else max)(abs(x - c) for x, c in zip(p, centre)) for p in POINTS}
    scores = {point: evaluate(net, point) for point in POINTS}
    lost = [p for p, s in scores.items() if best(s) in s[:label] + s[label + 1 :]]
    assert is_accepted("distance", [net], status="unreachable", **asked) == (not lost)
    for point in POINTS:
        is_true = point in lost and far[point] == min(map(far.get, lost))
        assert is_accepted("distance", [net], **asked, **attained(point, far[point])) == is_true


@pytest.mark.parametrize(
    ("unit", "states"),
    [
        ("relu(x + 1)", "on"),
        ("abs(-x - 1)", "off"),
        ("relu(relu(x - 1))", "off off"),
        ("relu(x - y)", "both"),
        ("step(x > -1)", "both"),
        ("step(x >= -1)", "on"),
        ("step(x > 2/3)", "off"),
        ("step(x >= 2/3)", "both"),
        ("clip(x, -1, 0)", "on both"),
        ("clip(x, 0, 2/3)", "both off"),
        ("max(x, x + 1, x + 1/2, y + 1)", "on off both"),
        ("min(x, y, x + 1/2, -1)", "both off on"),
    ],
)
def test_just_the_true_states_are_accepted(unit, states):
    net, points = read(unit, inputs=["x", "y"]), [texts(point) for point in POINTS]
    every = map(list, product(("on", "off", "both"), repeat=len(states.split())))
    accepted = [s for s in every if is_accepted("stability", [net], states=s, points=points)]
    assert accepted == [states.split()]
