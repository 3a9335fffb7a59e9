"""ONNX files as wholes: exactness, refusals, limits, the public models, and export."""

import random
import subprocess
import sys
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import onnx
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import TensorProto, helper

import exactnn as xn
from exactnn.exact.sparse import SparseRationals
from exactnn.formats.graph.numbers import inverse_root
from exactnn.formats.onnx.messages import messages
from tests.formats.onnx import models as onnx_models
from tests.formats.onnx.models import assert_agrees, f32, floats, ints, model, node, saved
from tests.formats.onnx.test_operators import CASES
from tests.network import reference

FILES = Path(__file__).parents[2] / "cases"

exact = np.frompyfunc(lambda number: Fraction(float(number)), 1, 1)


@pytest.fixture
def load(tmp_path):
    return lambda proto, **options: xn.load(saved(proto, tmp_path), **options)


def test_a_plain_chain_keeps_its_floats(load):
    first, bias, second = floats(3, 4), floats(4), floats(2, 4)
    nodes = [node("MatMul", "x", first, out="m"), node("Add", "m", bias, out="s")]
    nodes += [node("Relu", "s", out="r"), node("Gemm", "r", second, transB=1)]
    net = load(model(["N", 3], *nodes))
    assert net == xn.Network.from_layers([(first.T, bias), (second, None)])
    assert all(layer.weights.values.dtype == np.float64 for layer in net.layers)


@pytest.mark.parametrize(("ends", "middle", "depth"), [(3, 4, 1), (2100, 1, 2)])
def test_affine_operators_are_exact_whether_folded_or_not(load, ends, middle, depth):
    """Folding the narrow middle of the second would make a matrix of 2,100 x 2,100."""
    center, spread = floats(ends), np.resize(floats(3, seed=1), ends)
    first, second = floats(ends, middle) * 1e20, floats(middle, ends)
    nodes = [node("Sub", "x", center, out="c"), node("Div", "c", spread, out="d")]
    nodes += [node("Gemm", "d", first, f32(1e-20), out="g", alpha=0.1), node("MatMul", "g", second)]
    net, point = load(model([1, ends], *nodes)), np.resize([Fraction(1, 3), 2, -5], ends)
    inner = (point - exact(center)) / exact(spread) @ exact(first) * exact(f32(0.1))
    assert net(point) == tuple((inner + exact(f32(1e-20))) @ exact(second))
    assert len(net.layers) == depth


def test_convolutions_stay_sparse(load):
    net = load(model([1, 1, 28, 28], node("Conv", "x", floats(8, 1, 3, 3))))
    assert isinstance(net.layers[0].weights, SparseRationals)
    assert len(net.layers[0].weights.entries) == 8 * 26 * 26 * 9


def test_batch_norm_says_when_its_root_was_rounded(load):
    def normalised(variance):
        numbers = [f32([number]) for number in (3, 1, 2, variance)]
        return load(model([1, 1], node("BatchNormalization", "x", *numbers, epsilon=1.0)))

    assert (normalised(3)([4]), normalised(3).notes) == ((4,), ())
    assert normalised(1)([4]) == (6 * Fraction(0.7071067811865476) + 1,)
    assert "rounded once" in str(normalised(1))


@given(st.fractions(min_value=0).filter(bool), st.integers(-200, 200))
def test_the_inverse_root_is_the_nearest_float(number, exponent):
    number *= Fraction(2) ** exponent
    assert inverse_root(number) == float(sympy.N(1 / sympy.sqrt(sympy.Rational(number)), 60))


@pytest.mark.parametrize("kind", ["FLOAT", "DOUBLE", "FLOAT16", "BFLOAT16"])
@pytest.mark.parametrize("raw", [False, True])
def test_every_float_type_keeps_its_bits(load, kind, raw):
    code, proto = getattr(TensorProto, kind), model([2], node("Mul", "x", "w"))
    numbers = np.array([0.1, -3.7]).astype(helper.tensor_dtype_to_np_dtype(code))
    stored = numbers.tobytes() if raw else numbers
    proto.graph.initializer.append(helper.make_tensor("w", code, [2], stored, raw=raw))
    assert load(proto)([1, 1]) == tuple(exact(numbers.astype(np.float64)))


