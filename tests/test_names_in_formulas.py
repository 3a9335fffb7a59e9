"""A name that would read as a formula is in quotes wherever a result prints it."""

import re

import pytest

import exactnn as xn
from tests.cli.running import run
from tests.separation.oracle import XOR

NAMES = ["max-min", "b"]
TABLE = xn.Table.of([(0, 0, 0), (0, 1, 0), (1, 0, 0), (1, 1, 1)], columns=[*NAMES, "y"])
NET = xn.Network.from_expression("relu(a - 2*b)").with_input_names(NAMES)

RESULTS = {
    "network": lambda: NET,
    "polynomial": lambda: xn.lowest_degree(*XOR, columns=NAMES),
    "fit": lambda: xn.linear_fit(TABLE),
    "weight space": lambda: xn.weight_space(TABLE),
    "synthesis": lambda: xn.synthesize(TABLE),
    "detectors": lambda: xn.detectors(xn.separate(TABLE).to_network(), TABLE),
    "comparison": lambda: xn.equivalent(NET, xn.Network.from_expression("b")),
    "monotonicity": lambda: xn.is_monotone(NET, increasing=["max-min"]),
}


@pytest.mark.parametrize("name", RESULTS)
def test_results(name):
    text = str(RESULTS[name]())
    assert "'max-min'" in text and not re.search("(?<!')max-min|\"", text)


def test_the_piecewise_command(tmp_path):
    xn.save(NET, tmp_path / "net.json")
    assert "'max-min' - 2*b" in run("piecewise", tmp_path / "net.json").out


def test_labels():
    table = xn.Table.of([(0, "a or b"), (1, "the rest"), (2, "c")])
    assert "labelled 'a or b' and" in str(xn.separate(table.with_positive("a or b")))
    assert "'the rest' against the rest" in str(xn.separate_from_rest(table))
