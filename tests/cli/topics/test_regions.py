"""exactnn regions"""

import json
import weakref
from fractions import Fraction

import pytest
import shapely

import exactnn as xn
from benchmarks import workloads
from tests.cli.running import run

XOR = "--expr=relu(x + y) - 2*relu(x + y - 1)"


@pytest.fixture
def net(tmp_path):
    xn.save(xn.Network.from_layers(workloads.integers((2, 8, 8, 1), 0)), tmp_path / "net.json")
    return tmp_path / "net.json"


def test_the_published_counts(net):
    assert run("regions", net, "--box=-4:4", "--count", "--json").json == {"count": 74}
    assert run("regions", net, "--count", "--workers=2").out == "92 activation regions\n"


def test_json_lists_regions_that_fill_the_box(net):
    found = run("regions", net, "--box=-4:4", "--json").json
    assert found == xn.regions(xn.load(net), [(-4, 4)] * 2).to_json() | {"status": "finished"}
    assert sum(Fraction(region["volume"]) for region in found["regions"]) == 64


def test_an_empty_domain_has_no_region():
    empty = [XOR, "--box=0:1", "--where=x > 2"]
    assert run("regions", *empty, "--json").json == {
        "count": 0,
        "regions": [],
        "status": "finished",
    }


def test_regions_print_briefly_or_in_full():
    assert "-x - y + 2" in run("regions", XOR).out
    assert run("regions", XOR, "--list").out.count("vertices") == 3


def test_json_lines_hold_the_same_regions(net, tmp_path):
    out = tmp_path / "regions.jsonl"
    assert run("regions", net, f"--out={out}", "--json").json == {"count": 92}
    lines = [json.loads(line) for line in out.read_text().splitlines()]
    assert lines == run("regions", net, "--json").json["regions"]


def test_only_some_fields(tmp_path):
    out, wanted = tmp_path / "regions.jsonl", [{"pattern": [0]}, {"pattern": [1]}]
    assert run("regions", "--expr=relu(x)", "--fields=pattern", "--json").json["regions"] == wanted
    run("regions", "--expr=relu(x)", "--fields=pattern", f"--out={out}")
    assert list(map(json.loads, out.read_text().splitlines())) == wanted
    unknown = run("regions", XOR, "--fields=pattern, colour", "--json")
    assert (unknown.status, unknown.out) == (2, "") and "colour" in unknown.err


def test_json_cut_short_by_the_clock_is_still_json(monkeypatch):
    found = xn.regions(xn.puzzles.star())
    monkeypatch.setattr(xn, "regions", lambda *arguments, **options: found)
    result = run("regions", XOR, "--json", "--timeout=0")
    assert (result.status, result.json) == (3, {"count": 32, "regions": [], "status": "timeout"})


def test_linear_regions_cut_short_by_the_clock_keep_their_counts(monkeypatch):
    whole = run("linear-regions", XOR, "--json").json
    assert whole["status"] == "finished" and len(whole["regions"]) == whole["count"] == 3
    found = xn.linear_regions(xn.Network.from_expression(XOR.removeprefix("--expr=")))
    monkeypatch.setattr(xn, "linear_regions", lambda *arguments, **options: found)
    late = run("linear-regions", XOR, "--json", "--timeout=0")
    assert (late.status, late.json) == (3, whole | {"regions": [], "status": "timeout"})


def test_geojson_tiles_the_box(net, tmp_path):
    out = tmp_path / "regions.geojson"
    assert run("regions", net, "--box=-4:4", f"--out={out}").status == 0
    polygons = shapely.get_parts(shapely.from_geojson(out.read_text()))
    assert len(polygons) == 74 and shapely.coverage_is_valid(polygons)
    assert shapely.area(polygons).sum() == pytest.approx(64)
    assert shapely.is_ccw(shapely.get_exterior_ring(polygons)).all()


def test_streaming_keeps_no_region(tmp_path):
    alive = weakref.WeakSet()

    def watched():
        for region in xn.iter_regions(xn.puzzles.star()):
            alive.add(region)
            assert len(alive) <= 2
            yield region

    assert xn.save_regions(watched(), tmp_path / "star.jsonl") == 32


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([XOR], 2, "unbounded"),
        (["--expr=x + y + z", "--box=0:1"], 2, "plane"),
        ([XOR, "--box=0:1", "--timeout=0"], 3, "out of time"),
    ],
)
def test_a_failed_stream_leaves_the_old_file(tmp_path, arguments, status, message):
    out = tmp_path / "regions.geojson"
    out.write_text("good")
    result = run("regions", *arguments, f"--out={out}")
    assert result.status == status and message in result.err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["good"]


def test_a_stopped_count_goes_on_from_its_checkpoint(net, tmp_path):
    count = ["regions", net, "--count", f"--checkpoint={tmp_path / 'place.json'}", "--json"]
    assert run(*count, "--timeout=0").status == 3 and (tmp_path / "place.json").exists()
    assert run(*count).json == {"count": 92}


@pytest.mark.parametrize(
    "arguments", [["--count", "--list"], ["--checkpoint=c.json"], ["--workers=0"], ["--scheduler="]]
)
def test_options_that_do_not_fit(arguments):
    assert run("regions", XOR, *arguments).status == 2


@pytest.mark.parametrize("arguments", [[XOR], ["--expr=abs(x) + y - z", "--box=-1:1,0,-1:1"]])
def test_a_picture_beside_the_answer(tmp_path, arguments):
    result = run("regions", *arguments, f"--plot={tmp_path / 'a.svg'}", "--color=layer")
    assert result.status == 0 and "layer 1" in (tmp_path / "a.svg").read_text("utf-8")


def test_a_picture_of_three_free_inputs_is_refused(tmp_path):
    result = run("regions", "--expr=x + y + z", f"--plot={tmp_path / 'a.png'}")
    assert (result.status, result.out) == (2, "") and "fix the others" in result.err


def test_on_a_cluster(net):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 1, "processes": True}
    with distributed.LocalCluster(**local) as cluster:
        scheduler = f"--scheduler={cluster.scheduler_address}"
        assert run("regions", net, "--count", "--json", scheduler).json == {"count": 92}
        assert run("max", net, "--box=-4:4", "--json", scheduler).json["value"] == "59"


def test_a_trained_network(data):
    (net,) = (data / "bunny").glob("*2d_2x50*")
    options = "--activation=relu", "--box=-1/2:1/2", "--json"
    found = run("regions", net, *options).json
    assert found["count"] == 246 and sum(Fraction(r["volume"]) for r in found["regions"]) == 1
    for command, value in (("max", 9.0737084292), ("min", -54.5036759233)):
        exact = Fraction(run(command, net, *options).json["value"])
        assert float(round(exact, 10)) == value
