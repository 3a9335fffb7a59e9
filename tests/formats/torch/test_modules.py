"""Modules, state dicts and export, against torch itself. Together: torch is slow to import."""

import json
import re
import warnings
import zipfile
from collections import OrderedDict
from fractions import Fraction

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given
from torch import nn
from torch.nn import functional as F

import exactnn as xn
from exactnn.formats.torch.tracing import leaves_of
from tests.formats.onnx.models import approximately, assert_agrees
from tests.formats.onnx.test_files import DYADIC, DYADIC_KINDS
from tests.network import reference

torch.manual_seed(0)
IMAGE = (1, 2, 6, 5)


class Calling(nn.Module):
    def __init__(self, function, *parts):
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, x):
        return self.function(x, *self.parts)


def trained(norm):
    for tensor in (*norm.parameters(), norm.running_mean, norm.running_var):
        tensor.data.uniform_(0.5, 2)
    return norm


def hooked():
    layer = nn.Linear(5, 2)
    layer.register_forward_hook(lambda module, inputs, output: 2 * output)
    return layer


def residual(x, first, norm):
    out = norm(first(x))
    out += x
    return F.relu(out, inplace=True)


def changed_under_another_name(x):
    y = x * 2
    other, copy = y, y.clone()
    y += 1
    y.relu_()
    return other, copy


def changed_under_a_view(x):
    y = x * 2
    view = y.view(-1)
    y.relu_()
    return view


def chain():
    return nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 2, bias=False))


MODULES = [
    *(nn.ReLU(), nn.ReLU6(), nn.LeakyReLU(0.3), nn.PReLU(2), nn.Hardtanh(-0.2, 0.4)),
    *(nn.Hardsigmoid(), nn.Sigmoid(), nn.Tanh(), nn.Identity(), nn.Dropout(), nn.Dropout2d()),
    nn.Linear(5, 3),
    nn.Conv2d(2, 4, (2, 3), stride=2, padding=1, groups=2),
    nn.Conv2d(2, 2, 3, padding="same", dilation=(2, 1), bias=False),
    *(nn.Conv2d(2, 1, 3, padding=1, padding_mode=m) for m in ("reflect", "replicate", "circular")),
    nn.Sequential(nn.Flatten(2), nn.Conv1d(2, 2, 4, 3), nn.MaxPool1d(2)),
    nn.Conv3d(1, 2, 2),
    *(nn.MaxPool2d(2), nn.MaxPool2d(3, 2, 1, ceil_mode=True), nn.MaxPool2d(2, 1, dilation=2)),
    *(nn.AvgPool2d(3, 2, 1, True, counts) for counts in (True, False)),
    *(nn.AdaptiveAvgPool2d(1), nn.AdaptiveMaxPool2d((3, None)), nn.ConstantPad2d((1, -1, 0, 2), 3)),
    *(trained(nn.BatchNorm2d(2)), trained(nn.BatchNorm2d(2, affine=False))),
    nn.Sequential(nn.Flatten(), nn.Linear(60, 3), trained(nn.BatchNorm1d(3))),
    nn.Sequential(nn.Unflatten(2, (2, 3)), nn.AvgPool3d(2)),
    nn.utils.parametrizations.weight_norm(nn.Linear(5, 2)),
    hooked(),
    Calling(residual, nn.Conv2d(2, 2, 3, padding=1), trained(nn.BatchNorm2d(2))),
    Calling(changed_under_another_name),
    Calling(lambda x, f: f(x.view(x.size(0), -1)), nn.Linear(60, 2)),
    Calling(lambda x, f: f.weight.T @ (f.weight @ x.reshape(x.shape[2], -1)), nn.Linear(6, 2)),
    Calling(lambda x: (1 - x) / 3 - 0.1 * torch.abs(-x) + torch.add(x, x, alpha=2)),
    Calling(lambda x: x * torch.arange(5) + torch.ones(x.shape[-1], device=x.device)),
    Calling(lambda x: torch.cat([x[:, 0, 1:, ::2], x[0, :, :5, [0, 4, 4]]], dim=0)),
    Calling(lambda x: torch.stack(x.permute(3, 1, 0, 2).chunk(2, -1), 1).transpose(0, 2)),
    Calling(lambda x: x.split([2, 3], dim=3)[1].squeeze().unsqueeze(1).expand(-1, 2, -1, -1)),
    Calling(lambda x: (x.sum(1), x.mean((2, 3), keepdim=True), x.amin(-1), x.max())),
    Calling(lambda x: {"a": x.max(dim=2).values, "b": torch.min(x, -x), "c": x.min(1)[0]}),
    Calling(lambda x: (x.clamp(min=0.1), x.clamp_max(0.3), x.clamp(-x, x.abs()))),
    Calling(lambda x: (x > 0.1).float() - (x.relu() <= 0).to(x.dtype)),
    nn.ConvTranspose2d(2, 4, (2, 3), stride=2, padding=1, output_padding=(1, 0), groups=2),
    Calling(lambda x: (x.sum(axis=1, keepdims=True), torch.cat([x, -x], axis=2).amax(axis=-1))),
    Calling(lambda x: (x.sign(), torch.sign(x.relu()), torch.maximum(x, torch.zeros_like(x)))),
    Calling(lambda x: (torch.where(x > 0, x, 0.1 * x), x.where(x <= 1, other=torch.ones_like(x)))),
    Calling(lambda x: (torch.where(x < 0, -1, 1), torch.where(torch.arange(5) > 2, x, 0.25))),
    Calling(lambda x: x[:, :1].expand_as(x) + torch.arange(5).expand_as(x) * x.view_as(x)),
    Calling(lambda x, f: torch.einsum("bchw,ow->obh", x, f.weight), nn.Linear(5, 3)),
    Calling(lambda x, f: torch.addmm(f.bias, x[0, 0], f.weight.T, beta=2), nn.Linear(5, 3)),
    Calling(lambda x: x.unbind(2)[1] - x.select(-2, 3)),
]


