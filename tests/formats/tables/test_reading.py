from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactnn as xn

CLEAN = "a,b,y\n0.5,-2,1\n1.25,3,0\n1000.5,0,1\n"
CELLS = [("1/2", -2, 1), ("5/4", 3, 0), ("2001/2", 0, 1)]


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, **options):
        (tmp_path / "table.txt").write_bytes(text.encode())
        return xn.load_table(tmp_path / "table.txt", **options)

    return write_and_load


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces alone": CLEAN.replace(",", "   "),
    "spaces around cells": CLEAN.replace(",", " , "),
    "tabs after commas": CLEAN.replace(",", ",\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "semicolons and points": CLEAN.replace(",", ";"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": 'a,b,y\n"0,5",-2,1\n"1,25",3,0\n"1000,5",0,1\n',
    "thousands": CLEAN.replace("1000.5", '"1,000.5"'),
    "thousands with points": "a;b;y\n0,5;-2;1\n1,25;3;0\n1.000,5;0;1\n",
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "My table\n" + CLEAN,
    "padded title": "My table,,\n,,\n" + CLEAN,
    "title with commas": "Table 1, saved in May, 2024\n" + CLEAN,
    "title with words and commas": "Results, first run, final\n" + CLEAN,
    "title with a number": "Year,2024\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "leading delimiters": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "comments": "# made by a script\n" + CLEAN + "# end\n",
    "fractions": "a,b,y\n1/2,-4/2,1\n5/4,3,0\n2001/2,0,1",
    "exponents": "a,b,y\n5e-1,-2.0E+00,1.0\n1.25,+3,0.0\n1.0005e3,0,1\n",
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_clean_table(load, text):
    table = load(text)
    assert table == xn.Table.of(CELLS) and table.columns + table.label_columns == ("a", "b", "y")


@pytest.mark.parametrize("title", ["", "My table\n", "Table 1, final\n\n", "Results, a, b\n\n\n"])
@pytest.mark.parametrize("form", ["clean", "tabs", "decimal commas", "leading delimiters"])
def test_a_header_is_not_needed(load, title, form):
    assert load(title + FORMS[form].partition("\n")[2]) == xn.Table.of(CELLS)


def test_files_from_pandas_and_numpy(tmp_path):
    values, path = np.array([[0.5, -2, 1], [1.25, 3, 0], [1000.5, 0, 1]]), tmp_path / "saved"
    for save in [
        lambda: pd.DataFrame(values, columns=list("aby")).to_csv(path),
        lambda: pd.DataFrame(values).to_csv(path),
        lambda: pd.DataFrame(values[:, :2]).assign(y=[1, 0, 1]).to_csv(path, index=False),
        lambda: np.savetxt(path, values),
        lambda: np.savetxt(path, values, delimiter=",", header="a,b,y"),
    ]:
        save()
        assert xn.load_table(path) == xn.Table.of(CELLS)


def test_rows_are_numbered_as_in_the_file(load):
    assert load("Title\n\na,y\n1,0\n\n2,1\n").rows.tolist() == [4, 6]


def test_columns_are_chosen_by_name_or_number(load):
    text = "id,Kind,a,b\nfirst,cat,1,2\nsecond,dog,3,4\n"
    for label in ("Kind", "kind", "2", 1):
        table = load(text, label=label, ignore="id")
        assert (table.columns, table.labels) == (("a", "b"), ["cat", "dog"])
    assert load(CLEAN, label="b,y") == load(CLEAN, inputs=1) == load(CLEAN, label=["b", "y"])


def test_intervals_and_dont_care_rows(load):
    table = load('a,b,y\n[0, 0.01),1..2,x\n"(1,2]",5 +- 0.5,1\n')
    assert list(map(str, table.box(0) + table.box(1))) == [
        "[0, 1/100)",
        "[1, 2]",
        "(1, 2]",
        "[9/2, 11/2]",
    ]
    assert table.labels == [None, 1]


XOR = xn.Table.of([(0, 0, 0), (1, 1, 0), (0, 1, 1), (1, 0, 1)])
FROM_R = '"a" "b" "y"\n"1" 0 0 0\n"2" 1 1 0\n"3" 0 1 1\n"4" 1 0 1\n'


@pytest.mark.parametrize("delimiter", " \t,;")
@pytest.mark.parametrize(
    ("text", "options"),
    [
        (FROM_R, {}),
        (FROM_R, {"header": True}),
        (FROM_R, {"label": "y"}),
        ("Results\n\n" + FROM_R, {}),
        (FROM_R.replace("\n", "\n\n"), {}),
        (FROM_R.replace('"2"', '"17"'), {}),
        (FROM_R.replace('"', ""), {"ignore": "1"}),
        (FROM_R.replace('"', ""), {"ignore": 0, "header": True}),
        (FROM_R.replace('\n"', '\n"row').replace('"', ""), {}),
        ('"" ' + FROM_R, {}),
    ],
)
def test_row_names_are_no_input(load, text, options, delimiter):
    table = load(text.replace(" ", delimiter), **options)
    assert table == XOR and table.columns + table.label_columns == ("a", "b", "y")
    assert not xn.separate(table)


def test_row_names_below_no_header_or_one_of_numbers(load):
    assert load(FROM_R.partition("\n")[2]) == XOR
    for header in (None, True):
        table = load(FROM_R.replace('"a" "b"', '"400" "410"'), header=header)
        assert table == XOR and table.columns == ("400", "410")
    assert load('"x"\n"1" 0.5\n"2" 7\n', label=[]).columns == ("x",)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        (FROM_R.replace('"', ""), "--ignore=1"),
        (FROM_R.replace('"', "").replace("y\n", "y\n\n"), "--ignore=1"),
        (pd.DataFrame({"a": [0, 1], "y": [1, 0]}).to_csv(index_label=False), "--ignore=1"),
        (FROM_R.replace('"', "").replace("y\n", "y\nRemark\n\n"), "--ignore=1"),
        ("a,b\n0,0,0\n0,1,1\n", "--no-header"),
        ("a,b,y\n0,5,1,5,1\n0,25,2,5,0\n", "--no-header"),
        ("price,y\n1,200,1\n1,350,0\n", "--no-header"),
    ],
)
def test_too_few_names_are_asked_about(load, text, hint):
    for header in (None, True):
        with pytest.raises(xn.InputError, match=f"row 1 has . names.*{hint}"):
            load(text, header=header)
    assert load(text, header=False).columns[0] == "x1"


