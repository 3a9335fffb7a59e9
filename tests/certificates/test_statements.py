"""What is printed as proved is true of the network, table, domain and property that were given."""

import itertools
import math
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactnn as xn
from tests.certificates.editing import edited
from tests.piecewise import brute_force
from tests.separation.oracle import XOR

read = xn.Network.from_expression

CLOSING = read("relu(speed - gap)", inputs=["speed", "gap"])
BOX = [(0, 1), (5, 9)]
LINE = xn.Table.of([(0, "a"), (1, "b"), (2, "c"), (-1, "c")])


def passes(certificate, **subjects):
    try:
        return bool(xn.check(certificate, **subjects))
    except xn.InvalidCertificate:
        return False


def together(*parts):
    return {"format": "exactnn.certificate", "version": 1, "kind": "all", "parts": list(parts)}


def on_points(points):
    """A valid proof about any list of points."""
    net = read("0", inputs=[f"x{k}" for k in range(len(points[0]))])
    return xn.maximize(net, xn.Points(points)).certificate


@pytest.mark.parametrize("use", [xn.check, xn.proof])
@pytest.mark.parametrize("names", [["gap", "speed"], ["gap", "other"]])
def test_a_name_cannot_move_to_another_input(use, names):
    forged = edited(xn.maximize(CLOSING, BOX).certificate, {"networks.0.inputs": names})
    with pytest.raises(xn.InvalidCertificate, match="another network"):
        use(forged, network=CLOSING)


@pytest.mark.parametrize("use", [xn.check, xn.proof])
def test_the_given_network_lends_its_names(use):
    asked = xn.Property.always("y0 <= 0", BOX)
    for proof in (xn.maximize(CLOSING, BOX).certificate, xn.verify(CLOSING, asked).certificate):
        renamed = edited(proof, {"networks.0.inputs": ["Gap", "Speed"]})
        assert "{0 <= speed <= 1, 5 <= gap <= 9}" in str(use(renamed, network=CLOSING))


def test_the_names_of_a_domain_or_a_property_must_be_in_the_proofs_places():
    proof = xn.verify(CLOSING, xn.Property.always("y0 <= 0", BOX)).certificate
    for names, is_same in ((["speed", "gap"], True), (["gap", "speed"], False)):
        assert passes(proof, domain=xn.Box(BOX).with_names(names)) == is_same
        assert passes(proof, property=xn.Property.always("y0 <= 0", BOX, inputs=names)) == is_same


def test_first_and_second_are_those_of_the_given_networks():
    small, large = read("abs(x)"), read("relu(x) + relu(-x)")
    said = str(xn.check(xn.equivalent(small, large).certificate, network=[large, small]))
    assert "first network (1 input, 3 units) equals the second (1 input, 1 unit)" in said


def test_a_comparison_cannot_choose_the_order_of_coordinates():
    pair = [read("relu(x - y)"), read("0", inputs=["x", "y"])]
    proof = xn.equivalent(*pair, xn.Points([(0, 1)])).certificate
    turned = edited(proof, {"inputs": ["y", "x"], "domain.points.0": ["1", "0"]})
    assert "{(1, 0)}. Points are written as (y, x)." in str(xn.check(turned, network=pair))
    assert passes(turned, domain=[(0, 1)]) and not passes(turned, domain=[(1, 0)])
    false = xn.equivalent(*pair, xn.Points([(1, 0)])).certificate
    turned = edited(false, {"inputs": ["y", "x"], "domain": {}, "counterexample": ["0", "1"]})
    assert str(xn.check(turned)).endswith("at (0, 1). Points are written as (y, x).")


@pytest.mark.parametrize(
    "inputs",
    [(["b", "a"], ["a", "b"]), (["a"], ["b", "a"]), (["x10"], ["x9"]), (["x1", "x2"], ["b", "a"])],
)
def test_a_comparisons_domain_has_the_coordinates_of_the_question(inputs):
    pair = [read("0", inputs=names) for names in inputs]
    for first, second in (pair, pair[::-1]):
        proof = xn.equivalent(first, second, BOX).certificate
        assert passes(proof, network=[first, second], domain=BOX) and passes(proof, domain=BOX)
        assert not passes(proof, domain=BOX[::-1])


