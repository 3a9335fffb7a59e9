"""Files written by a release, which every later one must read. They are never edited."""

import json
from fractions import Fraction
from pathlib import Path

import pytest
import sympy

import exactnn as xn
from exactnn.certificates.check import KINDS

SAVED = Path(__file__).parent / "version1"

CLAIMS = {
    "separable": "2*x1 + 2*x2 - 3 is > 0",
    "inseparable": "no affine function",
    "margin": "margin is 1/8",
    "weak_separation": "Quasi-complete",
    "polynomial": "Degree 2 is enough",
    "no_polynomial": "no polynomial of degree 1",
    "all": "no polynomial of degree 1",
    "linear_fit": "error on all 4 rows is 1/4",
    "fence": "2 halfspaces",
    "no_shallow": "No single hidden layer",
    "optimum": "is 1, at (1)",
    "ranges": "[0, 1) for output 0, (-inf, 0] for output 1",
    "gap": "is 4, at (-2)",
    "distance": "is 1/2. It is attained at (0, 1/2)",
    "stability": "always on are: 1[1]. Always off are: 1[2], 2, 3[2].",
    "bounds": "at least -3 and at most 2",
    "comparison": "equals the second",
    "property": "has no input",
    "span": "equals 1/2*S[g1]",
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_certificate_of_each_kind_proves_what_it_did(kind):
    proved = xn.check(min(SAVED.parent.glob(f"version*/{kind}.json")))
    assert proved.kind == kind
    assert CLAIMS[kind] in proved.statement


def test_certificates_with_features_and_with_a_kernel_prove_what_they_did():
    assert "(x1*x2, (x1 - 1)**2, abs(x2), max(" in xn.check(SAVED / "features.json").statement
    assert "margin is 27/76" in xn.check(SAVED / "kernel.json").statement


def test_a_network_with_every_piecewise_linear_unit_computes_what_it_did():
    net = xn.load(SAVED / "network.json")
    assert net.input_names == ("x", "y")
    assert net([2, -3]) == (6, 3)
    assert net([0, 0]) == (Fraction(19, 10), 0)
    assert net(["1/2", 3]) == (Fraction(69, 10), 0)
    assert net.unit("b")([0, 0]) == (Fraction(-1, 10),)


def test_that_network_opens_whole():
    path = SAVED / "network.json"
    assert xn.load(path).to_json() == json.loads(path.read_text())


def test_a_network_with_sparse_rows_and_smooth_units_computes_what_it_did():
    net = xn.load(SAVED / "sparse_smooth_network.json")
    first, second = net.to_sympy()
    point = dict(zip(sorted(first.free_symbols, key=str), [3, -2]))
    assert net.input_names == ("x1", "x2", "x3")
    assert first.subs(point) == 1 / (1 + sympy.exp(-9))
    assert second.subs(point) == sympy.tanh(sympy.Rational(11, 2))


def test_a_stream_with_every_step_of_version_2_proves_what_it_did():
    said = xn.check(SAVED.parent / "version2" / "steps.json").statement
    assert said.startswith("True") and "the multiples of 1/2 in {-1/2 <= x <= 5/2}" in said
