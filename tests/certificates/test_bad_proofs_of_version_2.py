"""Trees of version 2 written out from the manual, and a bad one for each way to break them."""

# One bad proof to a line.
# ruff: noqa: E501

import ast
import traceback
from pathlib import Path

import pytest

import exactnn as xn
from exactnn.certificates import networks
from tests.certificates import test_bad_proofs_about_networks as old
from tests.certificates.editing import GONE, edited, paths
from tests.certificates.test_bad_proofs_about_networks import (
    ASKED,
    DIFFERENCE,
    LINE,
    RELU,
    STEP,
    TENT,
    bounds,
    network,
    optimum,
    proof,
    row,
)


def usual(added, *said, given=(), e=0):
    return ["bound", "usual", e, list(given), added, list(said)]


def intervals(given, *said):
    return ["bound", "intervals", 0, given, [], list(said)]


# fmt: off
CLOSE = ["close"]
FIRST, SECOND = ["suppose", 0], ["suppose", 1]
COUNT = network(([["1"], ["1"]], ["0", "-1"], "step>"), ([["2", "2"]], ["0"], "linear"))
GRID = {"box": [["-1/2", "5/2"]], "step": "1"}

GOOD = {name: certificate | {"version": 2} for name, certificate in {
    "tent": optimum(TENT, {}, "attained", FIRST, ["split", 3, "<=", 0], ["split", 2, "<=", 0], usual([4, 1]), usual([4, 1, 3, -1]), usual([2, -1, 3, 1], 2, ">", 1), usual([4, 1, 3, 1]), CLOSE, point=["1"], value="1"),
    "chord": optimum(RELU, {"box": [["-1", "3"]]}, "attained", intervals([2, 1], 2, "<=", [3, 0]), intervals([2, -1], 2, ">=", [-4, -2]), FIRST, usual([3, 4], given=[2, 3], e=-2), CLOSE, point=["3"], value="3"),
    "usual chord": bounds(RELU, {"box": [["-2", "1"]]}, intervals([2, 1], 2, "<=", 1), intervals([2, -1], 2, ">=", -2), FIRST, usual([3, 1], 1, ">", "0.49"), ["split", 1, "<", "0.49"], CLOSE, intervals([2, -1], 2, ">=", 0), usual([3, 1], 1, ">", 2), CLOSE, CLOSE, high="1"),
    "both": bounds(LINE, {"box": [["-1", "1"]]}, ["split", 1, ">", 0], FIRST, usual([2, 1]), SECOND, usual([3, 1]), CLOSE, SECOND, usual([3, 1]), FIRST, usual([2, 1]), CLOSE, low="-1", high="1"),
    "void": bounds(LINE, {"box": [["0", "1"]]}, ["split", 1, "<", 0], usual([]), FIRST, usual([2, 1]), CLOSE, high="1"),
    "no box": bounds(LINE, {"box": [["1", "0"]]}, CLOSE, high="-9"),
    "no clause": proof("property", [RELU], CLOSE, property=ASKED | {"cases": [{"clauses": []}]}),
    "nowhere": bounds(LINE, {"where": [row(x="1"), row(x="-1", strict=True)]}, intervals([2, 1, 3, 1]), high="-9"),
    "defined": bounds(DIFFERENCE, {"box": [["0", "1"], ["5", "9"]]}, ["define", [1, 2, 2, "-2"]], intervals([4, 1], 4, "<=", -8), FIRST, intervals([3, 2, 4, -1]), CLOSE, high="-4"),
    "grid": optimum(LINE, GRID, "attained", intervals([], 1, "<=", 2), FIRST, usual([2, 1]), CLOSE, point=["2"], value="2"),
    "parity": proof("property", [COUNT], ["define", [2, 2, 3, 2]], FIRST, intervals([4, 1, 6, -1], 6, ">=", 2), intervals([5, 1, 6, 1]), CLOSE, property=ASKED | {"cases": [{"clauses": [[row(y="1", bias="-1"), row(y="-1", bias="1")]]}]}),
    "step": bounds(STEP, {}, FIRST, usual([3, 1]), SECOND, usual([4, 1]), CLOSE, low="0", high="1"),
    "off the grid": proof("property", [LINE], property=edited(ASKED, {"cases.0.step": "1/2"}), counterexample=["-1/2"]),
}.items()}

