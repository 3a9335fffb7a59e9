"""The commands on a two-class model that ends in Sigmoid, against onnxruntime."""

import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import exactnn as xn
from tests.cli.running import run

HILL = "--expr=sigmoid(3 - abs(x - 1))"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_property(level):
    Path("p.vnnlib").write_text(
        "(declare-const X_0 Real)(declare-const X_1 Real)(declare-const Y_0 Real)"
        f"(assert (and (<= -1 X_0 1) (<= -1 X_1 1) (>= Y_0 {level})))"
    )


def test_the_verdict_turns_at_the_maximum_and_onnxruntime_confirms_the_point():
    onnxruntime = pytest.importorskip("onnxruntime")
    net = xn.Network.from_expression("sigmoid(z)") @ xn.Network.random((2, 8, 8, 1), seed=1)
    xn.save(net, "net.onnx")
    low, high = map(Fraction, run("max", "net.onnx", "--box=-1:1", "--json").json["value"])
    write_property(f"(/ {high.numerator} {high.denominator})")
    assert run("verify", "net.onnx", "p.vnnlib").status == 0
    write_property(level := float(low) - 0.001)
    assert run("verify", "net.onnx", "p.vnnlib", "--result=out.txt").status == 1
    *point, output = map(float, re.findall(r" (\S+?)\)", Path("out.txt").read_text()))
    session = onnxruntime.InferenceSession("net.onnx")
    (found,) = session.run(None, {session.get_inputs()[0].name: np.float32([point])})
    assert output >= level and found.item() == pytest.approx(output, abs=1e-6)


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("--at=1", 0),
        ("--at=2", 1),
        ("--at=1,2", 2),
        ("--expect=0.952574126822433219121", 1),
        ("--certificate=proof.json", 2),
        ("--plot=best.png", 2),
    ],
)
def test_claims_about_an_irrational_maximum(claim, status):
    assert run("max", HILL, claim).status == status


def test_the_argmax_and_a_limit():
    assert "the point (1)" in run("max", HILL, "--argmax").out
    assert run("min", HILL, "--expect=0").status == 0