def assert_reads(given, module, point):
    net, result = xn.from_torch(*given), module.eval()(point)
    parts = result.values() if isinstance(result, dict) else result
    parts = [result] if isinstance(result, torch.Tensor) else parts
    expected = torch.cat([part.detach().flatten().double() for part in parts])
    np.testing.assert_allclose(approximately(net, point.flatten()), expected, atol=1e-12)


@pytest.mark.parametrize("module", MODULES, ids=lambda module: type(module).__name__)
def test_agrees_with_torch(module):
    point = torch.randn(IMAGE, dtype=torch.float64)
    assert_reads((module.double(), point), module, point)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_an_exported_program_agrees_with_its_module():
    parts = [m for m in MODULES if not re.search("Sigmoid|Tanh|circular", str(m))]
    module = Calling(lambda x, *parts: [y for f in parts for y in leaves_of(f(x))], *parts)
    point = torch.randn(IMAGE, dtype=torch.float64)
    program = torch.export.export(module.double().eval(), (point,))
    for exported in (program, program.module(), program.run_decompositions()):
        assert_reads((exported,), module, point)


def test_a_program_that_was_exported_in_training_is_refused():
    program = torch.export.export(nn.Dropout(), (torch.zeros(IMAGE),))
    with pytest.raises(xn.Unsupported, match="random"):
        xn.from_torch(program)


def test_the_probabilities_of_two_classes_are_last_sigmoids():
    net = xn.from_torch(Calling(lambda x: torch.cat([1 - (p := x.sigmoid()), p])), (1,))
    assert net.layers == xn.Network.from_expression("sigmoid(-x), sigmoid(x)").layers


def test_a_chain_keeps_its_bits_and_needs_no_shape():
    module = chain()
    layers = [(module[0].weight, module[0].bias), (module[2].weight, None)]
    assert xn.from_torch(module) == xn.Network.from_layers(layers)
    flattening = Calling(lambda x, f: f(x.view(x.shape[0], -1)), module)
    assert xn.from_torch(flattening) == xn.from_torch(module)


def test_the_module_is_left_as_it_was_and_is_not_shared():
    module = nn.Sequential(nn.Linear(1, 1).double(), nn.Dropout())
    net = xn.from_torch(module)
    before = net([1])
    module[0].weight.data += 1
    assert module[1].training
    assert net([1]) == before


