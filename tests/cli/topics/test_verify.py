from pathlib import Path

from tests.cli.running import run

CASES = Path(__file__).parents[2] / "cases"


def verify(network, claim, *options):
    return run("verify", str(CASES / f"{network}.onnx"), str(CASES / f"{claim}.vnnlib"), *options)


def test_unsat_exits_with_0(tmp_path):
    done = verify("floatgap", "floatgap", f"--result={tmp_path / 'out.txt'}")
    assert done.status == 0 and done.out.splitlines()[0] == "unsat"
    assert (tmp_path / "out.txt").read_text() == "unsat\n"


def test_sat_exits_with_1_and_gives_the_point(tmp_path):
    claim = tmp_path / "claim.vnnlib"
    claim.write_text(
        "(declare-const X_0 Real) (declare-const Y_0 Real) (assert (>= X_0 0)) (assert (<= Y_0 0))"
    )
    result = tmp_path / "out.txt"
    done = run("verify", "--expr=abs(x - 1/4)", str(claim), "--json", f"--result={result}")
    assert (done.status, done.json["result"], done.json["point"]) == (1, "sat", ["1/4"])
    assert result.read_text() == "sat\n((X_0 0.25)\n (Y_0 0))\n"


def test_a_timeout_exits_with_3():
    done = verify("floatgap", "floatgap", "--timeout=0", "--json")
    assert (done.status, done.json["result"], done.json["point"]) == (3, "timeout", None)


def test_a_property_of_another_network_is_bad_input():
    done = verify("relu", "or_band")
    assert done.status == 2 and "or_band.vnnlib: the property has 2 inputs" in done.err


def test_range():
    done = run("range", "--expr=abs(x) - 1, relu(x)", "--box=-2:1", "--json")
    ends = [(each["min"]["value"], each["max"]["value"]) for each in done.json["ranges"]]
    assert (done.status, ends) == (0, [("-1", "1"), ("0", "1")])
    assert run("range", "--expr=abs(x)", "--timeout=0").status == 3
    assert run("range", "--expr=abs(x)", "--box=1:0").status == 2


def test_distance():
    net = "--expr=1, relu(x) + 2*relu(y)"
    done = run("distance", net, "--at=0,0", "--norm=1", "--json")
    assert (done.status, done.json["value"], done.json["point"]) == (0, "1/2", ["0", "1/2"])
    assert run("distance", net, "--at=0,0", "--norm=2", "--json").json["value"] == "1/5"
    assert "distance 1/3 in the max-norm" in run("distance", net, "--at=0,0").out
    assert "wins all over" in run("distance", net, "--at=0,0", "--box=-1:0").out
    assert run("distance", net, "--at=0").status == 2
