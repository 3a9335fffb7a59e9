"""Grids and lists of points in the commands and in the proofs that they write."""

import gzip
import itertools
import json
from fractions import Fraction
from pathlib import Path

import pytest

import exactnn as xn
from tests.cli.running import run

FORMULA = "2 - 3|x - 1/2| - |y - 1/3|"
NET = xn.Network.from_expression(FORMULA)
GRID = ["--box=-2:2", "--grid=1"]
VALUES = [NET(point)[0] for point in itertools.product(range(-2, 3), repeat=2)]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = (f"{x},{y}\n" for x, y in itertools.product(range(-2, 3), repeat=2))
    Path("points.csv").write_text("x,y\n" + "".join(rows))


@pytest.mark.parametrize("domain", [GRID, ["--points=points.csv"]])
def test_ranges_and_bounds_are_those_of_the_points(domain):
    found = run("range", f"--expr={FORMULA}", *domain, "--certificate=range.json")
    assert f"[{min(VALUES)}, {max(VALUES)}]" in found.out
    line = ["certify-bounds", f"--expr={FORMULA}", *domain, "--certificate=bounds.json"]
    assert run(*line, f"--high={max(VALUES) - Fraction(1, 99)}").status == 1
    assert run(*line, f"--high={max(VALUES)}").status == 0
    for proof in ("range.json", "bounds.json"):
        assert run("check", proof, *domain).status == 0
        assert run("check", proof, "--box=-2:2").status == 1


def test_a_proof_is_matched_with_a_property_on_a_grid():
    claim = xn.Property.always(f"y0 <= {max(VALUES)}", xn.Grid([(-2, 2)] * 2))
    assert xn.check(xn.verify(NET, claim).certificate, network=NET, property=claim).holds


def test_a_gzipped_proof_is_packed_once():
    run("max", f"--expr={FORMULA}", *GRID, "--certificate=proof.json.gz")
    assert json.loads(gzip.decompress(Path("proof.json.gz").read_bytes()))["kind"] == "optimum"
    assert run("check", "proof.json.gz").status == 0


@pytest.mark.parametrize("domain", [xn.Grid([(0, 1)] * 2), xn.Points([(0, 1)])])
@pytest.mark.parametrize("question", [xn.regions, xn.simplify, xn.to_pieces, xn.persistence])
def test_a_question_about_regions_says_that_it_takes_no_finite_domain(question, domain):
    with pytest.raises(xn.InputError, match="takes a box or a polyhedron"):
        question(NET, domain)
