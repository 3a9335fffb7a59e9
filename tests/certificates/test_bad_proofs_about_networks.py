"""Proofs written out from the specification, and a bad one for each way to break them."""

# One bad proof to a line.
# ruff: noqa: E501

import json
import subprocess
import sys

import pytest

import exactnn as xn
from tests.certificates.editing import GONE, edited, paths


def network(*layers, inputs=("x",)):
    """Each layer is (weights, bias, activation). The last unit is the output."""
    listed = [dict(zip(("weights", "bias", "activation"), layer)) for layer in layers]
    last = len(inputs) + sum(len(layer[1]) for layer in layers) - 1
    return {"format": "exactnn.network", "version": 1, "inputs": list(inputs), "layers": listed, "outputs": [last]}  # fmt: skip


def proof(kind, nets, *steps, **fields):
    header = {"format": "exactnn.certificate", "version": 1, "kind": kind, "networks": nets}
    return json.loads(json.dumps(header | {"trees": [list(steps)] if steps else []} | fields))


def split(variable, at="0"):
    return {"step": "split", "variable": variable, "at": at}


def lemma(variable, relation, value="0", **multipliers):
    return {"step": "lemma", "variable": variable, "relation": relation, "value": value, **multipliers}  # fmt: skip


def refute(clause=0, **multipliers):
    return {"step": "refute", "clause": clause, "rows": {"0": "1"}, **multipliers}


def row(x="0", y="0", bias="0", strict=False):
    return {"x": {"0": x}, "y": {"0": y}, "bias": bias, "strict": strict}


def bounds(net, domain, *steps, low=None, high=None):
    return proof("bounds", [net], *steps, domain=domain, weights=["1"], low=low, high=high)


def optimum(net, domain, status, *steps, **fields):
    return proof("optimum", [net], *steps, domain=domain, weights=["1"], sense="maximum", status=status, **fields)  # fmt: skip


# fmt: off
TENT = network(([["1"], ["1"]], ["0", "-1"], "relu"), ([["1", "-2"]], ["0"], "linear"))
RELU, STEP, ABS, LINE = (network(([["1"]], ["0"], kind)) for kind in ("relu", "step>", "abs", "linear"))
LARGER = network(([["1"], ["-1"]], ["0", "0"], {"kind": "max", "arity": 2})) | {"outputs": [1]}
DIFFERENCE = network(([["1", "-1"]], ["0"], "linear"), inputs=("a", "b"))
ASKED = {"format": "exactnn.property", "version": 1, "inputs": 1, "outputs": 1, "cases": [{"box": [["-1", "2"]], "clauses": [[row(y="1", bias="-3")], [row(y="-1", strict=True)]]}]}