def test_copies_of_a_point_do_not_pass_for_a_grid():
    net, grid = read("x + y"), xn.Grid([(0, 9)] * 2)
    forged = xn.maximize(net, xn.Points([(0, 0)] * 100)).certificate
    assert " on {(0, 0)} is 0" in str(xn.check(forged))
    with pytest.raises(xn.InvalidCertificate, match=r"leaves out \(0, 1\)"):
        xn.check(forged, domain=grid)
    proof, points = xn.maximize(net, grid).certificate, grid.to_list()
    for same in (grid, xn.Points(points[::-1] * 2), points, set(points), np.array(points, float)):
        assert str(xn.check(proof, domain=same)).endswith("The proof is about this domain.")
    for other in (points[1:], xn.Grid([(0, 9)] * 2, 3), xn.Grid([(0, 60_000)] * 2), [(0, 9)] * 2):
        assert not passes(proof, domain=other)


@pytest.mark.parametrize(
    ("points", "said"),
    [
        ([*itertools.product(range(10), repeat=2)], "the 100 points of {0, 1, ..., 9}^2"),
        ([*itertools.product((0, 1), repeat=5)], "the 32 points of {0, 1}^5"),
        (
            [*itertools.product((0, 1, 2, 3, 9), range(0, 10, 2))],
            "the 25 points of {0, 1, 2, 3, 9} x {0, 2, ..., 8}",
        ),
        ([*itertools.product(range(5), repeat=2)][1:] * 2, "the 24 distinct points that the"),
        ([(k,) for k in (*range(30), 31)], "the 31 distinct points that the"),
    ],
)
def test_a_long_list_is_called_a_grid_only_if_it_is_one(points, said):
    assert f" on {said}" in str(xn.check(on_points(points)))


def test_a_list_that_could_be_ranges_is_ranges():
    with pytest.raises(xn.InvalidCertificate, match="is a box: give Points"):
        xn.check(on_points(BOX), domain=BOX)
    assert passes(on_points(BOX), domain=xn.Points(BOX))


@settings(max_examples=60)
@given(brute_force.domains(2), brute_force.domains(2))
def test_a_polyhedron_passes_for_itself_and_for_no_other_set(held, other):
    proof = xn.certify_bounds(read("0", inputs=["x", "y"]), held, high=0)
    rewritten = [
        xn.Inequality([3 * w for w in each.weights], 3 * each.bias + slack, each.strict)
        for each in held.inequalities[::-1]
        for slack in (1, 0)
    ]
    assert passes(proof, domain=held) and passes(proof, domain=xn.Polyhedron(rewritten, 2))
    assert held == other or not passes(proof, domain=other)


def test_an_open_side_is_not_a_closed_one():
    closed, half_open = (xn.Polyhedron.from_matrices([[1]], [0], strict=s) for s in (False, True))
    proof = xn.certify_bounds(read("step(x >= 0)"), half_open, high=0)
    assert passes(proof, domain=half_open)
    assert not any(passes(proof, domain=each) for each in (closed, [(None, 0)], [(None, None)]))


@given(
    st.floats(allow_nan=False, allow_infinity=False)
    | st.fractions(-99, 99, max_denominator=20_000).map(float)
    | st.sampled_from([np.float32(0.1), np.float64(0.1), np.int8(3), Decimal("0.1"), "1/3", True])
)
def test_a_number_in_a_list_means_what_it_does_in_a_question(end):
    proof = xn.certify_bounds(read("0", inputs=["x"]), [(end, math.inf)], high=0)
    assert passes(proof, domain=[(end, math.inf)])
    nearly = Fraction(proof["domain"]["box"][0][0]) + Fraction(1, 10**400)
    assert not passes(edited(proof, {"domain.box.0.0": str(nearly)}), domain=[(end, None)])


@pytest.mark.parametrize(
    "domain", ["0:1", 3, {"box": []}, [(0, math.nan)], [(math.inf, 1)], [(0, [1])], CLOSING]
)
def test_what_is_no_domain_is_bad_input(domain):
    with pytest.raises(xn.InputError, match="domain"):
        xn.check(xn.maximize(read("x"), [(0, 1)]).certificate, domain=domain)


def test_a_list_is_read_with_the_standard_library():
    proof = xn.maximize(read("x"), [(0, 0.1)]).certificate
    script = f"import sys, exactnn; exactnn.check({proof}, domain=[(0, 0.1)]); print(*sys.modules)"
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", script]).decode().split()


def test_bounds_on_a_binary_domain_are_about_its_bits():
    proof = xn.certify_bounds(read("x"), [(0, 0.1)], high=1, floats="binary")
    assert passes(proof, domain=[(0, Fraction(0.1))]) and not passes(proof, domain=[(0, 0.1)])


