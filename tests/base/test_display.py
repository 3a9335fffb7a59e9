"""Decimals where they end, and what Jupyter shows."""

import json
import re
from fractions import Fraction as F
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactnn as xn
from exactnn.base.decimals import as_decimal
from tests.cli.running import run
from tests.hardening.commands import command_lines, write_files

read = xn.Network.from_expression
NASTY = r"<b>$x_1$</b> & 5% #\input{a}^~"


@given(st.integers(), st.integers(0, 40), st.integers(0, 40))
def test_a_decimal_is_the_number_itself(top, twos, fives):
    value = F(top, 2**twos * 5**fives)
    assert F(as_decimal(value)) == value and as_decimal(value + F(1, 7)) is None


def test_only_printing_changes():
    table = xn.Table.of([("1/4", "1/2"), ("1/3", 1), ("3/4", "1/2")], positive="1/2")

    def data():
        run, best = xn.learn(table, passes=1), xn.max_margin(table, kernel="poly:2")
        printed = str(run), str(best), best.to_text(), str(table), str(run.network)
        return printed, [run.certificate, run.to_json(), best.certificate, best.to_json()]

    with xn.print_decimals():
        printed, kept = data()
        assert xn.check(kept[0], table) and "0.25" in table._repr_html_()
        assert xn.learn("0001").network([0, 0]) == (F(0),)
    assert "0.25" in printed[3] and "1/3" in printed[3] and "1/4" in str(table)
    assert kept == data()[1]


def test_the_choice_can_be_left_on():
    try:
        xn.print_decimals()
        assert str(xn.Box([("1/8", "2/3")])) == "[0.125, 2/3]"
    finally:
        xn.print_decimals(False)
    assert str(xn.Box([("1/8", "2/3")])) == "[1/8, 2/3]"


def test_every_command_prints_decimals_and_saves_the_same_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(F(5, 4))
    for line in command_lines(F(5, 4)):
        saved = []
        for extra in ([], ["--as-decimals"]):
            done = run(*line, *extra)
            saved.append(
                (done.status, [path.read_bytes() for path in sorted(Path().glob("*.json"))])
            )
        assert saved[0] == saved[1], line
        left = [text for text in re.findall(r"\b\d+/\d+\b", done.out) if as_decimal(F(text))]
        assert not left or done.out.startswith("{\n"), (line, done.out)
    assert run("margin", "0001", "--as-decimals", "--json").status == 2
    assert json.loads(run("margin", "0001", "--json").out)["margin_squared"] == "1/8"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(text)

    def handle_starttag(self, tag, _):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts += [data] if data.strip() else []


def test_jupyter_shows_tables_whose_cells_stay_text():
    formatter = pytest.importorskip("IPython.core.formatters").DisplayFormatter()
    table = xn.Table.of([("1/2", NASTY), (2, "b")], columns=[NASTY, "y"], positive="b")
    run = xn.learn(table)
    net = xn.Network.from_layers([([[1]], [0], "step>")], unit_names=[[NASTY]])
    for shown in (table, net.trace([1]), xn.weight_ranges(run.network, table), run.steps):
        page = Page(formatter.format(shown)[0]["text/html"])
        assert {"table", "th", "td"} <= page.tags and "b" not in page.tags
        assert shown is run.steps or any(NASTY in text for text in page.texts)
    assert Page(table._repr_html_()).texts == [NASTY, "y", "1/2", NASTY, "2", "b"]
    assert "100 rows in all" in xn.Table.of([(k, 0) for k in range(100)])._repr_html_()
    assert set(formatter.format(xn.shatter([0]))[0]) == {"text/plain"}


def test_jupyter_shows_formulas():
    net = read("h = relu(x1 - x2/2); z = step(3*h >= 1); z")
    assert r"h = \text{relu}(x_{1} - \frac{1}{2}\,x_{2})" in net._repr_latex_()
    best = xn.max_margin([0], [-1, 1], kernel="poly:2")
    assert r"-2\,x_{1}^{2} + 1" in best._repr_latex_() and "Multipliers" in best._repr_latex_()
    assert r"x_{1} + x_{2} \ge" in xn.threshold_function("0001")._repr_latex_()
    assert r"w^{2}" in xn.error_curve(read("z = 2*x"), [(1, 5)], "x->z")._repr_latex_()
    assert r"\ge" in xn.Inequality([1, 2], 3)._repr_latex_()
    assert (
        xn.Network.random([2, 99, 1])._repr_latex_() is xn.separate([0], [0])._repr_latex_() is None
    )


def test_names_and_labels_cannot_leave_a_formula():
    table = xn.Table.of([(1, NASTY), (2, "b")], columns=[NASTY, "y"], positive="b")
    for shown in (xn.separate(table), xn.lowest_degree(table), xn.learn(table).network):
        latex = shown._repr_latex_()
        commands = set(re.findall(r"\\([a-z]+)", latex))
        assert commands <= {"begin", "end", "text", "frac", "cdot", "backslash", "hat", "sim"}
        bare = re.sub(r"\\.", "", latex)
        assert bare.count("$") == 2 and not set(bare) & set("%#&~") and "<b" not in bare
        assert bare.count("{") == bare.count("}")
