"""Ranges, gaps, distances and stable units: each answer is proved, and is about its subjects."""

import json
import pickle
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import exactnn as xn
from tests.cli.running import run
from tests.network.reference import networks
from tests.piecewise.brute_force import domains

read = xn.Network.from_expression


def proved(result, **subjects):
    """Through text, as a file would carry it."""
    return xn.check(json.loads(json.dumps(result.certificate)), **subjects).statement


@given(networks(inputs=2), domains(2))
def test_ranges_with_every_kind_of_unit(net, domain):
    assume(not domain.is_empty)
    found = xn.output_ranges(net, domain)
    said = proved(found, network=net, domain=domain)
    for k, each in enumerate(found):
        assert f"{str(each).partition(' ranges over ')[2]} for output {k}" in said


@given(networks(inputs=2, outputs=2), networks(inputs=2, outputs=2), domains(2))
def test_gaps_with_every_kind_of_unit(f, g, domain):
    assume(not domain.is_empty)
    found = xn.largest_gap(f, g, domain)
    said = proved(found, network=[f, g], domain=domain)
    assert said.startswith("The maximum" if found.status == "attained" else "No maximum")


@pytest.mark.parametrize("norm", [1, "inf"])
@given(networks(inputs=2), domains(2), st.booleans(), st.sampled_from([None, 0, 1]))
def test_distances_with_every_kind_of_unit(norm, net, domain, lowest, rival):
    label = None if rival is None else 1 - rival
    options = {"norm": norm, "lowest": lowest, "label": label, "rival": rival}
    found = xn.class_distance(net, ["1/2", -1], domain, **options)
    words = {"attained": "is attained", "approached": "not attained", "unreachable": "no point"}
    assert words[found.status] in proved(found, network=net, domain=domain)


@given(networks(inputs=2), domains(2))
def test_stable_units_of_every_kind(net, domain):
    assume(not domain.is_empty)
    assert "always on" in proved(xn.stable_units(net, domain), network=net, domain=domain)


def test_points_that_gradients_find_are_put_exactly_into_the_box():
    total = " + ".join(f"x{k}" for k in range(1, 13))
    net, box = read(f"relu({total} - 1.19) + relu({total} - 1.2)"), [("-1/3", "1/10")] * 12
    found = xn.stable_units(net, box)
    assert found.states == ("both", "off")
    assert ["1/10"] * 12 in found.certificate["points"]
    assert "Always off are: 1." in proved(found, domain=box)


TENT, STAIR = read("relu(x) - 2*relu(x - 1)"), read("x - step(x >= 1), -relu(x)")
SCORES, BOX = read("1, relu(x) + relu(y), x - 9"), [(-4, 4)]
UNITS = read("a = relu(x - 1); b = clip(x, -9, 9); c = step(x >= 5); a + b + c")
STATEMENTS = {
    "On {0 <= x <= 1}, the smallest interval that holds all values of the network (1 input, 4 "
    "units) is [0, 1) for output 0, [-1, 0] for output 1.": lambda: xn.output_ranges(
        STAIR, [(0, 1)]
    ),
    "is (-inf, 1] for output 0.": lambda: xn.output_ranges(TENT),
    "On {(0), (1), (2)}, the smallest": lambda: xn.output_ranges(TENT, xn.Points([[0], [1], [2]])),
    "The maximum of the absolute difference between the first network (1 input, 3 units) and the "
    "second (1 input, 1 unit) on {-4 <= x <= 4} is 6, at (4).": (
        lambda: xn.largest_gap(TENT, read("relu(x)"), BOX)
    ),
    "is 0, at": lambda: xn.largest_gap(read("max(x, y)"), read("(x + y + abs(x - y))/2")),
    "Points are written as (x, y).": lambda: xn.largest_gap(read("x"), read("y"), BOX * 2),
    "In the max-norm, the distance from (0, 0) to the points in all of R^2 at which the network (2 "
    "inputs, 5 units) has another output >= output 0 is 1/2. It is attained at (1/2, 1/2).": (
        lambda: xn.class_distance(SCORES, [0, 0])
    ),
    "has output 2 >= output 0 is 10.": lambda: xn.class_distance(SCORES, [0, 0], rival=2, norm=1),
    "has another output <= output 2 is 10.": lambda: xn.class_distance(SCORES, [0, 0], lowest=True),
    "has the output 1 is 1. It is not attained": lambda: xn.class_distance(
        read("step(x > 1)"), [0]
    ),
    "has the output 0 is 2. It is attained": lambda: xn.class_distance(read("step(x > 1)"), [3]),
    "has an output >= 0 is 0.": lambda: xn.class_distance(TENT, [0]),
    "There is no point in all of R^1 at which the network (1 input, 2 units) has an output <= 0.": (
        lambda: xn.class_distance(read("abs(x) + 1"), [0])
    ),
    "that are always on are: 1[1]. Always off are: 1[2], 2.": lambda: xn.stable_units(UNITS, BOX),
}