GOOD = {
    "tent": optimum(TENT, {}, "attained", split(3), split(2), refute(), refute(sums={"3": "-1"}), lemma(2, ">=", sums={"3": "1"}), refute(sums={"3": "1"}), point=["1"], value="1"),
    "chord": optimum(RELU, {"box": [["-1", "3"]]}, "attained", lemma(2, "<=", "3"), lemma(2, ">=", "-1"), refute(sums={"2": "3/4"}), point=["3"], value="3"),
    "open": optimum(LINE, {"where": [row(x="-1", bias="1", strict=True)]}, "approached", refute(rows={"0": "1", "1": "1"}), point=["1"], direction=["-1"], value="1"),
    "ray": optimum(RELU, {"box": [["0", None]]}, "unbounded", point=["0"], direction=["1"]),
    "listed": optimum(TENT, {"points": [["0"], ["1/2"], ["3"]]}, "attained", point=["1/2"], value="1/2", trees=[[]]),
    "fires": bounds(STEP, {"where": [row(x="1", strict=True)]}, lemma(2, ">", rows={"0": "1"}), refute(rows={"1": "1"}), low="1"),
    "step": bounds(STEP, {}, refute(0), refute(1), low="0", high="1"),
    "left": bounds(RELU, {"box": [[None, "0"]]}, split(1), lemma(2, "<="), refute(), lemma(2, "<="), refute(), high="0"),
    "both": bounds(LINE, {"box": [["-1", "1"]]}, split(1), refute(0), refute(1), refute(0), refute(1), low="-1", high="1"),
    "nowhere": bounds(LINE, {"where": [row(x="1"), row(x="-1", strict=True)]}, refute(None, rows={"0": "1", "1": "1"}), high="-9"),
    "no box": bounds(LINE, {"box": [["1", "0"]]}, high="-9") | {"trees": [[]]},
    "equal": proof("comparison", [ABS, LARGER], refute(0), refute(1), relation="==", inputs=["x"], domain={}),
    "below": proof("comparison", [RELU, ABS], refute(sums={"2": "-1"}), relation="<=", inputs=["x"], domain={}),
    "two inputs": bounds(DIFFERENCE, {"box": [["0", "1"], ["5", "9"]]}, refute(), high="0"),
    "no cases": proof("property", [RELU], property=ASKED | {"cases": []}),
    "differ": proof("comparison", [RELU, ABS], relation="==", inputs=["x"], domain={"points": [["-1"], ["1"]]}, counterexample=["-1"]),
    "unsat": proof("property", [RELU], lemma(2, "<=", "2"), refute(0), refute(1), property=ASKED),
    "sat": proof("property", [LINE], property=ASKED, counterexample=["-1"]),
}