def test_a_title_that_has_one_word_too_few_is_still_a_title(load):
    assert load("Truth table\n0 0 0\n1 1 0\n0 1 1\n1 0 1\n") == XOR
    assert load("Truth table\n400 410 y\n0 0 0\n0 1 1\n", header=True).columns == ("400", "410")


@pytest.mark.parametrize("text", [",b,y\n0,0,0\n1,1,0\n0,1,1\n", ",b,y\n0.5,0,0\n1.5,1,0\n"])
def test_an_unnamed_column_is_dropped_only_if_it_numbers_the_rows(load, text):
    with pytest.raises(xn.InputError, match=r"column 1 has no name.*--ignore=1"):
        load(text)
    assert load(text, ignore="1").columns == ("b",)
    assert load(text, label="1").columns == ("b", "y")


def test_an_index_that_pandas_saved_twice_is_no_input(load):
    assert load("Unnamed: 0.1,Unnamed: 0,a,y\n0,0,5,1\n1,1,6,0\n").columns == ("a",)


@pytest.mark.parametrize(
    "text",
    [
        "400,410,class\n1,2,cat\n3,4,dog\n",
        "400,410,kind\n1,2,cat\n3,4,dog\n5,6,cat\n7,8,dog\n",
        "0,1,2\n5,5,0\n6,6,1\n7,7,7\n",
        "0,1,2,3\n5,5,5,3\n6,6,6,1\n",
        "0,1\n0.5,0\n0.25,1\n",
    ],
)
def test_a_first_row_that_could_be_a_header_of_numbers_is_asked_about(load, text):
    with pytest.raises(xn.InputError, match="--header or --no-header"):
        load(text)
    assert len(load(text, header=False)) == len(load(text, header=True)) + 1 == text.count("\n")


def test_numpys_header_names_the_columns(tmp_path):
    np.savetxt(tmp_path / "saved", [[1, 2, 0], [3, 4, 1]], header="b a y")
    assert xn.load_table(tmp_path / "saved").columns == ("b", "a")


def test_a_row_with_the_label_hash_is_no_comment(load):
    assert load("sign,a\n#,1\n%,2\n# 3,4\n#,3\n", label="sign").labels == ["#", "%", "#"]


