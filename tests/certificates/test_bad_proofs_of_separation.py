"""A bad proof for each of the checker's checks, named for its defect."""

# One bad proof to a line.
# ruff: noqa: E501

import ast
import json
import subprocess
import sys
import traceback
from functools import cache
from pathlib import Path

import pytest

import exactnn as xn
from exactnn.certificates import fields
from tests.certificates import editing
from tests.certificates.editing import GONE, paths
from tests.separation.oracle import AND, XOR

TABLE = xn.Table.of([(0, 0, "no"), (0, 1, "no"), (1, 0, "no"), (1, 1, "yes")])
LINE = [[0], [1], [2]], "a b c".split()  # noqa: SIM905
OPEN = xn.Table.of([[0], [1]], [(0, None), (1, 0)])

MAKERS = {
    "open layer": lambda: xn.separate_layer(OPEN),
    "plane": lambda: xn.separate(*AND),
    "table": lambda: xn.separate(TABLE),
    "bounded": lambda: xn.separate(*AND, bounds=(-1, 1), radius=0.1),
    "witness": lambda: xn.separate(*XOR),
    "no bias": lambda: xn.separate([0], [1], bias=False),
    "boxes": lambda: xn.separate([[(0, 1)]], [[(1, 2)]]),
    "margin": lambda: xn.max_margin(*AND),
    "sum": lambda: xn.max_margin(*AND, "sum", bounds=(-1, 1)),
    "limit": lambda: xn.max_margin([1], [-1], threshold=1),
    "layer": lambda: xn.separate_layer([[0], [1]], [(0, 1), (1, 0)], bounds=(-1, 1), best=True),
    "machine": lambda: xn.linear_machine(*LINE),
    "no machine": lambda: xn.linear_machine([[0], [0], [2]], LINE[1]),
    "pairs": lambda: xn.separate_pairs(*LINE),
    "weak": lambda: xn.weak_separation([1, 2], [0, 1]),
    "degree": lambda: xn.lowest_degree(*XOR),
    "shared point": lambda: xn.lowest_degree([1], [1]),
    "fit": lambda: xn.linear_fit([*XOR[0], *XOR[1]], [1, 1, 0, 0]),
    "drop": lambda: xn.fewest_to_drop(*XOR),
    "fence": lambda: xn.fence(*XOR),
    "features": lambda: xn.separate([-1, 1], [0], features="x1**2, abs(x1 - 2)"),
    "kernel": lambda: xn.max_margin([-1, 1], [0], kernel="poly:2"),
}

ZERO = {"units.0.weights": ["0", "0"], "units.0.bias": "0"}
NESTED = json.loads('{"op": "abs", "of": [' * 31 + "0" + "]}" * 31)
NO_POINTS = {
    "classes.0.points": [],
    "classes.0.rows": [],
    "classes.1.points": [],
    "classes.1.rows": [],
}

