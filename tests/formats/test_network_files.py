import dataclasses
import io
import json
import random
import zipfile
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given

import exactnn as xn
from tests.network.reference import EVERY_KIND, WIDE, networks

XOR = """{"layers": [{"weights": [[1, 1], [1, 1]], "bias": [0, -1], "activation": "relu"},
                     {"weights": [[1, -2]], "bias": [0]}]}"""


def loaded(tmp_path, text):
    (tmp_path / "net.json").write_text(text, encoding="utf-8")
    return xn.load(tmp_path / "net.json")


@given(networks(kinds=[*EVERY_KIND, "sigmoid", "tanh"], numbers=WIDE))
def test_json_keeps_everything(tmp_path, net):
    net = dataclasses.replace(net, notes=('a "note" on \u03b1',))
    xn.save(net, tmp_path / "net.json")
    assert xn.load(tmp_path / "net.json") == net
    assert json.loads((tmp_path / "net.json").read_text()) == net.to_json()


def test_a_network_typed_by_hand(tmp_path):
    assert loaded(tmp_path, "\ufeff" + XOR).evaluate([(0, 1), (1, 1)]) == [(1,), (0,)]
    net = loaded(tmp_path, '{"layers": [{"weights": [[0.12345678901234567891, "2/3"]]}]}')
    assert net([1, 0]) == (Fraction("0.12345678901234567891"),)


def test_sources_rows_and_outputs_may_go_by_name(tmp_path):
    text = """{"inputs": ["x", "y"], "outputs": ["z", "a"], "layers": [
        {"sources": ["y", "x"], "weights": [[1, 1]], "bias": [-1], "names": ["a"]},
        {"weights": [{"x": 1, "1": 1, "a": -2}], "names": ["z"]}]}"""
    assert loaded(tmp_path, text).evaluate([(0, 1), (1, 1)]) == [(1, 0), (0, 1)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"bias": [0]', '"biases": [0]', r"layers\[1\]: unknown key 'biases'"),
        ('{"layers"', '{"name": "xor", "layers"', "unknown key 'name'"),
        ('{"layers"', '{"format": "exactnn.certificate", "kind": 1, "layers"', "format"),
        ('{"layers"', '{"version": 2, "layers"', "version"),
        ('{"layers"', '{"outputs": [5], "layers"', "0 to 4"),
        ('{"layers"', '{"inputs": ["x"], "layers"', "2 columns"),
        ('"bias": [0]', '"sources": [2, 4]', r"layers\[1\].*0 to 3"),
        ('"bias": [0]', '"sources": [2, 2]', "twice"),
        ("[[1, -2]]", "[[1, -2, 3]]", r"layers\[1\].*3 columns"),
        ("[[1, -2]]", "[1, -2]", "matrix"),
        ("[[1, -2]]", '[{"b": 1}]', "'b' is neither"),
        ("-2", "NaN", "not a number"),
        ("-2", "null", r"layers\[1\].weights\[0\]\[1\]"),
        ("-2", "1e999999999", "limit"),
        ("]}]}", "]},]}", "line 2"),
    ],
)
def test_bad_json_is_explained(tmp_path, old, new, message):
    with pytest.raises(xn.ExactNNError, match=f"net.json: .*{message}"):
        loaded(tmp_path, XOR.replace(old, new))


def places(data):
    if isinstance(data, dict | list):
        for key in list(data) if isinstance(data, dict) else range(len(data)):
            yield data, key
            yield from places(data[key])


def test_any_value_in_any_place_is_read_or_explained():
    data = xn.Network.from_expression("a = max(x, y); b = clip(x, 0, 1); relu(a) + b + y").to_json()
    data["layers"][1] = {"weights": [{"a": 1}]}
    data["notes"] = ["a note"]
    for holder, key in places(data):
        original = holder[key]
        for holder[key] in (None, True, -1, 10**30, 0.5, "", "q", [], [[]], [{}], {}, [[[1]]]):
            try:
                net = xn.Network.from_json(data)
            except xn.ExactNNError:
                continue
            assert xn.Network.from_json(json.loads(json.dumps(net.to_json()))) == net
        holder[key] = original


def test_npz_files_mean_their_bits(tmp_path):
    np.savez_compressed(tmp_path / "net.npz", W0=[[0.1, 1], [0, 1]], b0=[0, -1], W1=[[1, 1]])
    assert xn.load(tmp_path / "net.npz", activation="relu")([1, 0]) == (Fraction(0.1),)
    np.savez(tmp_path / "net.npz", W1=[[1, -1]], W2=[[1], [1]], b2=[[5]])
    assert xn.load(tmp_path / "net.npz", activation="relu", transposed=True)([-3]) == (8,)


