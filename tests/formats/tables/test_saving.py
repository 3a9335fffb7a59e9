"""`save_table` and then `load_table` give the same table."""

import dataclasses
from fractions import Fraction

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactnn as xn
from tests.cli.running import run

HALF_ADDER = xn.truth_table(
    xn.Network.from_expression("carry = step(a + b > 1); total = a + b - 2*carry; total, carry")
)
PETS = xn.Table.of([(0, 1, "cat"), (1, 0, "dog"), (2, 2, "cat")], positive="cat")


def contents(table):
    """All that a table holds but its row numbers, without relying on its own equality."""
    rows = [(table.box(i), table.codes[i].tolist()) for i in range(len(table))]
    return table.columns, table.label_columns, table.classes, table.chosen, rows


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.csv"


@pytest.mark.parametrize(
    "table",
    [
        xn.Table.of([("[0, 1)", 10**5000, "a, b"), ("1/3", 0, 'say "c"')]),
        xn.Table.of([(1, 2, 0), (3, 4, 1)], columns=[400, 410, 420]),
        HALF_ADDER,
        PETS,
        PETS.take([1]),
        PETS.take([]),
        xn.Table.of([(0, "+"), (1, "-"), (2, None)]),
        xn.Table.of([(0, "NA"), (1, "EU"), (2, "1,5")]),
        xn.Table.of([(0, "A"), (1, "a")], case="keep", positive="a"),
        xn.Table.of([(0, None)]),
        xn.Table.of([(1, 2)], label=[]),
        xn.Table.of([(0, 1)], columns=["", ""]),
    ],
    ids=lambda table: "",
)
def test_a_saved_table_loads_as_it_was(table, path):
    xn.save_table(table, path)
    assert contents(xn.load_table(path)) == contents(table)


ODD = [
    *("", " ", " a ", "400", "0", "1", "2", "1.5", "1,5", "1 000", "true", "Yes", "no", "+", "-"),
    *("--", "x", "?", "NA", "#N/A", "#", "# a", "```", "(a", "b)", "[0, 1]", "a;b", "1;2;3", "a|b"),
    *("a\tb", "a\nb", "a\rb", "a\n1,2,3,4,5,6", '"', "%20", "A", "a", "Cat", "cat", "label", "é"),
    *("e\u0301", "\ufeffa", "Unnamed: 0", "sep=;", "# exactnn table: inputs=1 outputs=1"),
]
TEXTS = st.sampled_from(ODD) | st.text(max_size=4)
NUMBERS = st.integers(-2, 3) | st.fractions() | st.floats(allow_nan=False, allow_infinity=False)
CELLS = NUMBERS | st.sampled_from(["[0, 1)", "(-1/3, 2]", "(0, 1)", "1..2", "[1, 1]"])
LABELS = st.none() | st.integers(-1, 2) | st.fractions() | TEXTS.filter(str.strip)


@st.composite
def tables(draw):
    def lists(items, size):
        return st.lists(items, min_size=size, max_size=size)

    inputs, outputs = draw(st.integers(1, 3)), draw(st.sampled_from([1, 1, 1, 0, 2, 3]))
    labels = st.sampled_from(draw(st.lists(LABELS, min_size=1, max_size=4)))
    row = st.builds(list.__add__, lists(CELLS, inputs), lists(labels, outputs))
    table = xn.Table.of(
        draw(st.lists(row, min_size=1, max_size=5)),
        columns=draw(st.none() | lists(TEXTS, inputs + outputs)),
        label=range(inputs, inputs + outputs),
        case=draw(st.sampled_from(["keep", "ignore"])),
    )
    if table.classes and draw(st.booleans()):
        table = table.with_positive(draw(st.sampled_from(table.classes)))
    if draw(st.integers(0, 3)) == 0:
        table = table.take(draw(st.lists(st.integers(0, len(table) - 1), max_size=4)))
    return table


@settings(max_examples=400)
@given(tables())
def test_every_table_loads_as_it_was_saved(tmp_path_factory, table):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    xn.save_table(table, path)
    assert contents(xn.load_table(path)) == contents(table)


def test_an_ordinary_table_is_plain_csv(path):
    xn.save_table(xn.Table.of([("1/2", "cat"), (2, "dog")], columns=["a", "y"]), path)
    assert path.read_bytes() == b"a,y\n1/2,cat\n2,dog\n"


def test_other_programs_can_pass_over_the_description(path):
    xn.save_table(HALF_ADDER, path)
    assert list(pd.read_csv(path, comment="#")) == ["a", "b", "total", "carry"]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", ",,\n", 1).replace(",", ";"),
        lambda text: text.replace(",", "\t").replace("\n", "\t\n"),
        lambda text: text.replace(",", ", "),
        lambda text: '"' + text.replace("\n", '"\n', 1),
        lambda text: "My pets, 2024\n\n" + text + "\n,,\n# end\n",
    ],
)
def test_the_description_survives_a_spreadsheet(path, resave):
    xn.save_table(PETS, path)
    path.write_bytes(resave(path.read_text()).encode())
    assert contents(xn.load_table(path)) == contents(PETS)


def test_options_go_before_the_description(path):
    xn.save_table(PETS, path)
    table = xn.load_table(path, positive="dog", ignore="x1")
    assert (table.positive, table.columns, table.rows.tolist()) == ("dog", ("x2",), [3, 4, 5])
    other = xn.load_table(path, label="x1", ignore="label")
    assert (other.classes, other.chosen) == ((0, 1, 2), None)
    xn.save_table(HALF_ADDER, path)
    assert xn.load_table(path, label="carry").columns == ("a", "b")
    assert not run("layer", path, "--json").json["separable"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text.replace("x1,", "id,x1,"), "row 1 describes 3 columns"),
        (lambda text: text.replace("x1,", "Title,,\nx1,"), "row 1 describes 3 columns"),
        (lambda text: "a,b,y\n1,2,cat\n" + text, "row 3 describes a table, but there is data"),
        (lambda text: text.replace("positive=", "postive="), "'postive=cat'"),
        (lambda text: text + "1,1,NaN\n", "row 6, column 'label'"),
    ],
)
def test_a_description_that_no_longer_fits_is_refused(path, edit, message):
    xn.save_table(PETS, path)
    path.write_text(edit(path.read_text()))
    with pytest.raises(xn.InputError, match=message):
        xn.load_table(path)


def test_a_table_that_could_not_be_read_again_is_not_written(path):
    path.write_text("kept")
    with pytest.raises(xn.LimitError, match="read again"):
        xn.save_table(xn.Table.of([(Fraction(10**100_001), 1)]), path)
    with pytest.raises(xn.InputError, match="read again"):
        xn.save_table(dataclasses.replace(PETS, columns=("\ud800", "b")), path)
    assert path.read_text() == "kept"