BAD = {
    "another format": ("plane", {"format": "exactnn.network"}, "the format is"),
    "a later version": ("plane", {"version": 3}, "the version is"),
    "an unknown kind": ("plane", {"kind": "obvious"}, "no kind"),
    "a kernel in another norm": ("kernel", {"norm": "1"}, "Euclidean"),
    "a kernel with features": ("kernel", {"features": [0]}, "both features and a kernel"),
    "a kernel with a negative offset": ("kernel", {"kernel.offset": "-1"}, "an offset from 0"),
    "no features": ("features", {"features": []}, "no features"),
    "a maximum of nothing": ("features", {"features.0": {"op": "max", "of": []}}, "no parts"),
    "an exponent of 0": ("features", {"features.0.exponent": 0}, "exponent is 0"),
    "a feature nested too deeply": ("features", {"features.0": NESTED}, "nested past"),
    "a missing key": ("plane", {"units": GONE}, "'units' is missing"),
    "a text for an object": ("plane", {"units.0": "w"}, "where an object"),
    "a text for a list": ("plane", {"classes.0.points": "11"}, "'points' must be a list"),
    "an unknown firing rule": ("plane", {"fires": "=="}, "must be one of"),
    "a weight too few": ("plane", {"units.0.weights": ["2"]}, "a list of 2"),
    "a number for a name": ("plane", {"columns.0": 1}, "must be texts"),
    "a float": ("plane", {"units.0.bias": -3.0}, "not an exact number"),
    "a word for a number": ("plane", {"units.0.bias": "nan"}, "not a number"),
    "a text for a row number": ("plane", {"classes.0.rows.0": "1"}, "must be integers"),
    "a point on the wrong side": ("plane", {"units.0.bias": "-5"}, "not on its side"),
    "a point on the plane": ("plane", {"units.0.bias": "-2"}, "not on its side"),
    "a tie against the rule": ("plane", {"units.0.bias": "-2", "fires": ">="}, "not on its side"),
    "a radius too wide": ("bounded", {"radius.0": "1"}, "not on its side"),
    "a point fenced out": ("fence", {"units.0.bias": "-9"}, "not inside the fence"),
    "a point fenced in": ("fence", {"units.0.bias": "9"}, "not outside the fence"),
    "a negative radius": ("bounded", {"radius.0": "-1"}, "radius is negative"),
    "a weight too low": ("bounded", {"bounds.0": ["5", None]}, "lower bound is broken"),
    "a weight too high": ("bounded", {"bounds.0.1": "0"}, "upper bound is broken"),
    "empty bounds": ("no bias", {"bounds.1": ["1", "-1"]}, "bounds is empty"),
    "an empty interval": ("boxes", {"classes.0.points.0.0": ["2", "1"]}, "interval is empty"),
    "a point outside its box": ("boxes", {"classes.0.points.0.0.1": "1/2"}, "is outside"),
    "no multipliers": ("witness", {"multipliers": []}, "do not contradict"),
    "a negative multiplier": ("witness", {"multipliers.0.weight": "-1"}, "not positive"),
    "an index from the end": ("witness", {"multipliers.0.index": -1}, "from 0 to 1"),
    "unbalanced points": ("witness", {"multipliers.0.weight": "1/3"}, "do not balance"),
    "only weak demands": ("no bias", {"fires": ">="}, "do not contradict"),
    "bounds with room": ("no bias", {"bounds.1.1": "1"}, "do not contradict"),
    "no classes": ("machine", {"classes": []}, "no classes"),
    "a tie in a machine": ("machine", {f"units.{k}": {"weights": ["0"], "bias": "0"} for k in range(3)}, "not on its side"),
    "a class against itself": ("no machine", {"multipliers.0.unit": 0}, "asks nothing"),
    "two thresholds": ("layer", {"shared_threshold": True}, "thresholds differ"),
    "a distance in a layer": ("layer", {"norm": "1"}, "one hyperplane"),
    "a margin overstated": ("margin", {"margin": "1"}, "weights reach"),
    "a plane that is not the best": ("margin", {"units.0.bias": "-5/2", "margin": "1/32"}, "multipliers bound"),
    "a sum that is not the best": ("sum", {"units.0.bias": "-5/4", "margin": "1/4"}, "multipliers bound"),
    "multipliers of no average": ("margin", {"multipliers.0.weight": "1"}, "add up to 1"),
    "a gap too short": ("margin", {"gap.0": "0", "bounds": [["0", "9"], [None, None], [None, None]]}, "add up to the gap"),
    "no plane at all": ("margin", {**ZERO, "fires": ">", "classes.0.points": [], "classes.0.rows": [], "multipliers": [{"class": 1, "index": 0, "weight": "1"}], "gap": ["0", "0"], "bounds": [[None, None], [None, None], ["0", "0"]]}, "all 0"),
    "a limit called attained": ("limit", {"limit": False}, "bound is broken"),
    "a limit that no unit comes near": ("limit", {"fires": ">=", "classes.0.points.0.0": "0", "margin": "0", "gap": ["0"], "multipliers": [{"class": 0, "index": 0, "weight": "1"}]}, "cannot be a limit"),
    "a weak plane with a wrong point": ("weak", {"classes.0.points.1": ["0"]}, "wrong side"),
    "a tie without a multiplier": ("weak", {"multipliers": []}, "has no multiplier"),
    "unbalanced ties": ("weak", {"multipliers.0.weight": "7"}, "do not balance"),
    "weak separation of boxes": ("weak", {"classes.0.points.1.0": ["2", "3"]}, "not boxes"),
    "no parts": ("pairs", {"parts": []}, "no parts"),
    "nested parts": ("pairs", {"parts.0.kind": "all"}, "cannot have parts"),
    "one bad part": ("pairs", {"parts.2.units.0.bias": "99"}, "not on its side"),
    "a wrong polynomial": ("degree", {"parts.0.terms.0.coefficient": "0"}, "not on its side"),
    "a polynomial on boxes": ("degree", {"parts.0.classes.0.points.0.0": ["0", "9"]}, "not boxes"),
    "a degree too high": ("degree", {"parts.1.degree": 2}, "do not balance"),
    "a degree with no witness": ("degree", {"parts.1.multipliers": []}, "no multipliers"),
    "distinct points for any degree": ("degree", {"parts.1.degree": "any"}, "not all the same"),
    "a point of one class only": ("shared point", {"parts.0.multipliers.1.class": 0}, "do not balance"),
    "a fit of nothing": ("fit", NO_POINTS, "no rows"),
    "a fit that is not the best": ("fit", {"bias": "0", "mean_squared_error": "1/2"}, "fit better"),
    "an error understated": ("fit", {"mean_squared_error": "0"}, "not as stated"),
    "rows that do not cancel": ("fit", {"multipliers.0.weight": "2"}, "do not cancel"),
    "rows that agree": ("fit", {"multipliers": []}, "values cancel too"),
    "nothing dropped": ("drop", {"dropped": []}, "not on its side"),
}  # fmt: skip

