"""No format holds another function than the network's, unless rounding was asked for."""

from fractions import Fraction

import pytest

import exactnn as xn
from exactnn.formats import FORMATS

read = xn.Network.from_expression


@pytest.mark.parametrize("suffix", sorted(FORMATS.keys() - {".json"}))
@pytest.mark.parametrize("text", ["x/3", "x + 1/3"])
def test_rounding_is_refused_unless_it_is_asked_for(tmp_path, suffix, text):
    path, net = tmp_path / f"net{suffix}", read(text)
    path.write_text("kept")
    with pytest.raises(xn.Unsupported, match=r"save as \.json.*allow_rounding=True"):
        xn.save(net, path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("kept", [path])
    with pytest.warns(xn.RoundingWarning, match="1 of the network's numbers"):
        xn.save(net, path, allow_rounding=True)
    assert 0 < abs(xn.load(path)([1])[0] - net([1])[0]) < Fraction(1, 2**25)


@pytest.mark.parametrize("text", ["leaky_relu(x, 1/10)", "clip(x, 0, 1/10)", "x/10e60"])
def test_slopes_ends_and_underflow_count_as_rounding(tmp_path, text):
    with pytest.raises(xn.Unsupported, match="would be rounded to float32"):
        xn.save(read(text), tmp_path / "net.onnx")


def test_float64_is_offered_where_it_would_do(tmp_path):
    net, path = read(f"{2**24 + 1}*x"), tmp_path / "net.onnx"
    with pytest.raises(xn.Unsupported, match='dtype="float64"'):
        xn.save(net, path)
    xn.save(net, path, dtype="float64")
    assert xn.load(path)([1]) == (2**24 + 1,)


def test_only_a_truth_value_allows_rounding(tmp_path):
    with pytest.raises(xn.InputError, match="must be True or False"):
        xn.save(read("x/3"), tmp_path / "net.onnx", allow_rounding="no")