def test_external_data_is_read_only_from_the_models_folder(tmp_path):
    proto, path = model([3], node("MatMul", "x", floats(3, 2))), tmp_path / "inner" / "m.onnx"
    path.parent.mkdir()
    onnx.save(proto, path, save_as_external_data=True, location="m.data", size_threshold=0)
    assert_agrees(path)
    (path.parent / "m.data").rename(tmp_path / "m.data")
    for location in ("m.data", "../m.data", str(tmp_path / "m.data")):
        proto.graph.initializer[0].external_data[0].value = location
        with pytest.raises(xn.InputError, match="the model's own folder"):
            xn.load(saved(proto, path.parent))


def test_operators_of_the_oldest_sets(load):
    lined_up = node("Add", "x", f32([10, 20]), broadcast=1, axis=0)
    assert load(model([2, 2], lined_up, opset=6))([1, 2, 3, 4]) == (11, 12, 23, 24)
    of_image = node("Gemm", "x", f32([[1, 10]]), f32([5]), broadcast=1, transB=1)
    for shape in ([1, 1, 1, 2], [1, 2, 1, 1]):
        assert load(model(shape, of_image, opset=6))([1, 2]) == (26,)


def test_gemm_takes_a_stack_of_matrices(load):
    proto = model([2, 2, 1], node("Gemm", "x", f32([[1], [10]]), transA=1), opset=29)
    assert load(proto)([1, 2, 3, 4]) == (21, 43)


def test_an_open_shape_is_asked_for(load):
    proto = model(["N", 1, "H", "W"], node("GlobalAveragePool", "x"))
    with pytest.raises(xn.InputError, match="input_shape"):
        load(proto)
    assert load(proto, input_shape=[1, 1, 1, 3])([1, 1, 0]) == (Fraction(2, 3),)


@pytest.mark.parametrize("shape", [[1, 1, "length"], [1, "width"], ["length"], [2, None, 3]])
def test_only_the_first_of_several_sizes_is_taken_for_the_batch(load, shape):
    with pytest.raises(xn.InputError, match=r"open shape .* give input_shape"):
        load(model(shape, node("Relu", "x")))


@pytest.mark.parametrize("axes", [[], [ints(0)], [ints(-2, -1)]])
def test_an_open_first_axis_that_is_summed_is_no_batch(load, axes):
    proto = model(["steps", 2], node("ReduceSum", "x", *axes))
    with pytest.raises(xn.InputError, match="give input_shape"):
        load(proto)
    assert sum(load(proto, input_shape=[2, 2])([1, 2, 3, 4])) == 10
    assert load(model(["N", 2], node("ReduceSum", "x", ints(1))))([1, 2]) == (3,)


@pytest.mark.parametrize("shape", [(1, 2, 2, 3), (3, 2, 2)])
def test_a_given_shape_must_fit_the_declared_one(load, shape):
    proto = model([8, 3, "H", "W"], node("GlobalAveragePool", "x"))
    with pytest.raises(xn.InputError, match="has the shape"):
        load(proto, input_shape=shape)
    assert load(proto, input_shape=(1, 3, 2, 2)).shape == (12, 3)


def test_the_slopes_of_prelu_run_along_the_axis_that_its_operator_set_says(load, tmp_path):
    def prelu(opset):
        return model([1, 2, 2], node("PRelu", "x", f32([2, 3])), opset=opset)

    assert load(prelu(6))([-1] * 4) == (-2, -2, -3, -3)
    assert assert_agrees(saved(prelu(7), tmp_path))([-1] * 4) == (-2, -3, -2, -3)