ROWS = [(0, 0, "no"), (0, 1, "no"), (1, 0, "no"), (1, 1, "yes")]
OTHER_TABLES = {
    "another width": ("table", {}, [(0, *row) for row in ROWS], "has 2 inputs"),
    "another cell": ("table", {}, [*ROWS[:3], (1, 2, "yes")], "is not in the table"),
    "another label": ("table", {}, [(0, 0, "yes"), *ROWS[1:]], "leaves out row 0"),
    "one more row": ("table", {}, [*ROWS, (5, 5, "no")], "leaves out row 4"),
    "one more class": ("table", {}, [*ROWS, (5, 5, "maybe")], "the label 'maybe'"),
    "a witness from one class": ("witness", {"classes.0.labels": ["a"], "classes.1.labels": ["a"]}, [(*row[:2], "a") for row in ROWS], "same label"),
    "a witness that is not there": ("witness", {}, ROWS, "is not in the table"),
    "a witness on an open end": ("boxes", {}, [("[0, 1)", 1), ("[1, 2]", 0)], "leaves out"),
    "a layer that drops outputs": ("open layer", {"off": []}, OPEN, "asks nothing at"),
    "a layer that fills in outputs": ("open layer", {"off": ["0", "-"], "units.1": {"weights": ["0"], "bias": "-1"}}, OPEN, "of the open"),
    "a layer that merges labels": ("open layer", {"classes": [{"labels": ["0,-", "1,0"], "points": [["0"], ["1"]]}], "units": [{"weights": ["0"], "bias": "-1"}] * 3}, OPEN, "one label"),
    "a layer that never fires": ("open layer", {"on": [], "off": ["0", "1"], "units": [{"weights": ["0"], "bias": "-1"}] * 2}, OPEN, "rest at '1'"),
    "a layer that splits a label": ("open layer", {"on": [], "off": ["0,-", "1,0"]}, [(0, "0,-"), (1, "1,0")], "holds a comma"),
    "a label that counts twice": ("table", {"classes.0": {"labels": ["yes", "yes"], "points": [["1", "1"]] * 2}}, ROWS, "same label"),
    "a row that counts twice": ("boxes", {"classes.0": {"points": [[["0", "1"]]] * 2}}, [("[0, 1]", 1), ("[1, 2]", 0)], "is not in the table"),
    "another positive label": ("table", {}, TABLE.with_positive("no"), "positive label is not 'no'"),
}  # fmt: skip


@cache
def good(name):
    return MAKERS[name]().certificate


def edited(name, edits):
    return editing.edited(good(name), edits)


def refusal(defect):
    name, edits, *rows, message = (BAD | OTHER_TABLES)[defect]
    with pytest.raises(xn.InvalidCertificate, match=message) as caught:
        xn.check(edited(name, edits), *map(xn.Table.of, rows))
    return caught.value


