import io
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import exactnn as xn


def labelled(*labels):
    return xn.Table.of([[k] for k in range(len(labels))], labels)


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        ((1, 0), 1),
        ((1, 2), 1),
        (("1.0", "-1"), 1),
        (("9", "10"), 10),
        (("TRUE", "zebra"), "TRUE"),
        (("Yes", "no", "yes", "NO"), "Yes"),
        ((True, False), 1),
        (("Dog", "cat"), "Dog"),
        (("x", "o"), "x"),
        ((1, "x", 0, None), 1),
        (("no", "no"), None),
        (("+", "-"), "+"),
        (("\N{MINUS SIGN}", "+"), "+"),
        (("-", "-"), None),
        (("On", "off", "ON"), "On"),
        (("Y", "n", "y"), "Y"),
    ],
)
def test_which_label_is_positive(labels, positive):
    assert labelled(*labels).positive == positive


@pytest.mark.parametrize(
    "pair", ["+ -", "pos neg", "Positive Negative", "T F", "y n", "on off", "yes 0", "3 2"]
)
def test_a_well_known_pair_needs_no_word_from_the_user(pair):
    assert labelled(*pair.split()).fires[:, 0].tolist() == [True, False]


@pytest.mark.parametrize("pair", ["accept reject", "cat dog", "M F", "x o", "maybe no", "A 1"])
def test_other_pairs_have_sides_but_no_unit_until_one_is_named(pair):
    table = labelled(*pair.split())
    assert sorted(side.tolist() for side in table.sides()) == [[0], [1]]
    with pytest.raises(xn.InputError, match=r"--positive=LABEL.*positive="):
        _ = table.fires
    assert table.with_positive(pair.split()[0]).fires[:, 0].tolist() == [True, False]


@pytest.mark.parametrize(
    "spellings",
    [
        ("setosa", "Setosa", "SETOSA", "setosa.", "setosa\0"),
        ("caf\u00e9", "cafe\u0301", "CAF\u00c9"),
        ("\u00e9", "e\u0301"),
        ("iris setosa", "Iris\N{NO-BREAK SPACE}Setosa", "iris  setosa\N{ZERO WIDTH SPACE}"),
        ("\N{LATIN SMALL LIGATURE FI}t", "fit"),
    ],
)
def test_spellings_of_one_word_are_one_label(spellings):
    table = labelled("other", *spellings)
    assert len(table.classes) == 2
    for spelling in spellings:
        assert table.with_positive(spelling).sides()[1].tolist() == [0]


def test_words_and_numbers_for_one_truth_value_are_one_label():
    table = labelled(1, "yes", "TRUE", 0, "no", "-")
    assert [side.tolist() for side in table.sides()] == [[0, 1, 2], [3, 4]]
    assert labelled(True, False).with_positive("false").positive == 0


@pytest.mark.parametrize("labels", ["A a b", "AA Aa", "AaBb AABB cc", "Bold bold"])
def test_case_that_may_carry_meaning_is_asked_about(labels):
    labels = labels.split()
    points = [[k] for k in range(len(labels))]
    with pytest.raises(xn.InputError, match=r"row 1, column 'label'.*--case=ignore.*--case=keep"):
        xn.Table.of(points, labels)
    for case, rows in [("keep", [1]), ("ignore", [0, 1])]:
        assert (
            xn.Table.of(points, labels, case=case, positive=labels[1]).sides()[0].tolist() == rows
        )


def test_a_saved_index_in_a_frame_is_no_input():
    frame = pd.read_csv(io.StringIO(pd.DataFrame({"a": [5, 6], "y": [0, 1]}).to_csv()))
    assert xn.Table.of(frame).columns == xn.Table.of(frame[frame.columns[:2]], frame.y).columns
    assert xn.Table.of(frame).columns == ("a",)


def test_a_number_that_names_another_column_than_it_counts_is_refused():
    frame = pd.DataFrame([[0, 5, 7], [1, 6, 8]], columns=[1, 2, 3])
    with pytest.raises(xn.InputError, match="'1' or '2'"):
        xn.Table.of(frame, label=1)
    assert xn.Table.of(frame, label="1").labels == [0, 1]
    assert xn.Table.of(pd.DataFrame(frame.to_numpy()), label=0).labels == [0, 1]