NONE, UNPROVED, OUTSIDE, SHORT = old.NONE, old.UNPROVED, old.OUTSIDE, old.SHORT
EARLY = "a clause is left"
BAD = {
    "no close": ("tent", {"trees.0.7": GONE}, SHORT),
    "no steps": ("no box", {"trees.0": []}, SHORT),
    "a step too many": ("no box", {"trees.0": [CLOSE, CLOSE]}, "step 1: the tree is complete"),
    "a close with a clause left": ("step", {"trees.0.2": CLOSE}, "step 2: " + EARLY),
    "a close under a clause": ("tent", {"trees.0.1": CLOSE}, "step 1: " + EARLY),
    "one point taken for an empty box": ("no box", {"domain.box.0": ["0", "0"]}, EARLY),
    "a clause refuted on one side only": ("both", {"trees.0.8": CLOSE}, "step 8: " + EARLY),
    "a clause that is gone": ("step", {"trees.0.2": FIRST}, "clause is gone"),
    "two clauses at once": ("step", {"trees.0.1": SECOND}, "another clause is supposed"),
    "two clauses at once, after a split": ("step", {"trees.0": [FIRST, ["split", 1, "<", 0], usual([3, 1]), SECOND]}, "step 3: another clause"),
    "a clause that is not there": ("step", {"trees.0.0": ["suppose", 2]}, "a clause must be"),
    "a clause counted from the end": ("step", {"trees.0.0": ["suppose", -1]}, "a clause must be"),
    "a clause's row without its clause": ("chord", {"trees.0.2": GONE}, NONE),
    "a clause's row after its clause": ("step", {"trees.0.3": usual([3, 1])}, "step 3: .*" + NONE),
    "a void branch's other side": ("void", {"trees.0.3": usual([])}, "step 3: .*" + NONE),
    "a border taken for void": ("void", {"trees.0.0.2": "<="}, "step 1: .*" + NONE),
    "a split that loses its border": ("void", {"trees.0": [["split", 1, ">", 0], ["split", 1, "<=", 0], CLOSE, FIRST, usual([2, 1]), CLOSE, CLOSE]}, "step 6: " + EARLY),
    "a lemma used outside its subtree": ("grid", {"trees.0": [["split", 1, "<", 1], intervals([], 1, "<=", 0), FIRST, usual([2, 1]), CLOSE, CLOSE]}, "step 5: " + EARLY),
    "a lemma that is too strong": ("chord", {"trees.0.0.5.2": [3 * 2**200 - 1, -200]}, UNPROVED),
    "a closed bound taken as strict": ("chord", {"trees.0.0.5.1": "<"}, UNPROVED),
    "a lemma turned round": ("chord", {"trees.0.0.5.1": ">="}, UNPROVED),
    "a second conclusion that is false": ("chord", {"trees.0.0.5": [2, "<=", 3, 1, "<=", 2]}, "lemma on variable 1"),
    "conclusions that lean on each other": ("defined", {"trees.0.1.5": [4, "<=", -8, 2, ">=", 5, 1, "<", 1]}, "lemma on variable 1"),
    "a conclusion beside an endless term": ("tent", {"trees.0.5.5": [1, ">", 1]}, UNPROVED),
    "a conclusion with an endless term of its own": ("nowhere", {"trees.0.0": intervals([2, 1], 1, ">=", 0, 2, ">=", 0, 1, "<=", 0)}, UNPROVED),
    "a multiplier that is nearly right": ("tent", {"trees.0.4.4.3": "-0.999999999999999999999999"}, NONE),
    "a given multiplier taken as added": ("chord", {"trees.0.3.3": [], "trees.0.3.4": [3, 4, 2, 3]}, NONE),
    "intervals taken for usual": ("tent", {"trees.0.4.1": "intervals"}, NONE),
    "a strict row taken as closed": ("nowhere", {"domain.where.1.strict": False}, NONE),
    "a negative multiplier on a row": ("nowhere", {"trees.0.0.3": [2, -1, 3, -1]}, NONE),
    "an open step taken as off": ("step", {"high": "1/2"}, NONE),
    "an open step taken as on": ("step", {"low": "1/2"}, NONE),
    "rounding without a grid": ("grid", {"domain.step": GONE}, UNPROVED),
    "rounding on a finer grid": ("grid", {"domain.step": "1/2"}, UNPROVED),
    "rounding past a multiple": ("grid", {"trees.0.0.5.1": "<"}, UNPROVED),
    "rounding past a multiple below": ("grid", {"trees.0.0.5": [1, ">", 0]}, UNPROVED),
    "a quantum that forgets the constant": ("parity", {"trees.0.0.1": [2, 2, 3, 2, 0, 1], "trees.0.2.5.2": 4}, UNPROVED),
    "a quantum that forgets a weight": ("parity", {"networks.0.layers.1.weights.0.1": "1", "trees.0.0.1.3": 1}, UNPROVED),
    "a ReLU taken for a step's multiples": ("parity", {"networks.0.layers.0.activation": "relu"}, UNPROVED),
    "a point off the grid": ("grid", {"point": ["5/2"], "value": "5/2"}, OUTSIDE),
    "a limit on a grid": ("grid", {"status": "approached", "direction": ["-1"]}, OUTSIDE),
    "a counterexample off the grid": ("off the grid", {"counterexample": ["-1/3"]}, "no counterexample"),
    "a grid with no spacing": ("grid", {"domain.step": "0"}, "must be positive"),
    "a late definition": ("defined", {"trees.0.2": ["define", [1, 1]]}, "comes after"),
    "a definition that reads itself": ("defined", {"trees.0.0.1.0": 4}, "a variable must be"),
    "another definition": ("defined", {"trees.0.0.1.3": -1}, UNPROVED),
    "a step of no kind": ("tent", {"trees.0.0": ["trust", 0]}, "is no step"),
    "a step of version 1": ("tent", {"trees.0.1": old.split(3)}, "is no step"),
    "a step with a part too many": ("no box", {"trees.0.0": ["close", 0]}, "is no step"),
    "a rule of no kind": ("tent", {"trees.0.3.1": "stable"}, "the rule must be"),
    "a relation of no kind": ("tent", {"trees.0.1.2": "=="}, "is no relation"),
    "a split on the constant": ("tent", {"trees.0.1.1": 0}, "no variable 0"),
    "a split past the variables": ("tent", {"trees.0.1.1": 5}, "no variable 5"),
    "a multiplier past the variables": ("tent", {"trees.0.3.4.0": 5}, "a variable must be"),
    "a multiplier counted from the end": ("tent", {"trees.0.3.4.0": -1}, "a variable must be"),
    "a variable listed twice": ("tent", {"trees.0.3.4": [4, 1, 4, 1]}, "listed twice"),
    "half a pair": ("tent", {"trees.0.3.4": [4, 1, 3]}, "in pairs"),
    "half a conclusion": ("tent", {"trees.0.5.5": [2, ">"]}, "in threes"),
    "an exponent that is not whole": ("tent", {"trees.0.3.2": "0"}, "is no exponent"),
    "a float": ("tent", {"trees.0.3.4.1": 1.0}, "not an exact number"),
    "a malformed step in a void branch": ("void", {"trees.0.1.4": [9, 1]}, "a variable must be"),
}