def test_points_that_could_group_thousands(load):
    assert load("a\ty\n1.250\t0\n1.250.000\t1\n").box(0)[0].low == 1250
    text = "a;y\n1.250;0\n980;1\n"
    with pytest.raises(xn.InputError, match=r"row 2, column 'a'.*--decimal"):
        load(text)
    assert [load(text, decimal=mark).box(0)[0].low for mark in ".,"] == [Fraction(5, 4), 1250]
    assert load(text.replace(";", ",")).box(0)[0].low == Fraction(5, 4)


def test_a_quoted_cell_may_have_several_lines(load):
    assert len(load('a,note,y\n1,"first\nsecond, third",0\n2,,1\n', ignore="note")) == 2


DECIMALS = st.from_regex(r"-?[0-9]{1,9}(\.[0-9]{0,12})?(e-?[0-9]{1,2})?", fullmatch=True)
SHORT = st.from_regex(r"-?[0-9]{1,7}\.[0-9]{0,7}", fullmatch=True)


@given(st.lists(DECIMALS, min_size=2, max_size=5) | st.lists(SHORT, min_size=2, max_size=5))
def test_decimals_mean_what_they_say(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "decimals.csv"
    path.write_text("".join(f"{text},1\n" for text in texts))
    assert xn.load_table(path).inputs.fractions()[:, 0].tolist() == list(map(Fraction, texts))


def test_an_ambiguous_comma_is_asked_about(load):
    text = "a\ty\n1,250\t1\n2\t0\n"
    with pytest.raises(xn.InputError, match=r"row 2, column 'a'.*--decimal"):
        load(text)
    assert [load(text, decimal=mark).box(0)[0].low for mark in ".,"] == [1250, Fraction(5, 4)]
    assert load(text.replace("\t", ";")).box(0)[0].low == Fraction(5, 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,y\n1,,0\n1,2,1\n", "row 2, column 'b': the cell is empty"),
        ("a,b,y\n1,2,0\n1,2,\n", "row 3, column 'y': the cell is empty"),
        ("a,b,y\n1,2,0\n1,two,1\n", "row 3, column 'b': 'two' is not a number"),
        ("a,b,y\none,two,no\n1,2,yes\n", "row 2, column 'a': 'one' is not a number"),
        ("a,b,y\n1,2,0\n#N/A,2,1\n", "row 3, column 'a'"),
        ("a,b,y\n1,2,0\nnan,2,1\n", "row 3, column 'a'"),
        ("a,b,y\n1,2,0\n1_0,2,1\n", "row 3, column 'a'"),
        ("a,b,y\n1,2,0\n1,2,NaN\n", "row 3, column 'y'"),
        ("a,b,y\n1,2,0\n1,2,3,4\n1,2,1\n", "row 3 has 4 cells"),
        ("a,b,y\n[2, 1],2,0\n", "holds no number"),
        ("O,1,0\n1,2,1\n2,2,0\n", "row 1, column 'x1': 'O' is not a number"),
        ("O,1,\n1,2,1\n2,2,0\n", "row 1"),
        (",1,0\n1,2,1\n2,2,0\n", "row 1, column 'x1': the cell is empty"),
        ("1,2\n1,2,1\n2,2,0\n", "row 1, column 'label': the cell is empty"),
        ("NA,NA,cat\n1,2,dog\n2,2,cat\n", "row 1, column 'x1': 'NA' is not a number"),
        ('a,y\n1,cat\n2,"dog\n3,cat\n4,dog\n', "row 3: .*is a quote left open"),
        ("a,y\n1,a\n2,b\n3,A\n", "row 4, column 'y': .*--case=ignore.*--case=keep"),
        ("0,1,2\n5,5,0\n6,6,1\n", "--header"),
        ("a,y\n1e999999999,1\n", "row 2, column 'a'.*limit"),
        ("", "no row"),
        ("a,b,y\n", "no row"),
    ],
)
def test_bad_cells_are_named(load, text, message):
    with pytest.raises(xn.ExactNNError, match=f"table.txt: .*{message}"):
        load(text)


def test_very_many_label_columns_and_unnamed_ones(load):
    ones = ",".join("1" * 30_000)
    table = load(
        f"{',' * 20_000}{','.join(f'c{k}' for k in range(10_000))}\n{ones}\n{ones}\n", inputs=1
    )
    assert (table.columns, len(table.label_columns)) == (("c0",), 9_999)
