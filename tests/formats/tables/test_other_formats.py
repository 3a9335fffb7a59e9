"""Workbooks, ARFF, LIBSVM and aligned tabs, against openpyxl, scipy and scikit-learn."""

import io
import zipfile
from datetime import date
from fractions import Fraction

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io.arff import loadarff
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import exactnn as xn
from tests.formats.damage import damaged


def cells(table):
    labels = [table.classes[code] for code in table.codes[:, 0]]
    return [[*row, label] for row, label in zip(table.low.fractions().tolist(), labels)]


@pytest.fixture
def load(tmp_path):
    def load(content, name="table", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return xn.load_table(tmp_path / name, **options)

    return load


def workbook(edits=(), **sheets):
    """An .xlsx file with these rows on each sheet, and with pieces of its XML replaced."""
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(edited := io.BytesIO(), "w") as new:
        for name in old.namelist():
            part = old.read(name)
            for pair in edits:
                part = part.replace(*map(str.encode, pair))
            new.writestr(name, part)
    return edited.getvalue()


ROWS = [["a", "b, c", "y"], [5.1, 1.234, "yes"], [1e-7, True, "no"], ["1/3", "0,5", "no"]]
CSV = 'a,"b, c",y\n5.1,1.2340,yes\n1e-7,1,no\n1/3,0.5,no'
CALCULATED = ('fullCalcOnLoad="1"', "")


@pytest.mark.parametrize(
    "edits", [[], [(">5.1<", ">5.0999999999999996<")], [('ref="A1:C4"', 'ref="A1:B2"')]]
)
def test_a_workbook_gives_what_was_typed(load, edits):
    table = load(workbook(edits, data=ROWS), "t.xlsx")
    assert (table, table.columns) == (load(CSV), ("a", "b, c"))
    assert load(workbook(edits, data=ROWS), "t.xlsx", decimal=",") == table


def test_rows_keep_their_numbers_below_a_title(load):
    table = load(workbook(data=[["Results"], [], *([None, *row] for row in ROWS)]), "t.xlsx")
    assert (table, table.rows.tolist()) == (load(CSV), [4, 5, 6])


def test_one_of_several_sheets_must_be_chosen(load):
    data = workbook(notes=[[1, 2], [3, 4]], data=ROWS)
    with pytest.raises(xn.InputError, match="'notes', 'data': choose one with --sheet"):
        load(data, "t.xlsx")
    assert load(data, "t.xlsx", sheet="data") == load(CSV)


def test_a_formula_gives_its_result_only_if_that_was_calculated(load):
    rows, result = [[1, 2, "=A1"], [3, 4, 0]], ("</f><v />", "</f><v>1</v>")
    assert cells(load(workbook([result, CALCULATED], data=rows), "t.xlsx")) == [
        [1, 2, 1],
        [3, 4, 0],
    ]
    for edits in ([], [result]):
        with pytest.raises(xn.InputError, match="C1 has not been calculated"):
            load(workbook(edits, data=rows), "t.xlsx")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (workbook(data=[*ROWS, [date(2024, 1, 2), 1, "no"]]), "row 5, column 'a'"),
        (workbook(data=[*ROWS, [None, 1, "no"]]), "row 5, column 'a': the cell is empty"),
        (workbook(data=[*ROWS[:2], ["1,234", 1, "no"]]), "cell A3: .*--decimal"),
        (workbook(), "no visible sheet has any cells"),
        (CSV.encode(), "no .xlsx workbook"),
        (workbook([('<row r="4"', '<row r="999999999"')], data=ROWS), "past the limit"),
    ],
    ids=range(6),
)
def test_faults_of_a_workbook_are_named(load, data, message, monkeypatch):
    monkeypatch.setattr("exactnn.formats.tables.workbook.MAX_TAGS", 10_000)
    with pytest.raises(xn.ExactNNError, match=message):
        load(data, "t.xlsx")


ARFF = """% Three kinds, 2 inputs
@RELATION 'some plants'

@ATTRIBUTE 'stem length'\tREAL
@attribute leaves integer
@attribute class {fern,'red oak',moss}

@DATA
0.1,2,fern
% More
-3e2,0,'red oak'
0,7,moss
%
"""