def test_a_last_softmax_is_dropped_on_request():
    module = chain()
    classifier = nn.Sequential(module, nn.LogSoftmax(1))
    with pytest.raises(xn.Unsupported, match="drop_softmax=True"):
        xn.from_torch(classifier)
    assert xn.from_torch(classifier, drop_softmax=True).layers == xn.from_torch(module).layers


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (nn.Sequential(nn.ReLU(), nn.GELU()), "GELU 1: the operator 'gelu' is not supported"),
        (Calling(lambda x: x if x.sum() > 0 else -x), "cannot trace"),
        (Calling(lambda x: x * x), "depends on the inputs"),
        (Calling(lambda x: x.max(1)[1]), "indices"),
        (Calling(lambda x: x.to(torch.int32)), "anything but floats"),
        (Calling(lambda x: F.dropout(x)), "random"),
        (Calling(changed_under_a_view), "changed in place"),
        (Calling(lambda x: x.double().relu_() + x), "changed in place"),
        (nn.BatchNorm2d(2, track_running_stats=False), "no running statistics"),
        (Calling(lambda x: x.softmax(1)[:, 1]), "picks among"),
        (nn.Softmax(0), "it is constant"),
        (nn.LazyLinear(2), "lazy module"),
        (nn.BatchNorm1d(2), "fails on an input of shape"),
        (nn.Linear(4, 2), "do not multiply"),
        (chain().state_dict(), "takes a torch.nn.Module"),
    ],
)
def test_refusals_name_the_cause(module, message):
    with pytest.raises(xn.InputError, match=message):
        xn.from_torch(module, IMAGE)


def test_a_convolution_needs_a_shape():
    with pytest.raises(xn.InputError, match="give input_shape"):
        xn.from_torch(nn.Sequential(nn.Conv1d(1, 1, 2), nn.Linear(3, 1)))


def test_torchs_own_onnx_export_loads(tmp_path):
    block = Calling(residual, nn.Conv2d(2, 2, 3, padding=1), trained(nn.BatchNorm2d(2)))
    head = Calling(lambda x, f: f(x.view(x.size(0), -1)), nn.Linear(24, 2))
    module = nn.Sequential(block, nn.ZeroPad2d(1), nn.MaxPool2d(2), head).eval()
    options = {"dynamo": False, "input_names": ["x"], "dynamic_axes": {"x": [0]}}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(module, (torch.zeros(IMAGE),), tmp_path / "m.onnx", **options)
    assert_agrees(tmp_path / "m.onnx")


@given(reference.networks(kinds=DYADIC_KINDS, numbers=DYADIC))
def test_an_exported_module_is_the_same_function(net):
    with warnings.catch_warnings(action="error"):
        module = xn.to_torch(net, dtype=torch.float64)
    points = torch.randint(-2, 3, (6, net.input_count)).double()
    expected = net.evaluate(points)
    assert [tuple(map(Fraction, row)) for row in module(points).tolist()] == expected
    assert xn.from_torch(module, (1, net.input_count)).evaluate(points) == expected


def test_export_rounds_only_on_request():
    with pytest.raises(xn.Unsupported, match="allow_rounding=True"):
        xn.to_torch(xn.Network.from_expression("2*relu(x/3)"))
    with pytest.warns(xn.RoundingWarning, match="1 of the network's numbers"):
        module = xn.to_torch(xn.Network.from_expression("2*relu(x/3)"), allow_rounding=True)
    assert [type(part) for part in module] == [nn.Linear, nn.ReLU, nn.Linear]


SAVERS = {"m.pt": torch.save, "m.safetensors": safetensors.torch.save_file}
LOADERS = {"m.pt": torch.load, "m.safetensors": safetensors.torch.load_file}


@pytest.fixture(params=SAVERS)
def load_state(request, tmp_path):
    def load(state, **options):
        SAVERS[request.param](state, tmp_path / request.param)
        return xn.load(tmp_path / request.param, **options)

    return load


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_a_state_dict_keeps_its_bits(load_state, dtype):
    module = nn.Sequential(*(each for _ in range(7) for each in (nn.Linear(2, 2), nn.ReLU())))
    module = module[:-1].to(dtype)
    net = load_state(module.state_dict(), activation="relu", layers=[*map(str, range(0, 14, 2))])
    assert net == xn.from_torch(module)