NONE, UNPROVED, OUTSIDE, SHORT = "no contradiction", "do not prove the lemma", "leaves the domain", "steps end before"
BAD = {
    "a missing branch": ("tent", {"trees.0": GOOD["tent"]["trees"][0][:4]}, SHORT),
    "no steps": ("tent", {"trees.0": []}, SHORT),
    "no tree": ("tent", {"trees": []}, "'trees' must be a list of 1"),
    "a step too many": ("step", {"trees.0": [refute(0), refute(1), refute(1)]}, "step 2: the tree is complete"),
    "a clause left out": ("equal", {"trees.0.1": GONE}, SHORT),
    "one clause twice": ("equal", {"trees.0.1.clause": 0}, SHORT),
    "a clause refuted on one side only": ("both", {"trees.0.3": GONE}, SHORT),
    "a clause's row used for all clauses": ("tent", {"trees.0.2.clause": None}, "a row must be"),
    "a clause's row used in a lemma": ("tent", {"trees.0.4.rows": {"0": "1"}}, "a row must be"),
    "a clause that is not there": ("tent", {"trees.0.2.clause": 1}, "a clause must be"),
    "a wrong sign on a sum": ("tent", {"trees.0.3.sums.3": "1"}, NONE),
    "a wrong sign on a row": ("both", {"high": "-5", "trees.0.2.rows.0": "-1"}, "negative multiplier"),
    "no multipliers": ("tent", {"trees.0.2.rows": {}}, NONE),
    "a zero on a strict row": ("tent", {"trees.0.2.rows.0": "0"}, NONE),
    "a multiplier that is nearly right": ("tent", {"trees.0.3.sums.3": "-0.999999999999999999999999"}, NONE),
    "a multiplier on an input": ("tent", {"trees.0.3.sums.1": "1"}, "lists no gate"),
    "a multiplier past the gates": ("tent", {"trees.0.3.sums.4": "1"}, "a gate must be"),
    "a key that is no index": ("tent", {"trees.0.3.sums": {"03": "-1"}}, "a gate must be"),
    "a split on the constant": ("tent", {"trees.0.0.variable": 0}, "no variable 0"),
    "a split past the gates": ("tent", {"trees.0.0.variable": 4}, "no variable 4"),
    "a split elsewhere": ("tent", {"trees.0.0.at": "-1/9"}, NONE),
    "branches swapped": ("tent", {"trees.0.2.sums": {"3": "-1"}, "trees.0.3.sums": {}}, NONE),
    "a step of no kind": ("tent", {"trees.0.0.step": "trust"}, "'step' must be"),
    "a lemma used outside its subtree": ("left", {"domain": {}, "trees.0.3": GONE}, "step 3: .*" + NONE),
    "a split used outside its subtree": ("left", {"domain": {}}, "step 3: .*" + UNPROVED),
    "a lemma used before it is proved": ("chord", {"trees.0.0": GONE}, NONE),
    "a lemma that is too strong": ("chord", {"trees.0.0.value": "2.999"}, UNPROVED),
    "a lemma turned round": ("chord", {"trees.0.0.relation": ">="}, UNPROVED),
    "a lemma that is too weak": ("chord", {"trees.0.1.value": "-1", "trees.0.0.value": "4"}, NONE),
    "a closed bound taken as strict": ("chord", {"trees.0.0.relation": "<"}, UNPROVED),
    "a closed row taken as strict": ("fires", {"domain.where.0.strict": False}, UNPROVED),
    "a strict row taken as closed": ("nowhere", {"domain.where.1.strict": False}, NONE),
    "a step taken to fire at 0": ("fires", {"domain.where.0.strict": False, "trees.0.0.relation": ">="}, NONE),
    "a step taken to rest at 0": ("left", {"networks.0.layers.0.activation": "step>=", "trees.0": [lemma(2, ">="), refute()]}, NONE),
    "an open step taken as off": ("step", {"high": "1/2"}, NONE),
    "an open step taken as on": ("step", {"low": "1/2"}, NONE),
    "a step that fires taken as off": ("fires", {"low": None, "high": "0"}, NONE),
    "a split that loses its border": ("left", {"domain": {"box": [["0", "0"]]}, "networks.0.layers.0.activation": "step>=", "trees.0": [split(2), lemma(2, "<"), refute(), refute()]}, "step 1: .*" + UNPROVED),
    "an open step that loses its border": ("unsat", {"networks": [STEP], "property.cases": [{"box": [["0", "1"]], "clauses": [[row(x="1/2", y="-1")]]}], "trees.0": [lemma(2, ">="), lemma(2, "<=", "1"), refute(sums={"2": "-1/2"})]}, NONE),
    "a fixed gate's sum taken for nothing": ("left", {"domain.box.0": ["0", "3"], "trees.0": [lemma(2, ">="), refute(sums={"2": "-1"})]}, NONE),
    "one point taken for an empty box": ("no box", {"domain.box.0": ["0", "0"]}, SHORT),
    "another network": ("tent", {"networks.0.layers.1.weights.0.1": "-1/2"}, NONE),
    "another activation": ("equal", {"networks.1.layers.0.activation.kind": "min"}, NONE),
    "a step merged with a ReLU": ("equal", {"networks": [RELU, STEP]}, NONE),
    "a step merged with its mirror": ("equal", {"networks": [STEP, network(([["-1"]], ["0"], "step>"))]}, NONE),
    "another domain": ("chord", {"domain.box.0.1": "4"}, UNPROVED),
    "another sense": ("tent", {"sense": "minimum"}, NONE),
    "another relation": ("below", {"relation": "=="}, SHORT),
    "the networks swapped": ("below", {"networks": [ABS, RELU]}, NONE),
    "a value that is too high": ("tent", {"value": "2"}, "is not the value"),
    "a value that is too low": ("tent", {"value": "1/2", "point": ["1/2"]}, NONE),
    "a point outside the box": ("chord", {"value": "4", "point": ["4"]}, OUTSIDE),
    "a point on an open end": ("open", {"status": "attained"}, OUTSIDE),
    "an attained value called approached": ("tent", {"status": "approached", "direction": ["-1"]}, NONE),
    "a way in from outside": ("open", {"direction": ["1"]}, OUTSIDE),
    "a ray that leaves": ("ray", {"domain.box.0.1": "1e30"}, OUTSIDE),
    "a ray that is level": ("ray", {"networks": [STEP]}, "does not pass every bound"),
    "a ray that turns": ("ray", {"networks": [TENT]}, "does not pass every bound"),
    "a ray the wrong way": ("ray", {"sense": "minimum"}, "does not pass every bound"),
    "a ray among listed points": ("ray", {"domain": {"points": [["0"]]}}, OUTSIDE),
    "a point that is not listed": ("listed", {"point": ["1"], "value": "1"}, OUTSIDE),
    "a better listed point": ("listed", {"domain.points.0": ["1"]}, r"fails at \(1\)"),
    "no bound": ("step", {"low": None, "high": None}, "there is no bound"),
    "a point of agreement": ("differ", {"counterexample": ["1"]}, "no counterexample"),
    "a counterexample that is not listed": ("differ", {"counterexample": ["-2"]}, "no counterexample"),
    "a counterexample outside the box": ("sat", {"counterexample": ["-2"]}, "no counterexample"),
    "a counterexample on a strict side": ("sat", {"counterexample": ["0"]}, "no counterexample"),
    "a counterexample to half a clause": ("sat", {"property.cases.0.clauses.1": [row(y="-1"), row(y="1")]}, "no counterexample"),
    "a case without a tree": ("unsat", {"property.cases": ASKED["cases"] * 2}, "'trees' must be"),
    "a property of other inputs": ("unsat", {"property.inputs": 2}, "'inputs' must be"),
    "a property of other outputs": ("unsat", {"property.outputs": 2}, "'outputs' must be"),
    "inputs pulled apart": ("differ", {"inputs": ["x", "x"]}, "not the networks' inputs"),
    "inputs exchanged": ("differ", {"networks.1.inputs": ["y"], "inputs": ["x", "y"], "domain": {}, "counterexample": ["-1", "0"]}, "no counterexample"),
    "x1 taken for x2": ("equal", {"networks.0.inputs": ["x1"], "networks.1.inputs": ["x2"], "inputs": ["x2"]}, "not the networks' inputs"),
    "inputs of one name": ("tent", {"networks.0.inputs": ["x", "x"]}, "one name"),
    "unequally many outputs": ("equal", {"networks.0.outputs": [1, 0]}, "number of outputs"),
    "a unit that reads itself": ("tent", {"networks.0.layers.0.sources": [1]}, "a source must be"),
    "a sparse row that reads ahead": ("tent", {"networks.0.layers.1.weights": [{"3": "1"}]}, "a source must be"),
    "a source twice": ("tent", {"networks.0.layers.1.sources": [1, 1]}, "a source twice"),
    "a row left over": ("equal", {"networks.1.layers.0.activation.arity": 3}, "use up its rows"),
    "a maximum of nothing": ("equal", {"networks.1.layers.0.activation.arity": 0}, "arity"),
    "a smooth unit": ("tent", {"networks.0.layers.0.activation": "tanh"}, "'kind' must be"),
    "a network of a later version": ("tent", {"networks.0.version": 2}, "'version' must be"),
}

