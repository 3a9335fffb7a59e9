"""Building ONNX models in a line or two, and comparing what loads with onnxruntime."""

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

import exactnn as xn

onnxruntime.set_default_logger_severity(4)


def floats(*shape, seed=0):
    rng = np.random.default_rng([seed, *shape])
    return rng.standard_normal(shape).astype(np.float32)


def f32(value):
    return np.array(value, np.float32)


def ints(*values):
    return np.array(values, np.int64)


def node(operator, *operands, out="y", **attributes):
    """An operand is a tensor's name or an array."""
    return operator, operands, out.split(), attributes


def model(shape, *nodes, opset=19, outputs="y", inputs="x"):
    protos, stored = [], []
    for operator, operands, results, attributes in nodes:
        names = []
        for operand in operands:
            if not isinstance(operand, str):
                stored.append(numpy_helper.from_array(operand, f"c{len(stored)}"))
            names.append(operand if isinstance(operand, str) else stored[-1].name)
        protos.append(helper.make_node(operator, names, results, **attributes))
    graph = helper.make_graph(
        protos,
        "test",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in inputs.split()],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs.split()],
        stored,
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9)


def saved(proto, folder):
    path = folder / "model.onnx"
    path.write_bytes(proto.SerializeToString())
    return path


def session(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(str(path), options)


def run(runtime, point):
    """All outputs, joined, for one point that is shared out among the inputs."""
    feed, start = {}, 0
    for given in runtime.get_inputs():
        shape = [size if isinstance(size, int) else 1 for size in given.shape]
        feed[given.name] = point[start : start + int(np.prod(shape))].reshape(shape)
        start += feed[given.name].size
    return np.concatenate([output.ravel() for output in runtime.run(None, feed)])


def approximately(net, point):
    """The outputs as floats. Smooth units have no exact values, so they may come only last."""
    last = net.layers[-1].activations[0]
    if not last.is_smooth:
        return np.array(net(point), float)
    sums = np.array([net.unit(value, sums=True)(point)[0] for value in net.outputs], float)
    return np.tanh(sums) if last.kind == "tanh" else 1 / (1 + np.exp(-sums))


def assert_agrees(path, points=3, after=lambda outputs: outputs, **options):
    net, runtime = xn.load(path, **options), session(path)
    for point in floats(points, net.input_count, seed=1):
        ours, theirs = after(approximately(net, point)), run(runtime, point)
        assert ours.shape == theirs.shape
        np.testing.assert_allclose(ours, theirs, atol=2e-5 * max(1, abs(theirs).max()))
    return net