def test_an_npz_file_says_its_activation_or_is_told_it(tmp_path):
    path, arrays = tmp_path / "net.npz", {"W0": [[1]], "W1": [[2]]}
    np.savez(path, **arrays)
    with pytest.raises(xn.InputError, match=r'activation="relu" .--activation=relu'):
        xn.load(path)
    assert xn.load(path, activation="abs")([-3]) == (6,)
    np.savez(path, **arrays, activation="abs")
    assert xn.load(path)([-3]) == xn.load(path, activation="abs")([-3]) == (6,)
    with pytest.raises(xn.InputError, match="says abs, not 'relu'"):
        xn.load(path, activation="relu")


def test_npz_layers_are_in_the_order_of_their_numbers(tmp_path):
    for net in (xn.Network.random((2,) * 13), xn.Network.random((2, 3, 1), integers=2**60)):
        xn.save(net, tmp_path / "NET.NPZ")
        assert xn.load(tmp_path / "NET.NPZ") == net


@pytest.mark.parametrize("text", ["relu(x)/3 + relu(-x)", "x + relu(x)", "2*abs(x)", "1e400*x"])
def test_npz_refuses_to_change_a_network(tmp_path, text):
    with pytest.raises(xn.Unsupported, match=r"save as \.json"):
        xn.save(xn.Network.from_expression(text), tmp_path / "net.npz")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"W0": np.array([[{}]], dtype=object)}, "object"),
        ({"W0": [[1j]]}, "complex"),
        ({"W0": [[1]], "activation": 3}, "not text"),
        ({"W0": [[1]], "activation": ["relu", "abs"]}, "no activation"),
        ({"W0": [[np.inf]]}, "finite"),
        ({"weights": [[1]]}, "unknown key"),
        ({"W0": [[1]], "W2": [[1]]}, "W1 is missing"),
        ({"W0": [[1]], "b1": [1]}, "W1 is missing"),
        ({}, "W0 is missing"),
    ],
)
def test_bad_npz_contents_are_explained(tmp_path, arrays, message):
    np.savez(tmp_path / "net.npz", **arrays)
    with pytest.raises(xn.InputError, match=f"net.npz: .*{message}"):
        xn.load(tmp_path / "net.npz")


@pytest.mark.parametrize("shape", [(10**6, 10**6), (10**12, 0)])
def test_an_npz_that_claims_a_huge_size_is_refused(tmp_path, shape):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f4", "fortran_order": False, "shape": shape}
    )
    with zipfile.ZipFile(tmp_path / "net.npz", "w") as archive:
        archive.writestr("W0.npy", header.getvalue())
    with pytest.raises(xn.LimitError, match="W0 has the shape"):
        xn.load(tmp_path / "net.npz")


def test_a_damaged_npz_is_explained(tmp_path):
    path, rng = tmp_path / "net.npz", random.Random(0)
    np.savez_compressed(path, W0=[[1.0, 2.0]])
    whole = path.read_bytes()
    for position in range(len(whole)):
        path.write_bytes(whole[:position] + rng.randbytes(1) + whole[position + 1 :])
        try:
            assert xn.load(path)([1, 1]) == (3,)
        except xn.ExactNNError as error:
            assert "net.npz" in str(error)


def test_bad_paths_and_options_are_explained(tmp_path):
    net = xn.Network.from_expression("x")
    for use, message in [
        (lambda: xn.load(tmp_path / "absent.json"), "cannot read"),
        (lambda: xn.load("net.txt"), r"\.json"),
        (lambda: xn.load(3), "path"),
        (lambda: xn.load("net.json", transposed=True), "does not apply"),
        (lambda: xn.save("net.json", net), "network and then a path"),
        (lambda: xn.save(net, tmp_path / "absent" / "net.json"), "cannot write"),
    ]:
        with pytest.raises(xn.InputError, match=message):
            use()


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("m.keras", "m.export('model.onnx', format='onnx')"),
        ("m.h5", "keras.saving.load_model('m.h5')"),
        ("m.mat", "load('m.mat'); exportONNXNetwork(net, 'model.onnx')"),
    ],
)
def test_files_of_keras_and_matlab_are_refused_with_the_line_that_converts_them(name, line):
    with pytest.raises(xn.Unsupported) as refusal:
        xn.load(name)
    assert line in str(refusal.value)