@pytest.mark.parametrize("statement", STATEMENTS, ids=range(len(STATEMENTS)))
def test_the_statement_says_what_was_asked(statement):
    result = pickle.loads(pickle.dumps(STATEMENTS[statement]()))
    assert statement in proved(result) and statement in xn.proof(result.certificate)


QUESTIONS = {
    "range": lambda net, **given: xn.output_ranges(net, BOX, **given),
    "gap --expr=x": lambda net, **given: xn.largest_gap(net, read("x"), BOX, **given),
    "distance --at=1": lambda net, **given: xn.class_distance(net, [1], BOX, **given),
    "stable-units": lambda net, **given: xn.stable_units(net, BOX, **given),
}


@pytest.mark.parametrize("command", QUESTIONS)
def test_a_command_writes_a_proof_that_is_about_its_subjects(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, net in {"f": TENT, "other": -TENT, "x": read("x")}.items():
        xn.save(net, f"{name}.json")
    name, *options = command.split()
    assert run(name, "f.json", *options, "--box=-4:4", "--certificate=proof.json").status == 0
    second = ["--network=x.json"] * (name == "gap")
    checked = run("check", "proof.json", "--network=f.json", *second, "--box=-4:4")
    assert checked.status == 0 and checked.out.count("The proof is about") == 2
    assert checked.out.startswith(proved(QUESTIONS[command](TENT)))
    for wrong in (["--network=other.json", *second], ["--box=-4:5"], ["--box=-4:4", "--grid=1"]):
        assert run("check", "proof.json", *wrong).status == 1


def test_a_gap_is_about_its_networks_in_either_order():
    f, g = read("relu(x - y)"), read("y + z")
    box = [(0, 1), (0, 2), (0, 3)]
    found = xn.largest_gap(f, g, box)
    assert "is 5, at" in proved(found, network=[g, f], domain=box)
    assert "second network is this one" in proved(found, network=g)
    with pytest.raises(xn.InvalidCertificate, match="other networks"):
        proved(found, network=[f, f])


@pytest.mark.parametrize("command", list(QUESTIONS)[:3])
def test_there_is_no_proof_if_time_ran_out(command):
    found = QUESTIONS[command](xn.Network.random([1, 9, 9, 1]), timeout=0)
    assert found.status == "timeout" and found.certificate is None


def test_there_is_none_in_the_two_norm(tmp_path):
    found = xn.class_distance(SCORES, [0, 0], norm=2)
    assert found.certificate is None
    with pytest.raises(xn.Unsupported, match="only in the 1-norm and the max-norm"):
        xn.certify(found)
    ran = run("distance", "--expr=x", "--at=1", "--norm=2", f"--certificate={tmp_path}/proof.json")
    assert ran.status == 2 and "--norm=1" in ran.err and not list(tmp_path.iterdir())


def test_a_saved_distance_in_the_max_norm_has_its_rows_where_they_were():
    saved = Path(__file__).parents[1] / "saved" / "version2" / "distance_in_max_norm.json"
    assert "is 1/3. It is attained at (1/3, 1/3)." in xn.check(saved).statement