def test_every_case_of_a_property_must_have_the_domain():
    left, right = (xn.Property.always("y0 <= 9", [ends]) for ends in ((0, 1), (1, 2)))
    assert passes(xn.verify(read("x"), left & left).certificate, domain=[(0, 1)])
    assert not passes(xn.verify(read("x"), left & right).certificate, domain=[(0, 1)])


def test_the_fields_tell_a_refutation_and_a_proof_for_some_rows():
    asked = [xn.Property.always(f"y0 <= {top}", [(0, 1)]) for top in (1, 0)]
    verdicts = [xn.verify(read("x"), each) for each in asked]
    verdicts += [xn.equivalent(read("x"), read(text)) for text in ("x", "-x")]
    assert [xn.check(v.certificate).to_json()["holds"] for v in verdicts] == [True, False] * 2
    whole, some = (xn.check(f(*XOR).certificate) for f in (xn.separate, xn.fewest_to_drop))
    assert (whole.holds, whole.partial, some.kind, some.partial) == (None, False, "separable", True)


def test_dropped_points_are_not_counted_as_separated():
    proof = xn.fewest_to_drop([0, 5, 6], [1, 2, 3]).certificate
    assert "without positive point 0" in str(xn.check(proof))
    assert "> 0 on 2 positive points and < 0 on 3 negative" in str(xn.check(proof))


@pytest.mark.parametrize("use", [xn.check, xn.proof])
def test_a_witness_does_not_hide_the_rows_that_another_part_leaves_out(use):
    cuts = xn.separate_pairs(LINE)
    apart, mixed = cuts["a", "b"].certificate, cuts["a", "c"].certificate
    longer = xn.Table.of([(0, "a"), (1, "b"), (2, "c"), (-1, "c"), (7, "d")])
    proof = together(apart | {"other_labels": ["c", "d"]}, mixed)
    said = str(use(proof, longer))
    assert "labelled b. This part says nothing of the rows labelled c.\n" in said
    assert said.endswith("\nIt says nothing of the rows labelled d.")
    assert str(use(apart, LINE)).endswith("\nIt says nothing of the rows labelled c.")
    assert xn.check(apart, LINE).partial and not xn.check(mixed, LINE).partial


def test_no_other_part_makes_up_for_the_rows_that_a_fit_leaves_out():
    table = xn.Table.of([(0, 0), (1, 1), (2, 5)])
    fit = xn.linear_fit([0, 1], [0, 1]).certificate | {"other_labels": ["5"]}
    said = str(xn.check(together(fit, xn.linear_machine(table).certificate), table))
    assert said.splitlines()[0].endswith("This part says nothing of the rows labelled 5.")


def test_a_claim_about_a_network_is_about_no_table_whatever_keys_it_has():
    points = xn.separate_pairs(LINE)["a", "b"].certificate
    with pytest.raises(xn.InvalidCertificate, match="not a table"):
        xn.check(together(points | xn.maximize(CLOSING, BOX).certificate), LINE)


def test_a_named_positive_label_leaves_the_questions_about_all_labels_alone():
    for ask in (xn.separate, xn.separate_pairs, xn.separate_from_rest, xn.linear_machine):
        table = LINE.with_positive("c")
        assert passes(ask(table).certificate, table=table)
    assert not passes(xn.separate(table).certificate, table=LINE.with_positive("a"))


def test_one_label_does_not_read_as_two_or_as_none():
    proof = xn.separate([1], [0]).certificate
    named = edited(proof, {"classes.0.labels": ["cat or dog"], "classes.1.labels": [""]})
    assert "labelled 'cat or dog' and < 0 on 1 point labelled ''." in str(xn.check(named))


def test_a_polynomial_quotes_each_factor():
    proof = xn.lowest_degree(*XOR).certificate["parts"][0] | {"columns": ["a+b", "c"]}
    assert "*'a+b'*c " in str(xn.check(proof))


def test_the_function_of_an_argument_is_not_called_as_a_column():
    text = xn.proof(xn.separate([(1, 0)], [(0, 1)], columns=["f", "g"]).certificate)
    assert "\nh = " in text and "\nOn 1 positive point, h >= " in text


@pytest.mark.parametrize("use", [xn.check, xn.proof])
def test_the_time_limit_holds_within_a_proof_about_points(use, monkeypatch):
    proof, ticks = xn.separate(range(1, 500), [0]).certificate, itertools.count()
    monkeypatch.setattr("exactnn.base.budget.clock.now", lambda: next(ticks))
    with pytest.raises(xn.OutOfTime):
        use(proof, timeout=100)
    assert passes(proof)
