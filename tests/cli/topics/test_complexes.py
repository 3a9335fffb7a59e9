import exactnn as xn
from tests.cli.running import run


def test_the_complex_in_full():
    data = run("cell-complex", "--expr=max(x, y, 0)", "--list", "--json").json
    assert (data["f_vector"], data["wall_count"]) == ([1, 3, 3], 3)
    (vertex,) = data["faces"][0]
    assert vertex == {"dimension": 0, "signs": [0, 0, 0], "point": ["0", "0"], "facets": []}
    for wall in data["walls"]:
        assert all(wall["face"] in data["faces"][2][side]["facets"] for side in wall["sides"])
    text = run("cell-complex", "--expr=relu(x) - relu(-x)", "--of=function", "--zero-set", "--list")
    assert "x = 0 between regions 0 and 1: the gradient jumps by (0)" in text.out


def test_bars_and_their_picture(tmp_path):
    ring, picture = "--expr=abs(abs(x) + abs(y) - 2)", tmp_path / "bars.svg"
    data = run("persistence", ring, "--box=-4:4", "--json", f"--plot={picture}").json
    assert data == {"bars": [[["0", "inf"]], [["0", "2"]]]} and "dimension 1" in picture.read_text()


def test_shallow_saves_its_network_or_says_that_there_is_none(tmp_path):
    out, proof = tmp_path / "net.json", tmp_path / "proof.json"
    files = f"--out={out}", f"--certificate={proof}"
    refuted = run("shallow", "--expr=max(x, y, 0)", *files)
    assert refuted.status == 1 and "not written" in refuted.err and not out.exists()
    assert "of any width" in run("check", proof).out
    found = run("shallow", "--expr=abs(x) + abs(y)", *files, "--json")
    assert (found.status, found.json["width"]) == (0, 4) and xn.load(out)([-2, 3]) == (5,)
    assert run("check", proof, f"--network={out}", "--json").json["holds"]


def test_minimal_parts_and_bounds_for_maxima():
    data = run("convex-parts", "--expr=relu(1 - abs(x))", "--minimal", "--lifted", "--json").json
    assert data["total_jump"] == "4" and len(data["plus_vertices"]) == 3
    assert "19 " in run("region-bounds", "--inputs=2", "--widths=3", "--rank=3").out
