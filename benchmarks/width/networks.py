"""Building, evaluating, saving and loading networks."""

import math
from fractions import Fraction
from functools import cached_property

import numpy as np

import exactnn as xn
from benchmarks.harness import need
from benchmarks.width.samples import Parabola, Sample, Weights, is_drawn
from benchmarks.width.timing import Job


def _near(exact, value):
    return math.isclose(exact, value, rel_tol=1e-5, abs_tol=1e-5)


def _gives(times=1, shift=0):
    """The check that a network's last output is this function of the sample's."""
    return lambda made, point, value: _near(made(point)[-1], times * value + shift)


def _wrote(check):
    return lambda _, out, sample: check(xn.load(out), sample.point, sample.value)


class Models(Weights):
    """The same network in other libraries' forms, and a second one to follow it."""

    @cached_property
    def module(self):
        need("torch")
        return xn.to_torch(self.net)

    @cached_property
    def estimator(self):
        need("sklearn")
        from sklearn.neural_network import MLPRegressor

        model = MLPRegressor()
        model.coefs_ = [weights.T for weights, _ in self.layers]
        model.intercepts_ = [bias for _, bias in self.layers]
        model.out_activation_, model.n_features_in_ = "identity", self.shape[0]
        model.n_layers_, model.n_outputs_ = len(self.shape), 1
        return model

    @cached_property
    def double(self):
        return xn.Network.from_expression("2*x")

    @cached_property
    def double_file(self):
        return self.saved(self.double, "double.json")

    @cached_property
    def skipping(self):
        return self.net + xn.Network.from_layers([([[0] * self.shape[0]], [1])])

    @cached_property
    def skipping_file(self):
        return self.saved(self.skipping, "skipping.json")

    @cached_property
    def origin(self):
        return ",".join("0" * self.shape[0])


class Stored(Weights):
    suffix = ""

    @cached_property
    def path(self):
        return self.folder / f"net.{self.suffix}"

    @cached_property
    def stored(self):
        return self.saved(self.net, self.path.name)


def _files(suffix, size):
    sample = type("Stored", (Stored,), {"suffix": suffix})

    def load(path, shape):
        chain = {"activation": "relu", "layers": [str(2 * k) for k in range(len(shape) - 1)]}
        return xn.load(path, **(chain if suffix in ("pt", "safetensors") else {}))

    def holds(_, path, shape, point, value):
        return _near(load(path, shape)(point)[0], value)

    command = "convert {net_file} {path}" * (suffix == "onnx")
    yield Job(f"save: .{suffix}", sample, size, "weights", lambda net, path: xn.save(net, path),
              holds, command, holds)  # fmt: skip
    yield Job(
        f"load: .{suffix}",
        sample,
        size,
        "weights",
        lambda stored, shape: load(stored, shape),
        _gives(),
    )


class Counted(Sample):
    """Constructions whose one parameter is the size."""

    @cached_property
    def planes(self):
        return self.rng.integers(1, 10, (self.size, 3))

    @cached_property
    def plane_options(self):
        return " ".join(f"--plane={x},{y},{bias}" for x, y, bias in self.planes)

    @cached_property
    def counter(self):
        return self.saved(xn.Network.from_expression("relu(x) + 1"), "counter.json")


def _made(check):
    """The check of a construction, for the network that its command wrote."""
    return lambda _, out, sample: check(xn.load(out), sample)


def _construction(name, size, call, check, command, growth="size", sample=Counted):
    command += " --out={out}"
    return Job(name, sample, size, growth, call, check, command, _made(check))


class NewToSympy(Parabola):
    """sympy keeps its last 1,000 results, which would answer a repeat of a small network only."""

    @cached_property
    def net(self):
        from sympy.core.cache import clear_cache

        clear_cache()
        return xn.constructions.piecewise_linear(self.corners)


class Described(Parabola):
    """The same chords as cases, and as the edges of a polygon."""

    @cached_property
    def cases(self):
        return [(f"{k}<=x<={k + 1}", f"{2 * k + 1}x-{k * k + k}") for k in range(self.size)]

    @cached_property
    def case_options(self):
        return " ".join(f"--case={where}:{formula}" for where, formula in self.cases)

    @cached_property
    def ring(self):
        return ";".join(f"{x},{y}" for x, y in self.corners)


def _is_above_the_chords(net, sample):
    x, y = sample.corners[1]
    return net.evaluate([(x, y), (x, y - Fraction(1, 100))]) == [(1,), (0,)]


def _on_a_chord(net, sample):
    return net([sample.size - Fraction(1, 2)])[0] == sample.size**2 - sample.size + Fraction(1, 2)