@pytest.mark.parametrize(
    "operands", [["Dropout", "x"], ["BatchNormalization", "x", *map(f32, [[1], [0], [0], [1]])]]
)
def test_before_operator_set_7_the_default_is_training(load, operands):
    with pytest.raises(xn.Unsupported, match="training mode"):
        load(model([1, 1], node(*operands), opset=6))
    assert load(model([1, 1], node(*operands, is_test=1), opset=6))([0]) == (0,)


def test_a_model_must_name_its_operator_set(load):
    proto = model([1], node("Relu", "x"))
    del proto.opset_import[:]
    with pytest.raises(xn.InputError, match="no operator set"):
        load(proto)


@pytest.mark.parametrize(
    "pick",
    [
        node("Gather", "s", np.array(1), axis=1),
        node("Slice", "s", ints(0), ints(1), ints(1)),
        node("Gather", "s", ints(1, 1), axis=1),
    ],
)
def test_a_part_of_a_softmax_is_not_replaced_by_its_score(load, pick):
    scores = node("MatMul", "x", f32([[2, 1]]), out="m")
    with pytest.raises(xn.Unsupported, match="picks among the entries of a Softmax"):
        load(model([1, 1], scores, node("Softmax", "m", out="s"), pick), drop_softmax=True)


def test_the_axes_of_a_softmax_are_those_of_its_operator_set(load):
    def dropped(shape, opset):
        return load(model(shape, node("Softmax", "x"), opset=opset), drop_softmax=True)

    assert "groups" not in str(dropped([1, 3, 1], 11)) + str(dropped([1, 3, 2], 11))
    assert "within each of its 3 groups" in str(dropped([1, 3, 2], 13))
    with pytest.raises(xn.Unsupported, match="it is constant"):
        dropped([1, 3, 1], 13)


@pytest.mark.parametrize(
    "disputed",
    [
        node("MaxPool", "x", kernel_shape=[2], dilations=[2], auto_pad="SAME_UPPER"),
        node("AveragePool", "x", kernel_shape=[1], strides=[4], auto_pad="SAME_LOWER"),
        node("Conv", "x", f32([[[1]]]), strides=[4], auto_pad="SAME_UPPER"),
        node("Slice", "x", ints(-1), ints(2**63 - 1), ints(2), ints(-1)),
        node("Squeeze", "x", ints()),
    ],
)
def test_what_the_specification_and_onnxruntime_read_differently_is_refused(load, disputed):
    with pytest.raises(xn.Unsupported, match="specification and onnxruntime differ"):
        load(model([1, 1, 4], disputed))


def test_two_paddings_that_differ_are_refused(load):
    pool = node("MaxPool", "x", kernel_shape=[2], pads=[1, 0], auto_pad="VALID")
    with pytest.raises(xn.InputError, match="different paddings"):
        load(model([1, 1, 4], pool))


@pytest.mark.parametrize("kind", ["FLOAT", "FLOAT16", "BFLOAT16"])
def test_a_constant_is_cast_as_the_model_says(load, kind):
    code, numbers = getattr(TensorProto, kind), np.array([0.1, 1 + 2**-8, 1 + 3 * 2**-8])
    expected = numbers.astype(helper.tensor_dtype_to_np_dtype(code)).astype(np.float64)
    for cast in (node("Cast", numbers, to=code, out="c"), node("CastLike", numbers, "n", out="c")):
        proto = model([3], node("Cast", "x", to=code, out="n"), cast, node("Mul", "n", "c"))
        assert load(proto)([1, 1, 1]) == tuple(exact(expected))


def test_a_sparse_initializer_is_not_taken_for_an_input(load):
    proto = model([2], node("Add", "x", "w"), inputs="x w")
    parts = onnx.numpy_helper.from_array(f32([5]), "w"), onnx.numpy_helper.from_array(ints(1))
    proto.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [2]))
    with pytest.raises(xn.InputError, match="'w' is no input, dense initializer"):
        load(proto)