OTHER_FILES = {
    "a box for a grid": ("grid", {"domain": [("-1/2", "5/2")]}, "it has the step 1"),
    "a grid for a box": ("chord", {"domain": xn.Grid([(-1, 3)])}, "it has no step"),
    "a finer grid": ("grid", {"domain": xn.Grid([("-1/2", "5/2")], "1/2")}, "it has the step 1"),
    "a wider grid": ("grid", {"domain": xn.Grid([(-1, 3)])}, "another domain"),
    "a property without the grid": ("off the grid", {"property": ASKED}, "another property"),
}
# fmt: on


def refusal(defect):
    name, change, message = (BAD | OTHER_FILES)[defect]
    edits, files = (change, {}) if defect in BAD else ({}, change)
    with pytest.raises(xn.InvalidCertificate, match=message) as caught:
        xn.check(edited(GOOD[name], edits), **files)
    return caught.value


@pytest.mark.parametrize("name", GOOD)
def test_good_proofs_are_valid(name):
    assert xn.check(GOOD[name]).statement.startswith("False") == (name == "off the grid")


@pytest.mark.parametrize("defect", BAD | OTHER_FILES)
def test_bad_proofs_are_refused_for_their_defect(defect):
    refusal(defect)


@pytest.mark.parametrize("name", GOOD)
def test_no_edit_of_a_step_raises_anything_but_our_errors(name):
    for path in paths(GOOD[name]["trees"], "trees."):
        for value in (GONE, None, [], {}, "1/0", 10**5000, -1, [[1]], [1, 10**9], True, 0.5):
            try:
                assert xn.check(edited(GOOD[name], {path: value})).valid
            except xn.ExactNNError as error:
                assert len(str(error)) < 200