def test_arff_agrees_with_scipy(load):
    data, meta = loadarff(io.StringIO(ARFF.replace("'red oak'", "oak")))
    table = load(ARFF.replace("'red oak'", "oak"))
    assert [*table.columns, *table.label_columns] == meta.names()
    assert [[float(a), float(b), y.encode()] for a, b, y in cells(table)] == list(map(list, data))
    assert table.rows.tolist() == [9, 11, 12]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("'", '"'),
        ("0.1,2,fern", "0.1 , 2\tfern % it's so"),
        ("0.1,2,fern", "{0 0.1, 1 2}"),
        ("0,7,moss", "{1 7,2 'moss'}"),
    ],
)
def test_arff_as_people_write_it(load, old, new):
    rows = [[Fraction(1, 10), 2, "fern"], [-300, 0, "red oak"], [0, 7, "moss"]]
    assert cells(load(ARFF.replace(old, new))) == rows


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0,7,moss", "?,7,moss", "row 12, column 'stem length': the cell is empty"),
        ("0,7,moss", "0,7,?", "row 12, column 'class': the cell is empty"),
        ("0,7,moss", "0,7,mos", "row 12: 'mos' is no declared value"),
        ("0,7,moss", "0,,moss", "row 12: it has 2 values"),
        ("0,7,moss", "0,7,moss,{5}", "has a weight"),
        ("0,7,moss", "0,7,'moss", "left open"),
        ("0,7,moss", "{1 7,1 8}", "indices must rise"),
        ("integer", "relational", "row 5: .* is neither"),
    ],
)
def test_faults_of_arff_are_named(load, old, new, message):
    with pytest.raises(xn.InputError, match=message):
        load(ARFF.replace(old, new))


@pytest.mark.parametrize(
    "options", [{}, {"zero_based": False, "comment": "a: b"}, {"query_id": [1] * 9}]
)
def test_libsvm_agrees_with_scikit_learn(load, options):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(9, 5)) * rng.integers(0, 2, (9, 5)) * (np.arange(9) > 0)[:, None]
    dump_svmlight_file(points, np.arange(9) % 3 - 1, file := io.BytesIO(), **options)
    inputs, labels = load_svmlight_file(io.BytesIO(file.getvalue()))
    found = np.array(cells(load(file.getvalue())), float)
    assert np.array_equal(found, np.column_stack([inputs.toarray(), labels]))


def test_numbers_keep_the_digits_that_floats_lose(load):
    long = 2**53 + 1
    assert cells(load(f"+1 1:{long} 3:.5\n-1 2:1", inputs=4))[0] == [long, 0, 0.5, 0, 1]
    assert cells(load(ARFF.replace("0,7", f"0,{long}")))[2][1] == long


def test_one_entry_in_every_row_is_libsvm_only_by_name(load):
    with pytest.raises(xn.InputError, match="could be a row of LIBSVM"):
        load("1 1:30\n0 2:45")
    assert cells(load("1 1:30\n0 2:45", "t.libsvm")) == [[30, 0, 1], [0, 45, 0]]
    assert cells(load("x time\n1 1:30\n0 2:45")) == [[1, "1:30"], [0, "2:45"]]
    assert cells(load("1 1:30 0\n5 2:45 1", ignore="2")) == [[1, 0], [5, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 1:2 1:3", "gives an index twice"),
        ("1,2 1:2 2:3", "is not one label"),
        ("1 1:2 2:3\n0 1:nan", "row 2: "),
        ("1 1:2 999999999:3", "past the limit"),
    ],
)
def test_faults_of_libsvm_are_named(load, text, message):
    with pytest.raises(xn.ExactNNError, match=message):
        load(text)


@pytest.mark.parametrize("header", ["", "Plants\nstem_length\tb\t\ty\n"])
def test_runs_of_tabs_may_align_the_columns(load, header):
    table = load(header + "1\t\t2\t\t0\n10.000000\t3 \t\t1\r\n\t4\t5.0000000\t0\n")
    assert cells(table) == [[1, 2, 0], [10, 3, 1], [4, 5, 0]]


def test_aligned_cells_may_stand_in_quotes(load):
    table = load('"a"\t\t"b"\t"y"\n1.0000000\t2\t"no"\n3\t\t4\t"yes"\n')
    assert table.columns == ("a", "b") and table.low.floats().tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    "text",
    ["1\t\t2\t0\n3\t4\t\t1\n", "a\tb\tc\ty\n1\t\t2\t0\t\n3\t4\t\t1\n", "\ta\ty\n0\t\t1\n1\t\t0"],
)
def test_an_empty_cell_is_not_taken_for_alignment(load, text):
    with pytest.raises(xn.InputError, match="the cell is empty"):
        load(text)


STRAYS = ["{", "}", "'", "?", ":", "%", "#", "\r", "\t\t", "999999999", "1e999999", "@data"]


@settings(max_examples=150)
@given(st.one_of(*(damaged(t, STRAYS) for t in (ARFF + "{0 1}", "1 1:2 3:4\n-1 2:.5 # c\n"))))
def test_damage_gives_a_table_or_a_clear_error(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "damaged").write_bytes(text.encode())
    try:
        table = xn.load_table(path)
    except xn.ExactNNError:
        return
    assert len(table.rows) == len(table.codes) > 0