OTHER_FILES = {
    "another network file": ("tent", {"network": RELU}, "about another network"),
    "another output": ("tent", {"network": TENT | {"outputs": [1]}}, "about another network"),
    "two files for one network": ("tent", {"network": [TENT, TENT]}, "about another network"),
    "neither network": ("below", {"network": TENT}, "two other networks"),
    "one wrong network of two": ("equal", {"network": [ABS, RELU]}, "other networks"),
    "the files swapped": ("below", {"network": [ABS, RELU]}, "another order"),
    "inputs named apart": ("below", {"network": [RELU, ABS | {"inputs": ["y"]}]}, "other networks"),
    "another property's box": ("unsat", {"property": edited(ASKED, {"cases.0.box.0.1": "3"})}, "another property"),
    "another property's clause": ("unsat", {"property": edited(ASKED, {"cases.0.clauses.1.0.strict": False})}, "another property"),
    "a property for an optimum": ("tent", {"property": ASKED}, "not about a property"),
    "a property for more outputs": ("unsat", {"property": ASKED | {"outputs": 2}}, "'outputs' must be"),
    "inputs under each other's names": ("two inputs", {"network": DIFFERENCE | {"inputs": ["b", "a"]}}, "'b' is input 1 of this network"),
    "a wider box": ("chord", {"domain": [(-1, 4)]}, "another domain"),
    "a box of more inputs": ("chord", {"domain": xn.Box([(-1, 3)] * 2)}, "it has 1 coordinates"),
    "a box for points": ("listed", {"domain": [(0, 3)]}, "finitely many points"),
    "points for a box": ("chord", {"domain": xn.Points([-1, 3])}, "lists no points"),
    "a point more": ("listed", {"domain": [0, 0.5, 1, 3]}, r"leaves out \(1\)"),
    "a point less": ("listed", {"domain": [0, 3]}, r"also has \(1/2\)"),
    "a domain for no cases": ("no cases", {"domain": [(0, 1)]}, "no cases"),
    "a domain for a separation": ("plane", {"domain": [(0, 1)]}, "not about a domain"),
    "a table for an optimum": ("tent", {"table": xn.Table.of([(0, 0), (1, 1)])}, "not a table"),
    "a network for a separation": ("plane", {"network": RELU}, "not about a network"),
}
# fmt: on