def test_a_grid_is_stated_and_not_listed():
    said = str(xn.check(GOOD["grid"], domain=xn.Grid([("-1/2", "5/2")])))
    assert "on the integer points of {-1/2 <= x <= 5/2} is 2" in said and "this domain" in said
    assert "the multiples of 1/2 in {-1 <= x <= 2}" in str(xn.check(GOOD["off the grid"]))


def test_a_vast_exponent_is_refused_at_once():
    with pytest.raises(xn.LimitError, match="exponent"):
        xn.check(edited(GOOD["chord"], {"trees.0.0.5.2": [1, 10**12]}))


def test_a_chord_whose_slope_is_tiny_keeps_its_precision():
    """relu(x) - h*x is at most h on [-1, h], which only the chord's own slope shows."""
    high = [1, -900]
    lemmas = [intervals([2, 1], 2, "<=", high), intervals([2, -1], 2, ">=", -1)]
    net = network(([["1"]], ["0"], "relu"), ([{"0": f"-1/{2**900}", "1": "1"}], ["0"], "linear"))
    steps = [*lemmas, usual([3, 1], 3, "<=", [-1, -902]), FIRST, CLOSE, CLOSE]
    claim = bounds(net, {"box": [["-1", f"1/{2**900}"]]}, *steps, high=f"3/{2**901}")
    assert xn.check(claim | {"version": 2}).valid


TESTED_ELSEWHERE = {"bends", "circuit", "measures", "orders", "spans", "stability"}
"""Other kinds of claim have bad proofs of their own, beside the tests of their questions."""


def test_every_check_of_the_checker_refuses_one_of_them():
    """So dropping any one check fails a test above."""
    errors = [*map(refusal, BAD | OTHER_FILES), *map(old.refusal, old.BAD | old.OTHER_FILES)]
    errors = [error.__cause__ or error for error in errors]
    frames = [traceback.extract_tb(error.__traceback__)[-2] for error in errors]
    checks = {
        (str(path), node.lineno)
        for path in Path(networks.__file__).parent.glob("*.py")
        if path.stem not in TESTED_ELSEWHERE
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "demand"
    }
    assert len(checks) > 20 and checks - {(f.filename, f.lineno) for f in frames} == set()
