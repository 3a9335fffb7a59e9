"""Certificates of false claims that are made to slip through a shortcut or a matching of names."""

import pytest

import exactnn as xn

HEAD = {"format": "exactnn.certificate", "version": 2}


@pytest.mark.parametrize("domain", [{}, {"box": [["0", "1e40"]]}])
def test_a_weight_that_rounds_to_zero_still_counts(domain):
    layer = {"weights": [["1e-30"]], "bias": ["0"], "activation": "relu"}
    network = {"version": 1, "inputs": ["x"], "outputs": [1], "layers": [layer]}
    run = [["bound", "usual", 0, [2, 1], [], [2, "<=", "1/2"]]] * 4
    tree = [["suppose", 0], *run, ["bound", "usual", 0, [3, 1], [], []], ["close"]]
    claim = {"kind": "bounds", "domain": domain, "weights": ["1"], "low": None, "high": "1"}
    with pytest.raises(xn.InvalidCertificate, match="lemma on variable 2"):
        xn.check(HEAD | claim | {"networks": [network], "trees": [tree]})


def picking(names, place):
    return {"version": 1, "inputs": names, "layers": [], "outputs": [place]}


def span(inputs, coefficient, *networks):
    claim = {"kind": "span", "inputs": inputs, "domain": {}, "symmetry": None}
    return HEAD | claim | {"coefficients": [coefficient], "networks": list(networks)}


def test_a_span_cannot_read_two_inputs_as_one():
    layer = {"weights": [["1", "-1"]], "bias": ["0"], "activation": "linear"}
    difference = picking(["x1", "x2"], 2) | {"layers": [layer]}
    with pytest.raises(xn.InvalidCertificate, match="'inputs' are not"):
        xn.check(span(["a", "a"], "0", difference, picking(["b"], 0)))


def test_a_span_cannot_choose_how_unnamed_inputs_pair():
    f, g = picking(["x1", "x2"], 0), picking(["a", "b"], 1)
    with pytest.raises(xn.InvalidCertificate, match="'inputs' are not"):
        xn.check(span(["b", "a"], "1", f, g))
    true = span(["b", "a"], "1", picking(["b", "a"], 0), g)
    assert xn.check(true).holds
    with pytest.raises(xn.InvalidCertificate, match="other networks"):
        xn.check(true, network=[xn.Network.from_json(each) for each in (f, g)])


def test_a_stray_key_does_not_turn_a_verdict():
    net = xn.Network.from_expression("relu(x)")
    assert xn.check(xn.equivalent(net, net).certificate | {"witness": 0}).holds is True