def refusal(defect):
    name, change, message = (BAD | OTHER_FILES)[defect]
    good = GOOD.get(name) or xn.separate([1], [0]).certificate
    edits, files = (change, {}) if defect in BAD else ({}, change)
    with pytest.raises(xn.InvalidCertificate, match=message) as caught:
        xn.check(edited(good, edits), **files)
    return caught.value


@pytest.mark.parametrize("name", GOOD)
def test_proofs_of_version_1_stay_valid(name):
    held = [xn.Network.from_json(data) for data in GOOD[name]["networks"]]
    statement = xn.check(GOOD[name], network=held, property=GOOD[name].get("property")).statement
    assert "The proof is about" in statement
    assert statement.startswith("False") == (name in ("differ", "sat"))


@pytest.mark.parametrize("defect", BAD | OTHER_FILES)
def test_bad_proofs_are_refused_for_their_defect(defect):
    refusal(defect)


@pytest.mark.parametrize("name", GOOD)
def test_no_edit_of_one_field_raises_anything_but_our_errors(name):
    refused = 0
    for path in paths(GOOD[name]):
        for value in (GONE, None, [], {}, "1/0", 10**5000, -1, [[1]], True, 0.5, "1e400"):
            try:
                xn.proof(edited(GOOD[name], {path: value}))
            except xn.ExactNNError:
                refused += 1
    assert refused > 100


def test_what_a_check_with_files_says():
    assert "about these networks" in str(xn.check(GOOD["equal"], network=[LARGER, ABS]))
    assert "second network is this one" in str(xn.check(GOOD["below"], network=ABS))
    assert "about this network" in str(xn.check(GOOD["tent"], network=TENT | {"inputs": ["x1"]}))
    with pytest.raises(xn.InputError, match="expected a Network"):
        xn.check(GOOD["tent"], network="tent.json")


def test_a_name_cannot_pass_for_a_domain():
    forged = edited(GOOD["chord"], {"networks.0.inputs": ["y <= 9}\nor {0 <= x"]})
    assert r"{-1 <= 'y <= 9}\nor {0 <= x' <= 3}" in str(xn.check(forged))


def test_a_tree_deeper_than_the_recursion_limit():
    depth = 3 * sys.getrecursionlimit()
    steps = [*(split(1, str(-k)) for k in range(depth)), *[refute()] * (depth + 1)]
    assert "at least 0" in str(xn.check(bounds(RELU, {}, *steps, low="0")))


def test_the_checker_imports_only_the_standard_library(tmp_path):
    (tmp_path / "proof.json").write_text(json.dumps(GOOD["tent"]))
    script = "import sys, exactnn as xn; xn.check(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "proof.json"])
    names = loaded.decode().split()
    assert not {"numpy", "flint", "scipy", "sympy"} & set(names)
    assert {n.split(".")[1] for n in names if n.startswith("exactnn.")} == {"base", "certificates"}
