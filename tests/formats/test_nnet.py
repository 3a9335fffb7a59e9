"""The .nnet format: by hand, against ONNX twins, and damaged."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings

import exactnn as xn
from exactnn.formats.nnet import parse_nnet
from tests.formats.damage import damaged
from tests.formats.onnx import models as onnx_models

SIZES = "// Two inputs, two hidden units\n2,2,1,2,\n2,2,1,\n0,\n"
HEADER = "-1,0,\n3,10,\n1,4,0.5,\n2,3,100,\n"
WEIGHTS = "0.1,1,\n-1,2e0,\n0,\n0.5,\n1,-3,\n0.25,\n"
TEXT = SIZES + HEADER + WEIGHTS
BARE = xn.Network.from_layers([([["0.1", 1], [-1, 2]], [0, "0.5"]), ([[1, -3]], ["0.25"])])


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "n.nnet").write_bytes(text.encode())
        return xn.load(tmp_path / "n.nnet", **options)

    return load


@pytest.mark.parametrize(("x", "y"), [(0, 5), (-7, 8), (9, 99), (2, -1)])
def test_inputs_are_clipped_and_scaled_and_outputs_scaled_back(load, x, y):
    inner = [Fraction(min(max(x, -1), 3) - 1, 2), Fraction(min(max(y, 0), 10) - 4, 3)]
    assert load(TEXT)([x, y]) == (100 * BARE(inner)[0] + Fraction(1, 2),)


def test_the_first_line_may_be_the_depth_alone(load):
    net = load("2\n1, 1, 1\n" + "0\n" * 5 + "2\n1\n3\n-1\n")
    assert net.layers == xn.Network.from_expression("3*relu(2*x + 1) - 1").layers


def test_the_header_can_be_left_out(load):
    assert load(TEXT, normalize=False) == BARE
    assert "clipped" in str(load(TEXT))


@pytest.mark.parametrize(
    "header", ["0\n0\n0\n0\n", "0,0\n0,0\n0,0,0\n0,0,0\n", "-inf,-inf\ninf,inf\n0,0,0\n1,1,1\n"]
)
def test_a_header_of_zeros_or_of_no_bounds_means_none(load, header):
    assert load(SIZES + header + WEIGHTS) == BARE


def test_a_range_may_be_open_at_one_end(load):
    net = load(SIZES + "-inf,1\n2,inf\n0\n0\n" + WEIGHTS)
    assert (net([5, -5]), net([-5, 5])) == (BARE([2, 1]), BARE([-5, 5]))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace(",\n", "\n\n").replace(",", " , "),
        TEXT.replace(",", "\t") + "// the end",
        TEXT.replace("\n2,2,1,\n", "\n2, 2, 1,1\n"),
        TEXT.replace("2,2,1,2,", "2"),
        SIZES + "-1,0,7\n3,10,7\n1,4,0.5,0.5,0.5\n2,3,100,100\n" + WEIGHTS,
    ],
)
def test_files_as_people_write_them(load, text):
    assert load(text) == load(TEXT)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.25,\n", "", "ends before the biases of layer 2"),
        ("0.25,\n", "0.25\n7\n", "line 15: there is more"),
        ("0.1,1,", "0.1,", "line 9: the weights of layer 1 must be 2 to a line, not 1"),
        ("0.1,1,", "nan,1", "line 9: 'nan' is not a number"),
        ("3,10,", "3,-10,", "a minimum is above its maximum"),
        ("2,3,100", "2,3,100,1", "line 8: the header needs 3 numbers here, not 4"),
        ("2,2,1,2,", "1", "line 13: there is more"),
        ("2,3,100", "2,0,100", "line 8: each mean needs a range"),
        ("\n2,2,1,\n", "\n2,2,\n", "are not those of 2 layers"),
        ("\n2,2,1,\n", "\n2,999999999,1\n", "line 11: the weights of layer 1"),
    ],
)
def test_faults_are_named(load, old, new, message):
    with pytest.raises(xn.InputError, match=message):
        load(TEXT.replace(old, new))


@settings(max_examples=150)
@given(damaged(TEXT, ["0", "-inf", "1e99999", "1e-99999", "1e999999", "999999999", "1/3"]))
def test_damage_gives_a_network_or_a_clear_error(text):
    try:
        net = parse_nnet(text)
    except xn.ExactNNError:
        return
    assert len(net([0] * net.input_count)) == net.output_count


def test_floats_and_decimals_are_written_in_full_and_other_numbers_on_request(tmp_path):
    path = tmp_path / "n.nnet"
    for net in (BARE, xn.Network.random([3, 4, 2])):
        xn.save(net, path)
        assert xn.load(path) == net
    with pytest.warns(xn.RoundingWarning, match="1 of the network's numbers"):
        xn.save(xn.Network.from_expression("x/3"), path, allow_rounding=True)
    with pytest.raises(xn.Unsupported, match="only ReLU layers"):
        xn.save(xn.Network.from_expression("abs(x)"), path)


VERTCAS, PENDULUM = "archcomp/VertCAS_noResp_pra01_v9_20HU_200", "archcomp/controller_{}"
SAME_NAME = [VERTCAS, *map(PENDULUM.format, ["single_pendulum", "double_pendulum_less_robust"])]


@pytest.mark.parametrize(
    ("nnet", "twin", "normalize"),
    [
        ("nnet/ACASXU_experimental_v2a_1_1", "acasxu/ACASXU_run2a_1_1_batch_2000", False),
        *((name, name, False) for name in SAME_NAME),
        *((name, name, True) for name in SAME_NAME[1:]),
        ("nnet/fc_2-2-3", "marabou_onnx/fc_2-2-3", True),
        ("nnet/TestNetwork", "nnet/TestNetwork2", True),
    ],
)
def test_public_files_agree_with_their_twins(data, nnet, twin, normalize):
    net = xn.load(data / f"{nnet}.nnet", normalize=normalize)
    runtime = onnx_models.session(data / f"{twin}.onnx")
    ranges = ([0, -3, -3, 100, 0], [60000, 3, 3, 1200, 1200]) if "Test" in nnet else (-0.5, 0.5)
    for point in np.random.default_rng(0).uniform(*ranges, (5, net.input_count)).astype("f"):
        expected = onnx_models.run(runtime, point)
        margin = 1e-4 * max(1, abs(expected).max())  # The pendulums' text has five decimals.
        np.testing.assert_allclose(np.array(net(point), float), expected, atol=margin)


def test_the_other_public_files_load(data):
    patterns = {"mnist*": 784, "relu*": 6, "twin*": 5}
    for pattern, count in patterns.items():
        assert xn.load(next(data.glob(f"nnet/{pattern}.nnet"))).input_count == count
