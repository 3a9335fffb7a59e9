import pytest

from tests.cli.running import run


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_from_points_to_a_network_and_back():
    run(
        "support-function",
        "--point=0,0",
        "--point=2,0",
        "--point=0,2",
        "--point=1,1",
        "--out=t.json",
    )
    found = run("newton-polytope", "t.json", "--f-vector", "--volume", "--json").json
    assert found["vertices"] == [["0", "0"], ["0", "2"], ["2", "0"]]
    assert (found["f_vector"], found["lattice_volume"]) == ([3, 3], "2")
    assert run("newton-polytope", "--expr=min(x, 0)").status == 2
    assert run("support-function", "--point=0,0", "--point=1").status == 2


def test_jacobian_and_functional_dimension():
    found = run(
        "jacobian", "--expr=h = relu(2*x - 1); y = 3*h; y", "--at=0", "--at=2", "--json"
    ).json
    assert found["matrix"] == [["0", "0", "0", "1"], ["6", "3", "3", "1"]] and found["rank"] == 2
    found = run("functional-dimension", "--expr=relu(x) + relu(x - 1)", "--box=2:3", "--json").json
    assert found == {"functional_dimension": 2}


def test_a_symmetric_span_with_its_certificate():
    asked = ["span", "--expr=max(x, y, z)", "--symmetry=all", "--certificate=proof.json", "--json"]
    for form, holds in [("max(a, b)", False), ("max(a, b, c)", True)]:
        assert run(*asked, f"--of-form={form}").json["holds"] is holds
        assert run("check", "proof.json", "--box=:", "--json").json["holds"] is holds
    assert run("check", "proof.json", "--box=0:1").status == 1
    assert run("span", "--expr=x", "--of-form=a").status == 2