@pytest.mark.parametrize("source", [None, "from . import missing"])
def test_the_onnx_package_stands_in_for_its_module_of_messages(monkeypatch, tmp_path, source):
    if source:
        (tmp_path / "onnx_ml_pb2.py").write_text(source)
    monkeypatch.delitem(sys.modules, "onnx.onnx_ml_pb2")
    monkeypatch.setattr(onnx.__spec__, "origin", str(tmp_path / "__init__.py"))
    assert messages.__wrapped__() is onnx


def test_an_operator_that_no_output_needs_is_ignored(load):
    assert load(model([1], node("Sin", "x", out="s"), node("Neg", "x")))([2]) == (-2,)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([node("Erf", "x")], "operator 'Erf' is not supported"),
        ([node("Exp", "x", out="e"), node("Sin", "e")], "'Exp', 'Sin'"),
        ([node("Relu", "x", domain="other")], "other.Relu"),
        ([node("Softmax", "x")], "drop_softmax=True .--drop-softmax"),
        ([node("Softmax", "x", out="s"), node("Neg", "s")], "only a last one"),
        ([node("Mul", "x", "x")], "Mul 'y': each factor depends on the inputs"),
        ([node("Div", f32(1), "x")], "the divisor depends"),
        ([node("Div", "x", f32([1, 0]))], "divides by zero"),
        ([node("Add", "x", f32(np.nan))], "nan, which is not finite"),
        ([node("Add", "x", floats(3))], "do not fit"),
        ([node("MatMul", "x", floats(3, 2))], r"\[1, 2\] and \[3, 2\]"),
        ([node("Relu", "x", threshold=1.0)], "threshold"),
        ([node("Cast", "x", to=TensorProto.INT64)], "anything but floats"),
        ([node("Less", "x", "x", out="b"), node("CastLike", "x", "b")], "anything but floats"),
        ([node("Dropout", "x", f32(0.5), np.array(True))], "training mode"),
        ([node("BatchNormalization", "x", *[f32([1, 1])] * 4, training_mode=1)], "training"),
        ([node("BatchNormalization", "x", *[f32([-1, 1])] * 4)], "not positive"),
        ([node("Relu", "nothing")], "'nothing' is no input"),
    ],
)
def test_refusals_name_the_cause(load, nodes, message):
    with pytest.raises(xn.InputError, match=f"model.onnx: .*{message}"):
        load(model([1, 2], *nodes))


@pytest.mark.parametrize(
    "proto",
    [
        model([10**6, 10**6], node("Relu", "x")),
        model([1], node("Expand", "x", ints(10**6, 10**6))),
        model([1], node("Tile", "x", ints(10**12))),
        model([1], node("Pad", "x", ints(0, 10**12))),
        model([1], node("ConstantOfShape", ints(10**12))),
        model([1, 1, 2], node("MaxPool", "x", kernel_shape=[10**12], pads=[10**12, 0])),
        model([1, 1, 300, 300], node("Conv", "x", floats(1000, 1, 3, 3))),
        model([10**5, 1], node("Add", "x", floats(10**5))),
        model(
            [1],
            node("Identity", f32(0.3), out="0"),
            *(node("Mul", str(k), str(k), out=str(k + 1)) for k in range(60)),
            node("Mul", "x", "60"),
        ),
    ],
)
def test_huge_sizes_are_refused(load, proto):
    with pytest.raises(xn.LimitError, match="past the limit"):
        load(proto)


@pytest.mark.parametrize(("size", "error"), [(10**12, xn.LimitError), (1000, xn.InputError)])
def test_a_tensor_cannot_claim_more_than_it_holds(load, size, error):
    proto = model([1], node("Add", "x", floats(1)))
    proto.graph.initializer[0].dims[0] = size
    with pytest.raises(error, match="the tensor 'c0'"):
        load(proto)


