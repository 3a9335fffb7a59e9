"""What every command does with a network's notes, with its file's options, and with rounding."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import exactnn as xn
from exactnn.cli.command import every_command
from exactnn.cli.group import exactnn
from exactnn.cli.parameters import NETWORK_FILE
from tests.cli.running import run
from tests.hardening.commands import command_lines, write_files

FILES = {"net.json", "other.json", "scores.json", "gate.json"}
LINES = [*map(" ".join, command_lines()), "region-bounds gate.json", "regions net.json --count"]
LINES += ["learn and.csv --start=gate.json", "backpropagate and.csv --start=net.json --passes=1"]
LINES += ["check proof.json --network=net.json"]


def files_of(line):
    return FILES.intersection(line.replace("=", " ").split())


@pytest.fixture(autouse=True)
def noted_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files()
    for name in FILES:
        xn.save(replace(xn.load(name), notes=(f"about {name}",)), name)


@pytest.mark.parametrize("line", [line for line in LINES if files_of(line)])
def test_every_command_shows_each_note(line):
    if line.startswith("check"):
        run("max", "net.json", "--box=0:1", "--certificate=proof.json")
    text, data = run(*line.split()), run(*line.split(), "--json")
    if line.startswith("graph"):  # It only draws, and has no JSON.
        assert "about net.json" in text.out
        return
    for name in files_of(line):
        assert f"about {name}" in text.out
        assert sum(note.endswith(f"about {name}") for note in data.json["notes"]) == 1
    assert "about" not in text.err + data.err


@pytest.mark.parametrize("line", ["show net.json", "max net.json", "build add net.json other.json"])
def test_a_note_is_shown_once(line):
    assert run(*line.split()).out.count("about net.json") == 1


def test_the_notes_of_two_networks_name_their_files():
    notes = run("equivalent", "net.json", "other.json", "--json").json["notes"]
    assert notes == ["net.json: about net.json", "other.json: about other.json"]


def test_a_network_that_is_made_shows_its_notes_and_one_without_any_adds_no_key():
    assert run("backpropagate", "0001", "--passes=1", "--json").json["notes"] == [
        "trained in floats"
    ]
    assert "notes" not in run("max", "--expr=-abs(x)", "--json").json


def test_notes_accompany_what_was_proved_before_a_timeout():
    result = run("regions", "net.json", "--count", "--timeout=0")
    assert (result.status, result.out) == (3, "") and "note: about net.json" in result.err


@pytest.mark.parametrize(
    "line",
    ["build compose a.npz a.npz", "build add a.npz a.npz", "build stack a.npz a.npz",
     "region-bounds a.npz", "span --expr=relu(x) --of=a.npz"],
)  # fmt: skip
def test_the_option_that_an_error_names_can_be_typed(line):
    np.savez("a.npz", W0=[[1]], W1=[[2]])
    assert "--activation=relu" in run(*line.split()).err
    assert run(*line.split(), "--activation=relu").status == 0


def test_a_start_that_needs_options_is_sent_to_convert():
    np.savez("a.npz", W0=[[1, 1]], W1=[[2]])
    assert "exactnn convert" in run("backpropagate", "0001", "--start=a.npz").err


def test_a_property_outside_the_range_of_an_nnet_file_is_asked_about():
    Path("n.nnet").write_text("1,1,1,1\n1,1\n0\n100\n200\n150,0\n100,1\n1\n0\n")
    for name, ends in [("bare.json", (0, "1/2")), ("raw.json", (90, 120))]:
        Path(name).write_text(json.dumps(xn.Property.always("y0 < 0", [ends]).to_json()))
    asked = run("verify", "n.nnet", "bare.json")
    assert asked.status == 2 and "--no-normalize" in asked.err
    assert run("verify", "n.nnet", "bare.json", "--no-normalize").status == 1
    assert run("verify", "n.nnet", "bare.json", "--normalize").status == 0
    assert run("verify", "n.nnet", "raw.json").status == 0
    with pytest.raises(xn.InputError, match="normalize=False"):
        xn.verify(xn.load("n.nnet"), xn.load_property("bare.json"))


def test_every_command_that_saves_in_any_format_can_be_asked_to_round():
    saving = [c for _, c in every_command(exactnn) if any(p.type is NETWORK_FILE for p in c.params)]
    assert len(saving) > 15
    assert all({"--allow-rounding", "--dtype"} <= {p.opts[0] for p in c.params} for c in saving)


@pytest.mark.filterwarnings("ignore::exactnn.RoundingWarning")
@pytest.mark.parametrize(
    "line",
    [
        "build flatten net.json --out",
        "convex-parts net.json --plus",
        "stable-units net.json --out",
        "learn 0001 --rate=1/3 --out",
        "backpropagate 0001 --passes=1 --out",
        "demo decoder --out",
    ],
)
def test_no_command_rounds_unasked(line):
    arguments = [*line.split(), "made.onnx"]
    refused = run(*arguments)
    assert refused.status == 2 and "--allow-rounding" in refused.err
    assert not Path("made.onnx").exists()
    assert run(*arguments, "--allow-rounding").status == 0
    assert "rounded to float32" in str(xn.load("made.onnx"))
