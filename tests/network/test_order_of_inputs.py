"""Coordinates go to the inputs that the user meant, or the call is refused."""

import pytest

import exactnn as xn

pandas = pytest.importorskip("pandas")
NET = xn.Network.from_expression("speed - gap", inputs=["speed", "gap"])
FRAME = pandas.DataFrame({"gap": [1, 2], "speed": [10, 30]})


def test_labels_that_name_the_inputs_may_come_in_any_order():
    assert NET.evaluate(FRAME) == [(9,), (28,)]
    assert NET.slice(FRAME.iloc[0], FRAME.iloc[1])([1]) == (28,)
    assert xn.maximize(NET, xn.Points(FRAME)).value == 28
    assert xn.dominates(xn.scale(NET, 0), NET, xn.Points(FRAME))
    assert xn.output_ranges(NET, xn.Points(FRAME))[0].low == 9


@pytest.mark.parametrize("columns", [["Gap", "Speed"], ["gap", "velocity"]])
def test_a_name_in_another_place_is_refused(columns):
    frame = FRAME.set_axis(columns, axis=1)
    for call in (NET.evaluate, lambda rows: xn.maximize(NET, xn.Points(rows))):
        with pytest.raises(xn.InputError, match="coordinate 1 here, but input 2"):
            call(frame)
    assert NET.evaluate(frame.to_numpy())[0] == (-9,)


def test_a_domain_whose_axes_are_in_another_order_is_refused():
    box = xn.Box([(0, 1), (5, 9)]).with_names(["gap", "speed"])
    for domain in (box, xn.Grid(box)):
        with pytest.raises(xn.InputError, match="with_names"):
            xn.maximize(NET, domain)
    with pytest.raises(xn.InputError, match="in that order"):
        xn.verify(NET, xn.Property.always("y0 < gap", box, inputs=["gap", "speed"]))
    assert xn.maximize(NET, box.with_names(None)).value == -4


def test_a_set_is_no_point():
    for call in (NET, lambda point: xn.Points([point]), lambda point: NET.slice(point, (0, 0))):
        with pytest.raises(xn.InputError, match="no order"):
            call({5, 1})
    assert xn.separate({(0, 1), (0, 2)}, {(3, 3)}) and xn.separate({1, 2}, {3})


def test_inputs_numbered_from_0_and_from_1_are_not_mixed():
    unnamed = xn.Network.from_layers([([[1, -1]], [0])])
    with pytest.raises(xn.InputError, match="from x0"):
        xn.equivalent(unnamed, xn.Network.from_expression("x0 - x1"))
