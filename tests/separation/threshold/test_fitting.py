"""Where a table and a network share names, the names say what goes with what."""

import pytest

import exactnn as xn

read = xn.Network.from_expression


def table(tmp_path, text, **options):
    (tmp_path / "table.csv").write_text(text)
    return xn.load_table(tmp_path / "table.csv", **options)


def test_a_label_goes_with_the_output_of_its_name():
    net, points = read("dog = x; cat = -x; dog, cat"), [[1], [-1]]
    assert xn.implements(net, xn.Table.of(points, ["dog", "cat"]))
    assert not xn.implements(net, xn.Table.of(points, ["cat", "dog"]))
    with pytest.raises(xn.InputError, match="'Cat' in the place of the output 'dog'"):
        xn.implements(net, xn.Table.of(points, ["Dog", "Cat"]))


def test_so_does_a_column_of_labels(tmp_path):
    adder = read("carry = step(a + b > 1); sum = step(a + b - 2*carry > 0); sum, carry")
    rows = "0,0,0,0\n0,1,0,1\n1,0,0,1\n1,1,1,0\n"
    assert xn.implements(adder, table(tmp_path, "a,b,carry,sum\n" + rows, inputs=2))
    assert not xn.implements(adder, table(tmp_path, "a,b,sum,carry\n" + rows, inputs=2))


@pytest.mark.parametrize("header", ["Speed,Gap", "speed,distance"])
def test_a_name_in_the_place_of_another_input_is_refused(header, tmp_path):
    rows = table(tmp_path, f"{header},brake\n2,1,1\n1,2,0\n")
    with pytest.raises(xn.InputError, match=r"use the names \['gap', 'speed'\]"):
        xn.implements(read("step(speed > gap)"), rows)
    assert xn.implements(read("step(a > b)"), rows)


def test_numbered_columns_go_by_their_places():
    assert xn.implements(read("step(x0 > x1)"), xn.Table.of([[2, 1], [1, 2]], [1, 0]))
