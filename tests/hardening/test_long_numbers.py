"""Numbers past Python's 4,300 digits print, save, load, check and plot."""

import json
import pickle
from collections.abc import Iterator, Sequence

import pytest

import exactnn as xn
from exactnn.cli.group import exactnn
from tests.cli.running import run
from tests.hardening.calls import FAMILIES, LONG, draws
from tests.hardening.commands import command_lines, write_files


def show_in_every_way(answer):
    if isinstance(answer, Iterator | Sequence) and not isinstance(answer, str):
        show_in_every_way(next(iter(answer), None))
    if not type(answer).__module__.startswith("exactnn"):
        return
    assert str(answer) and repr(answer)
    if hasattr(answer, "to_json"):
        assert json.dumps(answer.to_json()) == json.dumps(
            pickle.loads(pickle.dumps(answer)).to_json()
        )
    if certificate := getattr(answer, "certificate", None):
        assert xn.check(json.loads(json.dumps(certificate))).kind == certificate["kind"]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_result(family):
    for call in family(LONG):
        if not draws(call):
            show_in_every_way(call())


def test_every_command():
    write_files(LONG)
    lines = command_lines(LONG)
    assert {line[0] for line in lines} == set(exactnn.list_commands(None))
    for line in lines:
        ran = run(*line)
        assert ran.status in (0, 1), (line[0], ran.err)


def test_records_print_long_numbers():
    triangle = xn.PolyhedralSet.from_polygon([[0, 0], [LONG, 0], [0, 1]])
    region = xn.regions(xn.scale(xn.Network.from_expression("x"), LONG))[0]
    table = xn.Table.of([[LONG]], [1])
    duals = xn.lp.minimize([LONG], [[-1]], [0], bounds=(None, None)).duals
    unit = xn.Network.from_expression("relu(x)").trace([LONG])[0]
    for record in (triangle.outline().polygons, region.affine, table.inputs, duals, unit):
        assert "1" + "0" * 4399 + "1" in repr(record)