@settings(max_examples=300)
@given(st.integers(0, 10**9))
def test_a_damaged_file_gives_a_network_or_a_clear_error(tmp_path_factory, seed):
    rng, path = random.Random(seed), tmp_path_factory.getbasetemp() / "damaged.onnx"
    data = bytearray(rng.choice(CASES).values[0].SerializeToString())
    for _ in range(rng.randint(1, 3)):
        data[rng.randrange(len(data))] = rng.choice([0, 1, 2, 7, 127, rng.randrange(256)])
    path.write_bytes(data)
    try:
        assert xn.load(path).output_count
    except xn.ExactNNError as error:
        assert "damaged.onnx" in str(error)


def test_reading_does_not_import_onnx_and_does_not_spoil_it():
    script = (
        f"import sys, exactnn; path = {str(FILES / 'pair.onnx')!r}; net = exactnn.load(path)\n"
        "assert 'onnx' not in sys.modules\n"
        "import onnx; onnx.checker.check_model(onnx.load(path)); assert exactnn.load(path) == net"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=FILES.parents[1])


@pytest.mark.parametrize("name", ["gemmattr", "pair", "relu", "subfirst", "tinyact"])
def test_the_small_cases_agree_with_onnxruntime(name):
    assert_agrees(FILES / f"{name}.onnx")


def test_every_public_model_agrees_with_onnxruntime(data):
    paths = sorted(data.glob("*/*.onnx"))
    assert len(paths) > 70
    for path in paths:
        if path.name == "controller_5_20.onnx":  # Its operator set is too old for onnxruntime.
            assert xn.load(path).shape == (5, 20, 20, 20, 20, 20, 1)
        elif "softmax" in path.name:
            assert_agrees(path, after=lambda z: np.exp(z) / np.exp(z).sum(), drop_softmax=True)
        else:
            assert_agrees(path, points=2)


DYADIC = [-2, -1, 0, 1, 2, "1/2", "-3/4"]
DYADIC_KINDS = [kind for kind in reference.EVERY_KIND if "/3" not in str(kind)]
DYADIC_KINDS += [{"kind": "clip", "low": "-1/2", "high": "1"}]


@given(
    reference.networks(kinds=DYADIC_KINDS, numbers=DYADIC), st.sampled_from(["float32", "float64"])
)
def test_an_exported_network_is_the_same_function(tmp_path_factory, net, dtype):
    path = tmp_path_factory.getbasetemp() / "exported.onnx"
    with warnings.catch_warnings(action="error"):
        xn.save(net, path, dtype=dtype)
    onnx.checker.check_model(path, full_check=True)
    points = np.random.default_rng(0).integers(-2, 3, (6, net.input_count))
    again = xn.load(path)
    assert (again.evaluate(points), again.input_names) == (net.evaluate(points), net.input_names)
    if dtype == "float32":
        outputs = onnx_models.session(path).run(None, {"input": points.astype(dtype)})[0]
        assert list(map(tuple, exact(outputs))) == net.evaluate(points)


@pytest.mark.parametrize("kind", ["sigmoid", "tanh", "relu"])
def test_a_trained_network_comes_back_bit_for_bit(tmp_path, kind):
    net = xn.Network.random([3, 5, 4, 2], activation=kind)
    xn.save(net, tmp_path / "net.onnx")
    assert xn.load(tmp_path / "net.onnx") == net


def test_export_says_what_it_rounded_and_rounds_to_nearest(tmp_path):
    past_a_tie = 1 + Fraction(1, 2**24) + Fraction(1, 2**80)
    net = xn.Network.from_layers([([[past_a_tie, "1/3", "1/2"]], [0])])
    with pytest.warns(xn.RoundingWarning, match="2 of the network's numbers .* float32"):
        xn.save(net, tmp_path / "net.onnx", allow_rounding=True)
    again = xn.load(tmp_path / "net.onnx")
    assert again([1, 0, 0]) == (1 + Fraction(1, 2**23),)
    assert "rounded to float32" in str(again)
    with pytest.raises(xn.Unsupported, match="too large for float32"):
        xn.save(xn.Network.from_expression("1e39*x"), tmp_path / "net.onnx")