def test_the_sizes_settle_the_order_of_layers(load_state):
    parts = OrderedDict(input=nn.Linear(3, 4), act=nn.Tanh(), hidden=nn.Linear(4, 2))
    module = nn.Sequential(parts)
    state = dict(sorted(module.state_dict().items()))
    assert load_state(state, activation="tanh").layers == xn.from_torch(module).layers


def test_an_activation_and_an_order_that_is_not_settled_are_asked_for(load_state):
    state = {"out.weight": torch.ones(1, 1), "out.bias": torch.ones(1)}
    state["hidden.weight"] = -torch.ones(1, 1)
    with pytest.raises(xn.InputError, match=r"do not settle the order.*--layers=hidden,out"):
        load_state(state, activation="relu")
    with pytest.raises(xn.InputError, match="--activation=relu"):
        load_state(state, layers=["hidden", "out"])
    net = load_state(state, layers=["hidden", "out"], activation="relu")
    assert net.evaluate([-1, 1]) == [(2,), (1,)]


def test_a_single_layer_needs_no_activation(load_state):
    assert load_state({"weight": torch.tensor([[2.0]])})([-1]) == (-2,)


def test_a_layer_is_left_out_only_by_name(load_state):
    heads = {"body": nn.Linear(3, 4), "actor": nn.Linear(4, 2), "critic": nn.Linear(4, 1)}
    state = nn.ModuleDict(heads).state_dict() | {"log_std": torch.zeros(2, dtype=torch.bool)}
    options = {"activation": "relu", "layers": ["body", "actor"]}
    for named, message in [([], "'log_std'"), (["log_std"], "'critic'"), (["act"], "no 'act'")]:
        with pytest.raises(xn.InputError, match=message):
            load_state(state, **options, leave_out=named)
    net = load_state(state, **options, leave_out=["critic", "log_std"])
    assert net.notes == ("the tensors of critic, log_std were left out",)
    actor = nn.Sequential(heads["body"], nn.ReLU(), heads["actor"])
    assert net.layers == xn.from_torch(actor).layers


def test_tensors_beside_a_state_dict_are_left_out_only_by_name(tmp_path):
    first, second, path = chain(), chain(), tmp_path / "m.pt"
    optimizer = torch.optim.SGD(first.parameters(), momentum=0.5)
    (loss := first(torch.ones(3)).sum()).backward()
    optimizer.step()
    saved = {"model": first.state_dict(), "opt": optimizer.state_dict(), "loss": loss.detach()}
    for key, more in [("mean", [torch.ones(3)]), ("net", second.state_dict())]:
        torch.save(saved | {key: more}, path)
        with pytest.raises(xn.InputError, match=f"tensors under '{key}'.*--leave-out"):
            xn.load(path, activation="relu")
        net = xn.load(path, activation="relu", leave_out=[key])
        assert net.layers == xn.from_torch(first).layers
        assert f"the tensors of {key}, opt, loss were left out" in net.notes
    net = xn.load(path, activation="relu", leave_out=["model"])
    assert net.layers == xn.from_torch(second).layers


@pytest.mark.parametrize("part", [nn.BatchNorm1d(2), nn.Conv1d(1, 1, 1), nn.PReLU()])
@pytest.mark.parametrize("layers", [None, ["0", "2"]])
def test_a_state_dict_of_other_layers_is_refused(load_state, part, layers):
    module = nn.Sequential(nn.Linear(2, 2), part, nn.Linear(2, 1))
    with pytest.raises(xn.Unsupported, match=r"not part of a linear layer.*from_torch"):
        load_state(module.state_dict(), activation="relu", layers=layers)


@pytest.mark.parametrize("name", SAVERS)
def test_a_saved_state_dict_fits_the_exported_module(tmp_path, name):
    net = xn.Network.random([3, 4, 2])
    xn.save(net, tmp_path / name)
    module = xn.to_torch(xn.Network.random([3, 4, 2], seed=1))
    module.load_state_dict(LOADERS[name](tmp_path / name))
    assert xn.from_torch(module) == net


