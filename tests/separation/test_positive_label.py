"""Which questions need to know the positive label, and how a table lines up with a network."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactnn as xn

read = xn.Network.from_expression
PETS = xn.Table.of([(0, 0, "cat"), (0, 1, "cat"), (1, 0, "cat"), (1, 1, "dog")])


@pytest.mark.parametrize(
    "ask",
    [
        lambda table: xn.separate(table, signs="+"),
        lambda table: xn.separate(table, threshold=1),
        lambda table: xn.separate(table, bias=False, fires=">"),
        lambda table: xn.max_margin(table, bounds=(-1, 2)),
        lambda table: xn.fewest_to_drop(table, signs="+"),
        lambda table: xn.separate_layer(table, signs="+"),
        lambda table: xn.separate(table).to_network(),
        lambda table: xn.max_margin(table).to_network(),
        lambda table: xn.threshold_function(table).to_network(),
        lambda table: xn.separate_layer(table).to_network(),
        lambda table: xn.backpropagate(table, passes=1),
        lambda table: xn.backpropagate(table, read("sigmoid(x + y)"), passes=1),
        lambda table: xn.synthesize(table).network,
        xn.fence,
        xn.weight_space,
    ],
)
def test_what_depends_on_the_positive_word_asks_for_it(ask):
    with pytest.raises(xn.InputError, match="--positive"):
        ask(PETS)
    ask(PETS.with_positive("dog"))


@pytest.mark.parametrize(
    "ask", [xn.separate, xn.separate_layer, xn.fewest_to_drop, xn.threshold_function]
)
def test_what_does_not_says_which_word_it_took(ask):
    answer = ask(PETS)
    assert "labelled dog" in str(answer) and answer.to_json()["positive"] == "dog"


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.integers(-1, 1), st.integers(-1, 1)), min_size=2, max_size=4),
    st.fixed_dictionaries(
        {},
        optional={
            "bounds": st.sampled_from([(-1, 1), (0, 1), (None, 0)]),
            "signs": st.sampled_from(["0?", "+?"]),
            "threshold": st.sampled_from([0, 1, (-1, 1)]),
            "fires": st.sampled_from([">", ">="]),
        },
    ),
)
def test_an_answer_given_without_asking_holds_for_either_word(points, conditions):
    table = xn.Table.of(points, ["cat", "dog", "dog", "cat"][: len(points)])
    try:
        answer = xn.separate(table, **conditions).separable
    except xn.InputError as error:
        assert "--positive" in str(error)
    else:
        assert xn.separate(table.with_positive("cat"), **conditions).separable == answer


def test_columns_meet_inputs_and_outputs_by_name():
    assert xn.implements(read("speed - gap"), {"Speed": [5], "Gap": [1], "y": [4]})
    assert xn.implements(read("x - y"), {"a": [5], "b": [1], "y": [4]})
    assert xn.implements(read("x1 - x2"), {"x0": [5], "x1": [1], "y": [4]})
    table = xn.Table.of({"x": [1], "q": [3], "p": [2]}, label=["q", "p"])
    assert xn.implements(read("p = 2*x; q = 3*x; p, q"), table)
    for columns in (["speed", "distance", "y"], ["y", "speed", "gap"]):
        with pytest.raises(xn.InputError, match="another column has that name"):
            xn.implements(read("speed - gap"), xn.Table.of([(5, 1, 4)], columns=columns))


def test_classes_meet_outputs_by_name_or_by_the_positive_label():
    rows = [(1, "dog"), (-1, "cat")]
    assert xn.implements(read("dog = 2*x; cat = -x; dog, cat"), rows)
    assert xn.implements(read("2*x, -x"), xn.Table.of(rows, positive="cat"))
    with pytest.raises(xn.InputError, match="none is the positive one"):
        xn.implements(read("2*x, -x, 3*x"), xn.Table.of(rows, positive="cat"))


def test_of_the_values_1_and_2_the_larger_is_above_the_level():
    assert xn.implements(read("x + 1"), [(0, 1), (1, 2)], "3/2")
    assert xn.implements(read("1 + sigmoid(20*x - 10)"), [(0, 1), (1, 2)])
