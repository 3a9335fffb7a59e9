"""Every piecewise linear activation in the table means the same to each part of the product."""

from fractions import Fraction
from types import SimpleNamespace

import pytest

import exactnn as xn
from exactnn.certificates.networks import reading
from exactnn.network import activation
from exactnn.network.activation import KINDS, PARAMETERS, is_extreme, pieces_of, value_at

VALUES = {"slope": Fraction(-1, 3), "low": Fraction(-1, 2), "high": Fraction(7, 3), "arity": 2}
EVERY = [xn.Activation(kind, **{name: VALUES[name] for name in PARAMETERS[kind]}) for kind in KINDS]


@pytest.mark.parametrize(
    "unit", [a for a in EVERY if not a.is_smooth and not is_extreme(a)], ids=str
)
def test_evaluation_rewriting_and_analysis_follow_the_pieces(unit):
    net = xn.Network.from_layers([([[1]], 0, unit), ([[1]], 0)])
    kinks = pieces_of(unit).kinks or (0,)
    points = [
        kink + step for kink in kinks for step in (Fraction(-1, 7), Fraction(0), Fraction(1, 7))
    ]
    values = [(value_at(unit, [point]),) for point in points]
    copies = [
        xn.flatten(net),
        xn.Network.from_json(net.to_json()),
        xn.Network.from_sympy(net.to_sympy()),
    ]
    assert all(each.evaluate(points) == values for each in (net, *copies))
    for point, (value,) in zip(points, values):
        assert not xn.level_set(net, ">", value, [(point, point)])
        assert not xn.level_set(net, "<", value, [(point, point)])


@pytest.fixture
def half_added(monkeypatch):
    """A kind that the table of activations and the checker's reader know, and nothing else."""
    monkeypatch.setitem(activation._KINDS, "novel", activation._KINDS["relu"])
    monkeypatch.setattr(activation, "KINDS", (*KINDS, "novel"))
    monkeypatch.setitem(reading._PARAMETERS, "novel", ())
    return xn.Activation("novel")


def test_a_kind_that_is_not_lowered_is_not_taken_to_be_linear(half_added):
    with pytest.raises(NotImplementedError, match="novel"):
        xn.maximize(xn.Network.from_layers([([[1]], 0, half_added), ([[1]], 0)]))


def test_nor_does_the_checker_take_it_so(half_added):
    proof = xn.maximize(xn.Network.from_layers([([[1]], 0)])).certificate
    proof["networks"][0]["layers"][0]["activation"] = "novel"
    with pytest.raises(xn.InvalidCertificate, match="novel unit has no form"):
        xn.check(proof)


def test_nor_does_torch_take_it_for_a_sign(half_added):
    torch = pytest.importorskip("torch")
    from exactnn.formats.torch.modules import CustomActivation

    module = CustomActivation(SimpleNamespace(activation=half_added, parameters=torch.zeros(0)))
    with pytest.raises(NotImplementedError, match="novel"):
        module(torch.ones(1))
