"""Every piecewise linear activation in the table means the same to each part of the product."""

from fractions import Fraction

import pytest

import exactnn as xn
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
