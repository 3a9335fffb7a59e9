from pathlib import Path

import pytest

import exactnn as xn
from tests.cli.running import run
from tests.formats.onnx.models import model, node, saved
from tests.formats.test_nnet import BARE, TEXT

PAIR = Path(__file__).parents[2] / "cases" / "pair.onnx"


@pytest.mark.parametrize("suffix", [".json", ".onnx", ".nnet", ".npz", ".safetensors"])
def test_each_format_keeps_a_float32_network(tmp_path, suffix):
    target = tmp_path / f"net{suffix}"
    done = run("convert", PAIR, target, "--json")
    assert (done.status, done.err, done.json["shape"]) == (0, "", [2, 2, 2])
    chain = {"activation": "relu", "layers": ["0", "2"]} if suffix == ".safetensors" else {}
    assert xn.load(target, **chain).layers == xn.load(PAIR).layers


@pytest.mark.parametrize("line", ["convert --expr=x/3 {}", "show --expr=x/3 --out={}"])
def test_rounding_is_refused_unless_it_is_asked_for(tmp_path, line):
    arguments = [word.format(tmp_path / "net.onnx") for word in [*line.split(), "--dtype=float64"]]
    refused = run(*arguments)
    assert (refused.status, refused.out, list(tmp_path.iterdir())) == (2, "", [])
    assert "--allow-rounding" in refused.err
    done = run(*arguments, "--allow-rounding")
    assert done.status == 0
    assert "1 of the network's numbers had to be rounded to float64" in done.err


def test_a_softmax_is_dropped_as_the_error_says(tmp_path):
    path = saved(model(["N", "M"], node("Softmax", "x")), tmp_path)
    assert "--input-shape" in run("eval", path, "--at=1,2").err
    arguments = ["eval", path, "--at=1,2", "--input-shape=1,2", "--json"]
    assert "--drop-softmax" in run(*arguments).err
    assert run(*arguments, "--drop-softmax").json["output"] == ["1", "2"]


def test_the_bare_network_of_an_nnet_file(tmp_path):
    (tmp_path / "n.nnet").write_text(TEXT)
    run("convert", tmp_path / "n.nnet", tmp_path / "n.json", "--no-normalize")
    assert xn.load(tmp_path / "n.json") == BARE


def test_a_state_dict_is_told_its_layers(tmp_path):
    path = tmp_path / "n.safetensors"
    xn.save(xn.Network.from_layers([([[2]], [1]), ([[3]], [0])]), path)
    leaky = '--activation={"kind": "leaky_relu", "slope": "1/2"}'
    done = run("eval", path, "--at=-2", "--layers=2,0", leaky, "--json")
    assert done.json == {"output": ["-5"]}
    done = run("eval", path, "--at=-2", "--leave-out=2", "--output-activation=abs", "--json")
    assert done.json == {"output": ["3"], "notes": ["the tensors of 2 were left out"]}


def test_an_option_of_another_format_is_refused():
    done = run("eval", PAIR, "--at=1,2", "--no-normalize")
    assert (done.status, "--no-normalize does not apply" in done.err) == (2, True)