# fmt: off
JOBS = [
    *_files("json", 6_000), *_files("npz", 100_000), *_files("onnx", 100_000),
    *_files("nnet", 4_000), *_files("pt", 100_000), *_files("safetensors", 100_000),
    Job("Network.from_layers", Weights, 100_000, "weights",
        lambda layers: xn.Network.from_layers(layers), _gives()),
    Job("to_torch", Models, 100_000, "weights", lambda net, module: xn.to_torch(net),
        lambda made, point, value: _near(xn.from_torch(made)(point)[0], value)),
    Job("from_torch", Models, 100_000, "weights", lambda module: xn.from_torch(module), _gives()),
    Job("from_sklearn", Models, 100_000, "weights", lambda estimator: xn.from_sklearn(estimator),
        _gives()),
    Job("Network.evaluate", Weights, 50_000, "weights", lambda net, point: net(point),
        lambda found, value: _near(found[0], value), "eval {net_file} --at={at} --json",
        lambda shown, value: _near(Fraction(shown["output"][0]), value)),
    Job("Network.trace", Weights, 50_000, "weights", lambda net, point: net.trace(point),
        lambda found, value: _near(found.output[0], value)),
    Job("enclose", Weights, 4_000, "weights", lambda net, point: xn.enclose(net, point),
        lambda found, value: _near(found.output[0].low, value)),
    Job("Network.to_json", Weights, 10_000, "weights", lambda net: net.to_json(),
        lambda data, point, value: _near(xn.Network.from_json(data)(point)[0], value),
        "show {net_file} --json",
        lambda data, point, value: _near(xn.Network.from_json(data)(point)[0], value)),
    Job("Network.slice", Models, 20_000, "weights",
        lambda net, point: net.slice([0] * len(point), point),
        lambda line, value: _near(line([1])[0], value),
        "slice {net_file} --point={origin} --point={at} --out={out}",
        lambda _, out, value: _near(xn.load(out)([1])[0], value)),
    Job("add", Weights, 5_000, "weights", lambda net, twin: xn.add(net, twin), _gives(2),
        "build add {net_file} {net_file} --out={out}", _wrote(_gives(2))),
    Job("stack", Weights, 5_000, "weights", lambda net, twin: xn.stack(net, twin), _gives(),
        "build stack {net_file} {net_file} --out={out}", _wrote(_gives())),
    Job("compose", Models, 10_000, "weights", lambda double, net: xn.compose(double, net),
        _gives(2), "build compose {double_file} {net_file} --out={out}", _wrote(_gives(2))),
    Job("scale", Weights, 10_000, "weights", lambda net: xn.scale(net, 3, 1), _gives(3, 1),
        "build scale {net_file} --factor=3 --shift=1 --out={out}", _wrote(_gives(3, 1))),
    Job("flatten", Models, 10_000, "weights", lambda skipping: xn.flatten(skipping), _gives(1, 1),
        "build flatten {skipping_file} --out={out}", _wrote(_gives(1, 1))),
    Job("round_weights", Weights, 3_000, "weights",
        lambda net: xn.round_weights(net, multiples_of=Fraction(1, 2**30)), _gives(),
        "build round {net_file} --multiples-of=1/1073741824 --out={out}", _wrote(_gives())),
    Job("convex_parts", Weights, 1_000, "weights",
        lambda net: xn.convex_parts(net),
        lambda parts, point, net: parts.plus(point)[0] - parts.minus(point)[0] == net(point)[0],
        "convex-parts {net_file} --json"),
    Job("region_bounds", Counted, 2_000, "size", lambda size: xn.region_bounds(2, [size]),
        lambda found, size: found.upper == 1 + size + math.comb(size, 2),
        "region-bounds --inputs=2 --widths={size} --json"),
    Job("Network.from_expression", Parabola, 100, "size",
        lambda text: xn.Network.from_expression(text), _on_a_chord),
    Job("Network.to_sympy", NewToSympy, 60, "size", lambda net: net.to_sympy(),
        lambda found, size: found.subs(dict.fromkeys(found.free_symbols, size)) == size**2),
    Job("plot.network", Parabola, 4, "size",
        lambda net, picture: xn.plot.save(xn.plot.network(net), picture), is_drawn,
        "show {net_file} --plot={picture}", is_drawn),
    _construction("unroll", 100, lambda counter, size: xn.unroll(xn.load(counter), size),
                  lambda net, sample: net([0]) == (sample.size,),
                  "build unroll {counter} --steps={size}"),
    _construction("Network.random", 2_000, lambda size: xn.Network.random([2, size, 1], 1),
                  lambda net, sample: tuple(net.shape) == (2, sample.size, 1),
                  "construct random 2,{size},1"),
    _construction("constructions.maximum", 100, lambda size: xn.constructions.maximum(size),
                  lambda net, sample: net(range(sample.size)) == (sample.size - 1,),
                  "construct maximum {size}"),
    _construction("constructions.tent", 100, lambda size: xn.constructions.tent(size),
                  lambda net, sample: net([Fraction(1, 2**sample.size)]) == (1,),
                  "construct tent {size}"),
    _construction("constructions.folding", 200, lambda size: xn.constructions.folding(2, [size, 2]),
                  lambda net, sample: tuple(net.shape) == (2, sample.size, 2, 1),
                  "construct folding --inputs=2 --widths={size},2"),
    _construction("constructions.spheres", 20, lambda size: xn.constructions.spheres(2, size),
                  lambda net, sample: len(net.shape) == sample.size + 4,
                  "construct spheres --inputs=2 --folds={size}"),
    _construction("constructions.arrangement", 500,
                  lambda planes: xn.constructions.arrangement(planes[:, :2], planes[:, 2]),
                  lambda net, sample: net([1, 1]) == (np.sum(sample.planes),),
                  "construct arrangement {plane_options}"),
    _construction("constructions.piecewise_linear", 300,
                  lambda corners: xn.constructions.piecewise_linear(corners), _on_a_chord,
                  "construct piecewise-linear {corner_options}", sample=Parabola),
    _construction("Network.from_pieces", 10, lambda cases: xn.Network.from_pieces(cases),
                  _on_a_chord, "construct from-pieces {case_options}", sample=Described),
    _construction("Network.from_set", 10,
                  lambda corners: xn.Network.from_set(xn.PolyhedralSet.from_polygon(corners)),
                  _is_above_the_chords, "construct from-set --polygon={ring}", sample=Described),
]
# fmt: on
