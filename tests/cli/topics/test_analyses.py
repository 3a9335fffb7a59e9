import exactnn as xn
from tests.cli.running import run

XOR = "--expr=relu(x + y) - 2*relu(x + y - 1)"


def test_linear_regions_are_counted_and_listed():
    bow = "--expr=relu(min(x, y)) + relu(min(-x, -y))"
    counts = {"count": 6, "affine_maps": 5, "activation_regions": 6}
    assert run("linear-regions", bow, "--count", "--json").json == counts
    assert len(run("linear-regions", bow, "--json").json["regions"]) == 6
    assert run("linear-regions", bow, "--list").out.count("output") == 6
    assert run("linear-regions", bow, "--count").out.startswith("6 linear regions")
    assert run("linear-regions", bow, "--count", "--list").status == 2


def test_adjacency_of_either_kind():
    split = "--expr=relu(x) - relu(-x) + relu(x - 1)"
    assert run("adjacency", split, "--json").json == {"count": 3, "pairs": [[0, 1], [1, 2]]}
    assert run("adjacency", split, "--linear").out.splitlines()[1:] == ["0: 1", "1: 0"]


def test_the_region_at_a_point_and_the_formula():
    assert run("region-at", XOR, "--at=1,1", "--json").json["affine"]["bias"] == ["2"]
    assert run("region-at", XOR, "--at=9,9", "--box=0:1").status == 2
    assert run("piecewise", "--expr=relu(x)").out == "x if x >= 0, else 0\n"
    formula = run("piecewise", "--expr=relu(x)", "--json").json["formula"]
    assert formula == "Piecewise((0, x <= 0), (x, x >= 0))"
    long = run("piecewise", "--expr=1e5000*relu(x - 1e5000)", "--box=0:", "--json")
    assert "0" * 10_000 in long.json["formula"]


def test_a_false_claim_has_status_1():
    assert run("equivalent", XOR, "--expr=abs(x - y)", "--box=0:1", "--grid=1").status == 0
    false = run("equivalent", XOR, "--expr=abs(x - y)", "--box=0:1", "--json")
    assert (false.status, false.json["holds"], false.json["inputs"]) == (1, False, ["x", "y"])
    assert run("dominates", XOR, "--expr=1").status == 0
    assert run("dominates", "--expr=1", XOR).status == 1
    assert run("dominates", "--expr=x", "--expr=abs(x)", "--timeout=0").status == 3
    assert run("convex", XOR).status == 1
    assert run("convex", XOR, "--concave", "--where=x + y >= 0").status == 0
    assert run("monotone", XOR, "--json").json["holds"] is False
    assert run("monotone", XOR, "--decreasing=x,y", "--box=1:").status == 0


def test_a_file_and_an_expression_count_in_the_order_typed(tmp_path):
    file = tmp_path / "y.json"
    xn.save(xn.Network.from_expression("y", inputs=["y", "x"]), file)
    assert run("dominates", "--expr", "x", file, "--box=2:3,0:1").status == 0
    assert run("dominates", file, "--expr", "x", "--box=2:3,0:1").status == 1


def test_gaps_errors_and_spans():
    assert run("gap", XOR, "--expr=abs(x - y)", "--box=0:1", "--json").json["value"] == "1"
    square = run("quadratic-error", "--expr=x", "--box=0:2", "--quadratic=1/2,0,0", "--json")
    assert (square.json["value"], square.json["point"]) == ("1/2", ["1"])
    found = run("span", "--expr=abs(x)", "--of-expr=x", "--of-expr=relu(x)", "--json")
    assert found.json["coefficients"] == ["-1", "2"]
    assert run("span", "--expr=abs(x)", "--of-expr=x").status == 1


def test_shapes(tmp_path):
    assert run("lipschitz", XOR, "--norm=2", "--json").json["value"] == "2"
    assert run("lipschitz", "--expr=step(x > 0)", "--json").json["value"] == "inf"
    assert [each["value"] for each in run("extrema", XOR, "--json").json["maxima"]] == ["1"]
    assert "x + y <= 0" in run("extrema", XOR, "--list").out
    found = run("stable-units", XOR, "--box=0:1", "--out", tmp_path / "less.json", "--json")
    assert (found.json["always_on"], found.json["always_off"]) == (["h1_1"], [])
    assert xn.load(tmp_path / "less.json").shape == (2, 1, 1)