def test_a_checkpoint_in_the_old_format(tmp_path):
    module, path = chain(), tmp_path / "m.pth"
    checkpoint = {"epoch": 3, "model_state_dict": module.state_dict()}
    torch.save(checkpoint, path, _use_new_zipfile_serialization=False)
    assert xn.load(path, activation="relu").layers == xn.from_torch(module).layers


class Touching:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_nothing_is_unpickled_freely(tmp_path):
    for content in (chain(), {"weight": Touching(tmp_path / "ran")}):
        torch.save(content, tmp_path / "m.pt")
        with pytest.raises(xn.Unsupported, match=r"could run code: save module.state_dict"):
            xn.load(tmp_path / "m.pt")
    assert not (tmp_path / "ran").exists()


def test_huge_claims_are_refused(tmp_path):
    torch.save({"weight": torch.zeros(1).expand(10**6, 10**6)}, tmp_path / "view.pt")
    with zipfile.ZipFile(tmp_path / "bomb.pt", "w") as archive:
        archive.writestr("m/data/0", b"0")
        archive.filelist[0].file_size = 2**31
    for name in ("view.pt", "bomb.pt"):
        with pytest.raises(xn.LimitError, match="past the limit"):
            xn.load(tmp_path / name)
    entry = {"dtype": "F32", "shape": [10**6, 10**6], "data_offsets": [0, 4 * 10**12]}
    header = json.dumps({"weight": entry}).encode()
    (tmp_path / "m.safetensors").write_bytes(len(header).to_bytes(8, "little") + header)
    with pytest.raises(xn.InputError, match="damaged"):
        xn.load(tmp_path / "m.safetensors")


@pytest.mark.parametrize("name", SAVERS)
def test_a_file_cut_short_is_refused(tmp_path, name):
    SAVERS[name](chain().state_dict(), path := tmp_path / name)
    whole = path.read_bytes()
    for length in range(0, len(whole), len(whole) // 9):
        path.write_bytes(whole[:length])
        with pytest.raises(xn.InputError, match=name):
            xn.load(path)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (x > 0) + (x > 1),
        lambda x: (x > 0) + True,
        lambda x: (x > 0).add_(x > 1),
        lambda x: torch.cat([x > 0, x > 1]).split(1)[0] + torch.tensor([True, False]),
        lambda x: x.type_as(x > 0),
        lambda x: x.to((x > 0).dtype),
        lambda x: (x > 0).sum().type_as(x > 0),
    ],
)
def test_booleans_and_integers_are_not_taken_for_reals(function):
    with pytest.raises(xn.Unsupported, match=r"booleans|cast"):
        xn.from_torch(Calling(function), (1, 2))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (x > 0).float() + (x > 1),
        lambda x: (x > 0) * 2 + (x > 1),
        lambda x: (x > 0).sum(1) + (x > 1).sum(1),
        lambda x: (x > 0).to(x.dtype) + (x > 1).type_as(x),
        lambda x: (x > 0).to("cpu") / 2 + x,
    ],
)
def test_arithmetic_on_comparisons_is_read(function):
    point = torch.tensor([[2.5, -1.5]])
    expected = function(point).ravel().tolist()
    assert list(xn.from_torch(Calling(function), (1, 2))(point[0])) == expected


def test_wrong_arguments_of_the_conversions_are_explained():
    net = xn.Network.from_expression("x")
    for use, message in [
        (lambda: xn.from_torch(nn.Linear(2, 2, device="meta")), "meta device"),
        (lambda: xn.from_torch(nn.BatchNorm1d(2, device="meta"), (1, 2)), "meta device"),
        (lambda: xn.from_torch(Calling(lambda x: x + torch.tensor(1j).conj()), [1]), "real"),
        (lambda: xn.from_torch(nn.Softmax(1), (1, 2), drop_softmax=np.zeros(2)), "drop_softmax"),
        (lambda: xn.to_torch(net, dtype=10**5000), "dtype"),
    ]:
        with pytest.raises(xn.InputError, match=message):
            use()
