"""The exercises of a course, each by one command."""

import pytest

from tests.cli.running import run


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text):
        (tmp_path / "data.csv").write_text(text.replace(" ", "\n"))
        return "data.csv"

    return write


def test_a_kernel_with_its_certificate(file):
    data = file("a,b,y -1,0,1 0,2,1 0,-2,1 -2,0,1 1,0,-1 0,1,-1 0,-1,-1")
    shown = run("margin", data, "--kernel=poly:2", "--certificate=proof.json", "--json").json
    assert shown["margin_squared"] == "27/76" and shown["unit_bias"] == "-5/3"
    assert dict(zip(shown["columns"], shown["unit_weights"]))["a**2"] == "8/9"
    assert "kernel (1 + x.x')**2" in run("check", "proof.json", f"--table={data}").out


def test_features_with_bounds():
    line = "separate", "0110", "--features=x1, x2, x1*x2", "--json"
    assert run(*line, "--bounds=0:,0:,:0").json["separable"]
    assert not run(*line, "--bounds=0:").json["separable"]


def test_shatter(file):
    data = file("a,b,y 0,0,u 0,1,v 1,0,v 1,1,u")
    shown = run("shatter", data, "--ignore=y", "--json", "--certificate=proof.json").json
    assert (shown["count"], shown["missing"]) == (14, ["0110", "1001"])
    assert run("check", "proof.json").status == 0
    assert run("shatter", data, "--ignore=y", "--features=a, b, a*b").out.startswith("Shattered")


def test_the_perceptron_as_taught(file):
    line = "learn", file("a,b,y -1,-1,1 1,0,-1 -1,1.5,1"), "--rate=1", "--no-bias"
    assert "step(-2*a + 0.5*b > 0)" in run(*line, "--zero-is-mistake", "--as-decimals").out
    assert "0 mistakes" in run(*line, "--start=-1,0").out
    assert run(*line, "--start=1,2,3").status == run(*line, "--draw=updates").status == 2


def test_the_gradient_of_an_output():
    line = "gradient", "--expr=h = relu(2*x + y); z = 3*h - x; h, z", "--at=1,1"
    shown = run(*line, "--output=z", "--json").json
    assert (shown["value"], shown["inputs"], shown["gradient"]["h->z"]) == ("8", ["5", "3"], "3")
    assert run(*line).status == run(*line[:2]).status == 2