def test_a_functions_inputs_are_ordered_by_name():
    found = xn.threshold_function(lambda a, b: a and not b, inputs=["b", "a"])
    assert found.columns == ("b", "a") and found.weights[0] < 0 < found.weights[1]


def test_a_function_that_forgets_to_return_false_is_refused():
    def xor(a, b):
        if a != b:
            return True

    with pytest.raises(xn.InputError, match="return False"):
        xn.threshold_function(xor)
    assert xn.threshold_function(lambda a, b: None if a and b else a != b)


def test_one_of_many_labels_can_be_made_positive():
    table = labelled("b", "a", None, "c", "a")
    assert {k: v.tolist() for k, v in table.groups().items()} == {"a": [1, 4], "b": [0], "c": [3]}
    with pytest.raises(xn.InputError, match="3 labels"):
        table.sides()
    assert [side.tolist() for side in table.with_positive("b").sides()] == [[0], [1, 3, 4]]


def test_arrays_frames_and_dicts_agree():
    rows = [(0.1, 2, 1), (1 / 3, 3, 0)]
    table = xn.Table.of([("0.1", 2, 1), ("1/3", 3, 0)])
    frame = pd.DataFrame(rows, columns=["a", "b", "y"], index=[7, 9])
    for other in [
        xn.Table.of(rows),
        xn.Table.of(np.array(rows)),
        xn.Table.of(frame),
        xn.Table.of(frame.to_dict("list")),
        xn.Table.of(frame[["a", "b"]], frame["y"] == 1),
        xn.Table.of(frame[["y", "a", "b"]].assign(id=["p", "q"]), label="y", ignore="id"),
        pickle.loads(pickle.dumps(table)),
    ]:
        assert other == table
    assert xn.Table.of(frame).rows.tolist() == [7, 9] and xn.Table.of(frame).columns == ("a", "b")


def test_no_number_is_rounded_on_the_way_in():
    frame = pd.DataFrame({"a": [2**60 + 1], "b": np.float32([0.1]), "y": ["cat"]})
    exact = [2**60 + 1, Fraction(float(np.float32(0.1)))]
    assert xn.Table.of(frame).inputs.fractions()[0].tolist() == exact
    assert xn.Table.of([(0.1, 1)], floats="binary").box(0)[0].low == Fraction(0.1)


def test_boxes_are_refused_where_points_are_needed():
    table = xn.Table.of([(0, 0, 1), (1, (0, 0.5), 0)])
    with pytest.raises(xn.Unsupported, match="row 1, column 'x2' is an interval"):
        _ = table.inputs
    assert not table.take([0]).has_boxes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([pd.DataFrame({"a": [1, np.nan], "y": [0, 1]})], "row 1, column 'a'"),
        ([pd.DataFrame({"a": [1, 2], "y": [0, np.nan]})], "row 1, column 'y'"),
        ([pd.DataFrame({"a": [1, 2], "y": ["cat", None]})], "row 1, column 'y'"),
        ([pd.DataFrame({"a": pd.array([1, None]), "y": [0, 1]})], "row 1, column 'a'"),
        ([[(1, 0), ("one", 1)]], "row 1, column 'x1'"),
        ([[(1, 0), (1, 2, 1)]], "row 1 has 3 cells"),
        ([[(1,), (2,)]], "a column of inputs"),
        ([[(1,), (2,)], [1]], "2 rows, but 1 labels"),
        ([[]], "empty"),
        ([np.ma.masked_equal([[1, 0], [-999, 1]], -999)], "entry 1 of the table is masked"),
        ([[(1,), (2,)], np.ma.masked_equal([0, 9], 9)], "entry 1 of the labels is masked"),
        ([{"a": np.ma.masked_equal([0, 9], 9), "y": [0, 1]}], "masked"),
        ([[(1,), (2,)], {"cat", "dog"}], "not a set"),
        ([pd.DataFrame({"a": [1, 2]}), pd.Series([0, 1])[::-1]], "different orders"),
        ([{"a": pd.Series([1, 2]), "y": pd.Series([0, 1])[::-1]}], "different orders"),
        (["table.csv"], "load_table"),
    ],
)
def test_bad_data_is_named(arguments, message):
    with pytest.raises(xn.InputError, match=message):
        xn.Table.of(*arguments)