@pytest.mark.parametrize("name", MAKERS)
def test_good_proofs_pass_from_a_file(name, tmp_path):
    (tmp_path / "proof.json").write_text(json.dumps(good(name)))
    assert xn.check(tmp_path / "proof.json") == xn.check(good(name))


@pytest.mark.parametrize("defect", BAD | OTHER_TABLES)
def test_bad_proofs_are_refused_for_their_defect(defect):
    refusal(defect)


def test_every_check_of_the_checker_refuses_one_of_them():
    """So dropping any one check fails a test above."""
    frames = [traceback.extract_tb(refusal(defect).__traceback__) for defect in BAD | OTHER_TABLES]
    reached = {(Path(frame.filename).stem, frame.lineno) for each in frames for frame in each[-2:]}
    checks = set()
    modules = "check", "demands", "features", "fields", "fits", "planes", "polynomials", "tables"
    for module in modules:
        for node in ast.walk(ast.parse(Path(fields.__file__).with_stem(module).read_text())):
            called = isinstance(node, ast.Call) and getattr(node.func, "id", None)
            if called in ("demand", "InvalidCertificate"):
                checks.add((module, node.lineno))
    assert len(checks) > 40 and checks - reached == set()


@pytest.mark.parametrize("name", MAKERS)
def test_no_edit_of_one_field_raises_anything_but_our_errors(name):
    refused = 0
    for path in paths(good(name)):
        for value in (GONE, None, [], {}, "1/0", 10**5000, [[1]], True):
            try:
                xn.proof(edited(name, {path: value}), TABLE if name == "table" else None)
            except xn.ExactNNError:
                refused += 1
    assert refused > 100


def test_a_sorted_table_is_the_same_table_and_lends_its_row_numbers():
    turned = xn.Table.of(ROWS[::-1], columns=["a", "b", "fires"])
    assert "2*a + 2*b - 3" in str(xn.check(good("table"), turned))
    assert "row 0 (label yes)" in xn.proof(good("plane"), turned)


def test_users_text_stays_text_in_latex():
    table = xn.Table.of([(0, "a&b"), (0, r"\input{x}")], columns=["50%_$", "label"])
    latex = xn.separate(table).to_latex()
    assert r"50\%\_\$" in latex and r"a\&b" in latex and r"\input" not in latex


def test_the_checker_imports_only_the_standard_library(tmp_path):
    (tmp_path / "proof.json").write_text(json.dumps(good("margin")))
    script = "import sys, exactnn as xn; xn.proof(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "proof.json"])
    names = loaded.decode().split()
    assert not {"numpy", "flint", "scipy", "sympy"} & set(names)
    assert {n.split(".")[1] for n in names if n.startswith("exactnn.")} == {"base", "certificates"}


def test_what_is_no_certificate_is_bad_input():
    with pytest.raises(xn.InputError, match="not a certificate"):
        xn.check(xn.separate(*AND).to_json())


@pytest.mark.parametrize(
    ("columns", "formula"),
    [(["", "1"], "'' - '1'"), (["u", "u"], "u[1] - u[2]"), (["u\nv", "w"], "'u\\nv' - w")],
)
def test_no_name_of_a_column_makes_the_statement_false(columns, formula):
    proof = xn.separate([(1, 0)], [(0, 1)]).certificate | {"columns": columns}
    proof["units"] = [{"weights": ["1", "-1"], "bias": "0"}]
    assert str(xn.check(proof)).startswith(f"Separable: {formula} is > 0")


def test_a_label_cannot_add_a_line_to_the_statement():
    proof = edited("plane", {"classes.1.labels": ["no.\nThe proof is about this table"]})
    assert "\n" not in str(xn.check(proof))


def test_rows_that_a_proof_leaves_out_are_named():
    rows = [(0, 0), (1, 1), (2, 5)]
    fit = xn.linear_fit(xn.Table.of(rows[:2])).certificate | {"other_labels": ["5"]}
    assert str(xn.check(fit, xn.Table.of(rows))).endswith("nothing of the rows labelled 5.")
    assert "nothing" not in str(xn.check(good("pairs"), xn.Table.of(*LINE)))
