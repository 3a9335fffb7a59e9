"""Each operator and attribute, on a model built here, against onnxruntime."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import TensorProto, numpy_helper

import exactnn as xn
from exactnn.formats.onnx import scikit_operators
from exactnn.formats.onnx.operators import OPERATORS
from tests.formats.onnx.models import assert_agrees, f32, floats, ints, model, node, saved

IMAGE, BLOCK = [1, 4, 5, 6], [2, 3, 4]
RELU = node("Relu", "x", out="r")
STATISTICS = [floats(4), floats(4, seed=1), floats(4, seed=2), abs(floats(4, seed=3))]


def case(shape, *nodes, **options):
    operator, _, _, attributes = nodes[-1]
    name = " ".join([operator, *attributes, str(options.get("opset", ""))]).strip()
    return pytest.param(model(shape, *nodes, **options), id=name)


def gemms():
    for flip_a, flip_b, is_left in product([0, 1], repeat=3):
        a, b = [2, 3][:: 1 - 2 * flip_a], [3, 4][:: 1 - 2 * flip_b]
        operands = ("x", floats(*b)) if is_left else (floats(*a), "x")
        attributes = {"alpha": 0.3, "beta": -1.7, "transA": flip_a, "transB": flip_b}
        yield case(a if is_left else b, node("Gemm", *operands, floats(4), **attributes))
    for bias in ([], [floats()], [floats(2, 1)], [floats(2, 4)]):
        yield case([2, 3], node("Gemm", "x", floats(3, 4), *bias))
    yield case([2, 4], node("Gemm", floats(2, 3), floats(3, 4), "x", beta=2.0))


def products():
    lefts, rights = ([3], [1, 3], [2, 3], [2, 2, 3], [4, 1, 1, 3]), ([3], [3, 1], [3, 4], [2, 3, 4])
    for left, right in product(lefts, rights):
        yield case(left, node("MatMul", "x", floats(*right)))
        yield case(right, node("MatMul", floats(*left), "x"))


def entrywise():
    for name, shape in product(["Add", "Sub", "Mul", "Div"], [(), (4,), (3, 1), (2, 1, 1, 4)]):
        yield case(BLOCK, node(name, "x", floats(*shape)))
        if name != "Div":
            yield case(BLOCK, node(name, floats(*shape), "x"))
    for name in ["Neg", "Relu", "LeakyRelu", "Abs", "HardSigmoid", "Sigmoid", "Tanh", "Identity"]:
        yield case([2, 3], node(name, "x"))
    for name in ["Max", "Min", "Sum", "Mean"]:
        yield case(BLOCK, node(name, "x"))
        yield case(BLOCK, node("Neg", "x", out="n"), node(name, floats(*BLOCK), "x", "n"))
    for name in ["Greater", "GreaterOrEqual", "Less", "LessOrEqual"]:
        yield case(BLOCK, RELU, node(name, "r", f32(0), out="b"), node("Cast", "b", to=1))
    for ends in ([], [f32(-0.3)], ["", f32(0.2)], [f32(-0.3), f32(0.2)], [f32(1), f32(-1)]):
        yield case(BLOCK, node("Clip", "x", *ends))
    yield case(BLOCK, node("Clip", "x", f32(-np.inf), f32(0.5)))
    yield case(BLOCK, node("Clip", "x", min=-0.1, max=0.7), opset=9)
    yield case(BLOCK, node("Clip", "x", max=0.7), opset=9)
    yield case(BLOCK, node("Max", "x", floats(4)))
    yield case(BLOCK, node("LeakyRelu", "x", alpha=-2.5))
    yield case(BLOCK, node("HardSigmoid", "x", alpha=0.7, beta=0.1))
    yield case(BLOCK, node("PRelu", "x", floats(3, 1)))
    yield case(BLOCK, node("Dropout", "x", f32(0.5), np.array(False)))
    yield case(BLOCK, node("Dropout", "x", out="y mask", ratio=0.5), opset=10)
    yield case(IMAGE, node("BatchNormalization", "x", *STATISTICS))
    yield case([2, 4], node("BatchNormalization", "x", *STATISTICS, epsilon=0.5), opset=9)


def windows():
    shared = [{}, {"strides": [2, 3]}, {"pads": [1, 0, 0, 1]}, {"dilations": [2, 1]}]
    shared += [
        {"auto_pad": pad, "strides": [2, 2]} for pad in ("SAME_UPPER", "SAME_LOWER", "VALID")
    ]
    for attributes in shared:
        yield case(IMAGE, node("Conv", "x", floats(3, 4, 2, 3), floats(3), **attributes))
        yield case(IMAGE, node("MaxPool", "x", kernel_shape=[2, 3], **attributes))
        yield case(IMAGE, node("AveragePool", "x", kernel_shape=[2, 3], **attributes))
    yield case(IMAGE, node("Conv", "x", floats(6, 2, 2, 2), group=2))
    yield case([2, 2, 7], node("Conv", "x", floats(3, 2, 3), kernel_shape=[3]))
    yield case([1, 2, 3, 4, 3], node("Conv", "x", floats(2, 2, 2, 2, 2), pads=[1, 0, 1, 0, 1, 0]))
    yield case(IMAGE, node("GlobalMaxPool", "x"))
    yield case(IMAGE, node("GlobalAveragePool", "x"))
    for name in ["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin"]:
        yield case(BLOCK, node(name, "x"))
        yield case(BLOCK, node(name, "x", noop_with_empty_axes=1))
        yield case(BLOCK, node(name, "x", ints(-1, 0), out="m"), node("Sub", "x", "m"))
        yield case(BLOCK, node(name, "x", axes=[1], keepdims=0), opset=11)


def shapes():
    for mode in ("constant", "reflect", "edge", "wrap"):
        yield case(BLOCK, node("Pad", "x", ints(0, 1, 2, 1, 0, 1), mode=mode))
    yield case(BLOCK, node("Pad", "x", ints(-1, 2, 1, -2), f32(0.3), ints(1, -1)))
    yield case(BLOCK, node("Pad", "x", pads=[0, 1, 0, 0, 0, 1], value=1.5), opset=9)
    for axis in (0, 1, -1, 3):
        yield case(BLOCK, node("Flatten", "x", out="f", axis=axis), node("Transpose", "f"))
    yield case(BLOCK, node("Reshape", "x", ints(0, -1, 2), out="f"), node("Transpose", "f"))
    yield case(BLOCK, node("Transpose", "x", perm=[1, 2, 0]))
    yield case([3, 1], node("Squeeze", "x", out="s"), node("Add", "s", "x"))
    yield case([1, 3, 1], node("Squeeze", "x", ints(-1), out="s"), node("Add", "s", "x"))
    yield case([3], node("Unsqueeze", "x", ints(0, -1), out="s"), node("Sub", "s", "x"))
    yield case([3], node("Unsqueeze", "x", out="s", axes=[1]), node("Sub", "s", "x"), opset=11)
    yield case(BLOCK, RELU, node("Concat", "r", floats(2, 1, 4), "x", axis=-2))
    yield case(BLOCK, node("Split", "x", ints(1, 3), out="a b", axis=2), outputs="b a")
    yield case([5], node("Split", "x", out="a b", num_outputs=2), outputs="b a")
    yield case([6], node("Split", "x", out="a b c"), outputs="c a", opset=11)
    yield case(BLOCK, node("Slice", "x", ints(1, -1), ints(2**63 - 1, -9), ints(1, 2), ints(1, -2)))
    yield case(BLOCK, node("Slice", "x", ints(-9), ints(-99), ints(2), ints(-1)))
    yield case(BLOCK, node("Slice", "x", starts=[1, 0], ends=[2, -1]), opset=9)
    yield case(BLOCK, node("Gather", "x", np.array([[2, -1], [0, 0]]), axis=1))
    yield case([3, 1], node("Expand", "x", ints(2, 1, 4)))
    yield case([2, 3], node("Tile", "x", ints(2, 2)))


def constants():
    tensor = numpy_helper.from_array(floats(4))
    for value in ({"value": tensor}, {"value_float": 0.1}, {"value_floats": [1, 2, 3, 0.4]}):
        yield case(BLOCK, node("Constant", out="c", **value), node("Mul", "x", "c"))
    yield case([4], node("Cast", "x", out="d", to=TensorProto.DOUBLE), node("Cast", "d", to=1))
    whole = node("Cast", 3 * floats(4), out="i", to=TensorProto.INT32)
    yield case([4], whole, node("CastLike", "i", "x", out="c"), node("Add", "x", "c"))
    yield case(
        [1, 3],
        node("Mul", floats(3, 2), floats(2), out="w"),
        node("Abs", "w", out="v"),
        node("MatMul", "x", "v"),
    )
    for whole in (node("Abs", ints(-7), out="i"), node("ReduceMean", ints(7, 8), out="i")):
        halved = node("Div", "i", ints(2), out="h"), node("Cast", "h", out="c", to=1)
        yield case([1], whole, *halved, node("Add", "x", "c"))
    half = numpy_helper.from_array(f32([0.5]))
    filled = node("ConstantOfShape", "s", out="c", value=half)
    yield case(BLOCK, node("Shape", "x", out="s", start=1), filled, node("Add", "x", "c"))
    yield case(
        ["batch", 3, 4],
        node("Size", "x", out="size"),
        node("Neg", "size", out="less"),
        node("Div", "less", ints(-5), out="two"),
        node("Constant", out="rest", value_ints=[-1]),
        node("Concat", "two", "rest", out="shape", axis=0),
        node("Reshape", "x", "shape", out="f"),
        node("Transpose", "f"),
    )


def branches():
    inner = node("Gemm", "r", floats(3, 3), floats(3), out="g")
    yield case([1, 3], RELU, inner, node("Add", "g", "x", out="s"), node("Relu", "s"))
    yield case([1, 3], RELU, inner, node("Sub", "g", "g"), outputs="r y x g")
    yield case([1, 3], node("Sub", "a", "b"), inputs="b a")
    yield case(
        IMAGE,
        node("Conv", "x", floats(4, 4, 3, 3), out="c", pads=[1, 1, 1, 1]),
        node("BatchNormalization", "c", *STATISTICS, out="n"),
        node("Add", "n", "x", out="s"),
        node("MaxPool", "s", out="p", kernel_shape=[2, 2]),
        node("AveragePool", "p", out="a", kernel_shape=[3, 3]),
        node("Flatten", "a", out="f"),
        node("MatMul", "f", floats(24, 2)),
    )


def choices():
    positive = node("Greater", "x", f32(0), out="c")
    yield case(BLOCK, RELU, node("Sign", "r"))
    yield case(BLOCK, node("Sign", "x"))
    yield case([2, 3], node("Sign", f32([-2, 0, 3]), out="s"), node("Mul", "x", "s"))
    yield case(BLOCK, RELU, node("Where", floats(3, 1) > 0, "r", "x"))
    yield case(BLOCK, positive, node("Where", "c", floats(4), floats(3, 1)))
    yield case(BLOCK, positive, node("Mul", "x", floats(4), out="m"), node("Where", "c", "x", "m"))
    yield case(BLOCK, node("LessOrEqual", "x", f32(0.3), out="c"), node("Where", "c", f32(7), "x"))
    yield case(
        BLOCK, RELU, node("Equal", "r", f32(0), out="c"), node("Where", "c", f32(2), f32(-1))
    )
    yield case(
        [1, 3],
        node("Equal", ints(2, -1), ints(-1), out="c"),
        node("Where", "c", ints(1, 1), ints(2, -1), out="s"),
        node("Expand", "x", "s"),
    )


def others():
    yield case(BLOCK, node("ReduceL1", "x", ints(1), keepdims=0))
    yield case(BLOCK, node("ReduceL1", "x", axes=[0, 2]), opset=13)
    yield case(BLOCK, node("Einsum", "x", floats(5, 4), equation="...i,ji->j..."))
    yield case([1, 3], node("Add", "x", "k"), node("Constant", out="k", value_float=2.0))
    yield case([1, 3], node("Add", "n", "r"), node("Neg", "r", out="n"), RELU)
    whole = np.arange(-120, 120, 20, dtype=np.int8).reshape(3, 4)
    for operands, attributes in (
        ([whole, f32(0.1)], {}),
        ([whole.view(np.uint8), f32(0.1), np.array(200, np.uint8)], {}),
        ([whole, floats(4), whole[0]], {}),
        ([whole, floats(3), whole[:, 3].copy()], {"axis": -2}),
        ([whole, floats(3, 2), whole[:, :2].copy()], {"block_size": 3}),
    ):
        weights = node("DequantizeLinear", *operands, out="w", **attributes)
        yield case([1, 3], weights, node("MatMul", "x", "w"), opset=21)


def enlargements():
    for attributes in (
        {},
        {"strides": [2, 3], "pads": [0, 1, 2, 0], "output_padding": [1, 2]},
        {"group": 2, "dilations": [2, 1], "strides": [1, 2]},
        {"strides": [2, 2], "auto_pad": "SAME_UPPER"},
        {"strides": [2, 2], "auto_pad": "SAME_LOWER"},
        {"strides": [2, 2], "output_shape": [10, 9]},
    ):
        bias = floats(2 * attributes.get("group", 1))
        yield case(IMAGE, node("ConvTranspose", "x", floats(4, 2, 3, 2), bias, **attributes))
    for mode, coordinates in product(
        ["nearest", "linear"], ["half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"]
    ):
        attributes = {"mode": mode, "coordinate_transformation_mode": coordinates}
        yield case(IMAGE, node("Resize", "x", "", f32([1, 1, 2, 0.5]), **attributes))
        yield case(IMAGE, node("Resize", "x", "", "", ints(1, 4, 4, 9), **attributes))
    for rule in ("round_prefer_ceil", "floor", "ceil"):
        yield case(IMAGE, node("Resize", "x", "", f32([0.5, 4]), axes=[3, 2], nearest_mode=rule))
    yield case(IMAGE, node("Resize", "x", f32([1, 1, 2, 3]), mode="linear"), opset=10)
    yield case(IMAGE, node("Upsample", "x", scales=[1.0, 1.0, 1.5, 3.0]), opset=7)


KINDS = (gemms, products, entrywise, windows, shapes, constants, branches)
KINDS += (choices, others, enlargements)
CASES = [each for kind in KINDS for each in kind()]


@pytest.mark.parametrize("proto", CASES)
def test_agrees_with_onnxruntime(proto, tmp_path):
    assert_agrees(saved(proto, tmp_path), points=2)


@pytest.mark.parametrize(("name", "finish"), [("Softmax", np.exp), ("LogSoftmax", np.array)])
def test_a_last_softmax_is_dropped_on_request(name, finish, tmp_path):
    proto = model([1, 4], RELU, node(name, "r", out="s", axis=1), node("Identity", "s"))
    net = assert_agrees(
        saved(proto, tmp_path),
        after=lambda scores: finish(scores - np.log(np.exp(scores).sum())),
        drop_softmax=True,
    )
    assert f"the last {name} was dropped" in str(net)


def test_every_operator_has_a_case():
    used = {each.op_type for case in CASES for each in case.values[0].graph.node}
    assert used | {"Softmax", "LogSoftmax"} == OPERATORS.keys() - scikit_operators.OPERATORS.keys()


@settings(max_examples=80)
@given(st.data())
def test_pools_round_up_and_count_padding_as_onnxruntime_does(tmp_path_factory, data):
    kernel, stride = data.draw(st.integers(1, 4)), data.draw(st.integers(1, 3))
    pads = data.draw(st.lists(st.integers(0, kernel - 1), min_size=2, max_size=2))
    attributes = {"kernel_shape": [kernel], "strides": [stride], "pads": pads}
    attributes["ceil_mode"] = data.draw(st.integers(0, 1))
    name = data.draw(st.sampled_from(["MaxPool", "AveragePool"]))
    if name == "AveragePool":
        attributes["count_include_pad"] = data.draw(st.integers(0, 1))
    proto = model([1, 2, data.draw(st.integers(kernel, 8))], node(name, "x", **attributes))
    assert_agrees(saved(proto, tmp_path_factory.getbasetemp()), points=1)


def test_a_choice_between_multiples_of_what_is_compared_has_no_jump(tmp_path):
    nodes = node("Less", "x", f32(0), out="c"), node("Div", "x", f32(4), out="q")
    net = xn.load(saved(model([1], *nodes, node("Where", "c", "q", "x")), tmp_path))
    assert [[unit.kind for unit in layer.groups] for layer in net.layers] == [["relu"], ["linear"]]
    assert net.evaluate([[-8], [0], [3]]) == [(-2,), (0,), (3,)]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([RELU, node("Less", "x", f32(1), out="c"), node("Where", "c", "r", f32(0))], "branches"),
        ([node("Where", "x", f32(1), f32(0))], "not a tensor of booleans"),
        ([node("Resize", "x", "", f32([1, 0.7]))], "depends on the runtime"),
        ([node("Resize", "x", "", f32([1, 2]), mode="cubic")], "mode 'cubic' is not supported"),
        ([node("Resize", "x", "", f32([1, 1e9]))], "past the limit"),
        ([node("Add", "x", "z"), node("Relu", "y", out="z")], "in a circle"),
    ],
)
def test_what_has_no_one_piecewise_linear_reading_is_refused(nodes, message, tmp_path):
    with pytest.raises(xn.ExactNNError, match=message):
        xn.load(saved(model([1, 10], *nodes), tmp_path))


def test_a_large_matrix_of_mostly_zeros_is_kept_sparse(tmp_path):
    weights = floats(300, 200) * (floats(300, 200, seed=1) > 2)
    for product_node in node("MatMul", "x", weights), node("Gemm", "x", weights.T.copy(), transB=1):
        (layer,) = assert_agrees(saved(model([1, 300], product_node), tmp_path)).layers
        assert layer.weights.entries.size == np.count_nonzero(weights)
