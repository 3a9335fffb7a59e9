"""``exactnn verify`` on VNN-LIB 2.0 queries."""

import gzip
from pathlib import Path

import pytest

import exactnn as xn
from tests.cli.running import run
from tests.formats.test_vnnlib2 import BOX, HEAD, TIED, declared

ABOVE = "(assert (> Y[0] V[0]))"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    xn.save(xn.Network.from_expression("min(a, b)"), "min.onnx.gz")
    xn.save(xn.Network.from_expression("max(a, b)"), "max.json")
    two = HEAD + declared("g", "U", "V") + BOX + TIED + ABOVE
    Path("two.vnnlib.gz").write_bytes(gzip.compress(two.encode()))
    rising = "".join(f"(assert (<= X[0,{k}] U[0,{k}]))" for k in (0, 1))
    Path("rising.vnnlib").write_text(
        HEAD + declared("g", "U", "V", "(equal-to f)") + rising + ABOVE
    )


@pytest.mark.parametrize(
    ("arguments", "result"),
    [
        ("min.onnx.gz max.json two.vnnlib.gz", "unsat"),
        ("max.json min.onnx.gz two.vnnlib.gz", "sat"),
        ("--expr=min(a,b) max.json two.vnnlib.gz", "unsat"),
        ("two.vnnlib.gz --network g=max.json --network f=min.onnx.gz", "unsat"),
        ("two.vnnlib.gz --network f=max.json --network g=min.onnx.gz", "sat"),
        ("max.json rising.vnnlib", "unsat"),
        ("--expr=abs(a)+b rising.vnnlib", "sat"),
    ],
)
def test_networks_are_given_in_order_or_by_name(arguments, result):
    done = run("verify", *arguments.split(), "--result=out.txt", "--json")
    assert (done.status, done.json["result"]) == (result == "sat", result)
    lines = Path("out.txt").read_text().splitlines()
    assert lines[:2] == (["sat", "X float32 [1,2]"] if result == "sat" else ["unsat"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("max.json two.vnnlib.gz", "takes 2 networks (f, g), not 1"),
        ("max.json max.json rising.vnnlib", "takes 1 network (f), not 2"),
        ("max.json two.vnnlib.gz --network g=max.json", "or none"),
        ("two.vnnlib.gz --network max.json", "write NAME=FILE"),
        ("rising.vnnlib --network f=max.json --network f=min.onnx.gz", "once for each name"),
    ],
)
def test_other_networks_than_those_declared_are_refused(arguments, message):
    done = run("verify", *arguments.split())
    assert done.status == 2
    assert message in done.err
