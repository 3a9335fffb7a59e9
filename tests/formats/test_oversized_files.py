"""Each limit on a file's size lets a small sample pass, and refuses it once the limit is lower."""

import openpyxl
import pytest

import exactnn as xn

ARFF = "@relation r\n@attribute a real\n@attribute b real\n@attribute c {x,y}\n@data\n1,2,x\n3,4,y"
LIBSVM = "1 1:2 3:4\n-1 2:1\n"
QUERY = (
    "(vnnlib-version <2.0>) (declare-network f (declare-input X real [1])"
    " (declare-output Y real [1])) (assert (<= Y[0] 1.0))"
)
JSON = '{"format": "exactnn.property", "version": 1, "inputs": 1, "cases": [], "outputs": 1.0}'
NNET = "2\n1, 1, 1\n0\n0\n0\n0\n0\n2\n1\n3\n-1\n"


@pytest.mark.parametrize(
    ("limit", "name", "text", "load"),
    [
        ("base.files.MAX_LINE_LENGTH", "t.csv", "1,2,0\r3,4,1", xn.load_table),
        ("base.files.MAX_LINE_LENGTH", "n.nnet", NNET, xn.load),
        ("base.files.MAX_JSON_VALUES", "p.json", JSON, xn.load_property),
        ("base.files.MAX_JSON_OBJECTS", "p.json", JSON, xn.load_property),
        ("formats.tables.layout.MAX_COLUMNS", "t.arff", ARFF, xn.load_table),
        ("formats.tables.layout.MAX_COLUMNS", "t.libsvm", LIBSVM, xn.load_table),
        ("formats.tables.workbook.MAX_STYLE_TAGS", "t.xlsx", None, xn.load_table),
        ("formats.tables.workbook.MAX_XML_BYTES", "t.xlsx", None, xn.load_table),
        ("formats.vnnlib.MAX_CHARACTERS", "q.vnnlib", QUERY, xn.load_property),
        ("formats.vnnlib2.MAX_TERMS", "q.vnnlib", QUERY, xn.load_property),
    ],
)
def test_a_file_past_a_limit_is_refused(limit, name, text, load, tmp_path, monkeypatch):
    path = tmp_path / name
    if text is None:
        book = openpyxl.Workbook()
        book.active.append([1, 2, 0])
        book.save(path)
    else:
        path.write_text(text, newline="")
    load(path)
    monkeypatch.setattr(f"exactnn.{limit}", 2)
    with pytest.raises(xn.LimitError, match=rf"{name}: .* 2 "):
        load(path)


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n"])
def test_the_limit_on_a_line_is_not_one_on_the_file(end, tmp_path, monkeypatch):
    monkeypatch.setattr("exactnn.base.files.MAX_LINE_LENGTH", 5)
    (path := tmp_path / "t.csv").write_text(end.join(["1,2,0", "3,4,1"] * 9), newline="")
    assert len(xn.load_table(path)) == 18
