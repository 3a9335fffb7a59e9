"""Tables: separating their classes, threshold functions, and learning."""

import math
from fractions import Fraction
from functools import cached_property

import numpy as np

import exactnn as xn
from benchmarks.width.samples import Sample, is_drawn
from benchmarks.width.tabular import (
    Cloud,
    Flat,
    Lessons,
    Majority,
    Measurements,
    Noise,
    Sectors,
    Square,
    Training,
)
from benchmarks.width.timing import Job

_THRESHOLD_FUNCTIONS = [2, 4, 14, 104, 1882, 94572, 15028134]
"""By the number of variables (OEIS A000609)."""


class Variables(Sample):
    """As many variables as have at most so many threshold functions."""

    about = "up to {:,} functions"

    @cached_property
    def functions(self):
        return max(count for count in _THRESHOLD_FUNCTIONS if count <= self.size)

    @cached_property
    def variables(self):
        return _THRESHOLD_FUNCTIONS.index(self.functions)


class Parabola(Sample):
    """As many points on a parabola as have at most so many labellings."""

    about = "up to {:,} labellings"
    small = 16

    @cached_property
    def count(self):
        return self.size.bit_length() - 1

    @cached_property
    def labellings(self):
        return 2**self.count

    @cached_property
    def points(self):
        return [(k, k * k) for k in range(self.count)]

    @cached_property
    def table_file(self):
        return self.written("x,y\n" + "".join(f"{x},{y}\n" for x, y in self.points), "points.csv")


def _in_decimals(table):
    with xn.print_decimals():
        return table.format()


def _on_table(function, **options):
    return lambda table: function(table, **options)


def _splits(found, sample):
    return sample.splits(found.weights, found.bias)


def _gives_labels(net, points, labels):
    return all(net(x) == (y,) for x, y in zip(points[:50], labels))


def _ranks_labels(found, points, labels):
    net = found.to_network()
    return all(net(x)[y] == max(net(x)) for x, y in zip(points[:50], labels))


def _is_least_squares(fit, points, labels):
    design = np.column_stack([points, np.ones(len(points))])
    return math.isclose(fit.squared_error, np.linalg.lstsq(design, labels)[1][0])


def _numbers_in(path):
    return np.loadtxt(path, delimiter=",", skiprows=1)


def _ask(command):
    return command + " {table_file} --json"


def _picture(name, sample, size, draw, command=""):
    def call(sample, table, picture):
        xn.plot.save(draw(sample), picture)

    return Job(name, sample, size, "rows", call, is_drawn, command, is_drawn)


_WITH_TABLE = "{net_file} --table={table_file} --json"
_WEIGHT = "x1->h1_1"

# fmt: off
JOBS = [
    Job("Table.of", Cloud, 50_000, "rows", lambda points, labels: xn.Table.of(points, labels),
        lambda table, labels: len(table.sides()[0]) == labels.sum()),
    Job("save_table", Cloud, 3_000, "rows", lambda table, out: xn.save_table(table, out),
        lambda _, out, points: np.array_equal(_numbers_in(out)[:, :-1], points)),
    Job("load_table", Cloud, 5_000, "rows", lambda table_file: xn.load_table(table_file),
        lambda table, points: np.array_equal(table.inputs.floats(), points)),
    Job("separate", Cloud, 3_000, "rows", _on_table(xn.separate), _splits, _ask("separate")),
    Job("separate: no plane", Noise, 5_000, "rows", _on_table(xn.separate),
        lambda cut, table: not cut.separable and xn.check(cut.certificate, table)),
    Job("Separation.certificate", Measurements, 200, "rows", lambda cut: cut.certificate,
        lambda made, table: xn.check(made, table),
        "separate {table_file} --certificate={out}", lambda _, out: xn.check(out)),
    # A smaller certificate would fit in the checker's cache of numbers when it is run again.
    Job("check: a separation", Measurements, 500, "rows", lambda certificate: xn.check(certificate),
        lambda proved: proved.kind == "separable"),
    Job("proof", Cloud, 1_000, "rows", lambda certificate: xn.proof(certificate),
        lambda text, cut: str(abs(cut.weights[0])) in text),
    Job("to_lean", Cloud, 1_000, "rows", lambda certificate: xn.to_lean(certificate),
        lambda text, cut: str(abs(cut.weights[0])) in text.split("theorem claim")[1]),
    Job("max_margin", Cloud, 2_000, "rows", _on_table(xn.max_margin), _splits, _ask("margin")),
    Job("max_margin: a kernel", Square, 2_000, "rows", _on_table(xn.max_margin, kernel="poly:2"),
        lambda best, table: best and xn.check(best.certificate, table)),
    Job("weak_separation", Cloud, 2_000, "rows", _on_table(xn.weak_separation), _splits,
        _ask("weak-separation")),
    Job("fewest_to_drop", Noise, 500, "rows", _on_table(xn.fewest_to_drop),
        lambda found: found.count == 1, _ask("drop")),
    Job("linear_fit", Cloud, 2_000, "rows", _on_table(xn.linear_fit), _is_least_squares,
        _ask("fit")),
    Job("lowest_degree", Square, 1_000, "rows", _on_table(xn.lowest_degree),
        lambda found: found.degree == 2, _ask("degree")),
    Job("separate_pairs", Sectors, 2_000, "rows", _on_table(xn.separate_pairs),
        lambda cuts: len(cuts) == 3 and cuts.separable, _ask("classes --by=pairs")),
    Job("separate_from_rest", Sectors, 2_000, "rows", _on_table(xn.separate_from_rest),
        lambda cuts, table: len(cuts) == 3 and xn.check(cuts.certificate, table)),
    Job("linear_machine", Sectors, 1_000, "rows", _on_table(xn.linear_machine), _ranks_labels),
    Job("separate_layer", Cloud, 2_000, "rows", _on_table(xn.separate_layer),
        lambda units, sample: sample.splits(units.weights[0], units.biases[0]), _ask("layer")),
    Job("fence", Square, 1_000, "rows", _on_table(xn.fence),
        lambda found, points, labels: _gives_labels(found.to_network(), points, labels),
        _ask("fence")),
    Job("implements", Cloud, 100_000, "rows", lambda net, table: xn.implements(net, table),
        lambda found, rows: found.holds and found.rows == rows),
    Job("implements: at a level", Cloud, 2_000, "rows",
        lambda net, table: xn.implements(net, table, "1/2"),
        lambda found, rows: found.holds and found.rows == rows),
    Job("weight_ranges", Cloud, 1_000, "rows", lambda net, table: xn.weight_ranges(net, table),
        lambda found, normal: all(int(w) in span for w, span in zip(normal, found.weights)),
        f"weight-ranges {_WITH_TABLE}",
        lambda shown, net, table: shown["units"] == [xn.weight_ranges(net, table).to_json()]),
    Job("truth_table", Majority, 32_768, "cells", lambda net: xn.truth_table(net),
        lambda table, labels: np.array_equal(table.fires[:, 0], labels)),
    Job("threshold_function", Majority, 2_048, "cells", _on_table(xn.threshold_function), _splits,
        _ask("threshold")),
    Job("synthesize", Majority, 256, "cells", _on_table(xn.synthesize),
        lambda found, points, labels: _gives_labels(found.network, points, labels),
        _ask("synthesize")),
    Job("count_threshold_functions", Variables, 10_000, "functions",
        lambda variables: xn.count_threshold_functions(variables),
        lambda count, functions: count == functions, "threshold-count {variables} --json",
        lambda shown, functions: shown["count"] == functions),
    Job("threshold_functions", Variables, 1_000, "functions",
        lambda variables: list(xn.threshold_functions(variables)),
        lambda gates, functions: len({gate.truth_table for gate in gates}) == functions),
    Job("count_dichotomies", Sample, 10, "size_squared",
        lambda size: xn.count_dichotomies([(k, k * k) for k in range(size)]),
        lambda count, size: count == size * (size - 1) + 2),
    Job("shatter", Parabola, 1_024, "labellings", lambda points: xn.shatter(points),
        lambda found, count: found.count == count * (count - 1) + 2, _ask("shatter")),
    Job("print_decimals", Measurements, 100, "rows", _in_decimals,
        lambda text, size: "/" not in text and text.count("\n") == size),
    Job("cover_count", Sample, 1_000, "size_squared", lambda size: xn.cover_count(2 * size, size),
        lambda count, size: count == 2 ** (2 * size - 1)),
    Job("learn", Lessons, 5_000, "rows", _on_table(xn.learn, passes=3),
        lambda run: run.status != "converged" and min(run.errors) >= 1, _ask("learn --passes=3")),
    Job("backpropagate", Training, 300, "rows", _on_table(xn.backpropagate, passes=50),
        lambda run: run.errors[-1] < run.errors[0], _ask("backpropagate --passes=50")),
    Job("gradient", Training, 300, "rows", lambda net, table: xn.gradient(net, table),
        lambda found, squared_error: found.error == squared_error, f"gradient {_WITH_TABLE}"),
    Job("detectors", Training, 500, "rows", lambda net, table: xn.detectors(net, table),
        lambda found, points: len(found.units[0].rows) == (points @ [1, 2] > 0).sum(),
        f"detectors {_WITH_TABLE}"),
    Job("error_curve", Training, 30, "rows", lambda net, table: xn.error_curve(net, table, _WEIGHT),
        lambda curve, squared_error: min(m.error.low for m in curve.minima) <= squared_error,
        f"error-curve {_WITH_TABLE} --weight={_WEIGHT}"),
    Job("unknown_weight", Cloud, 100, "rows",
        lambda net, table: xn.unknown_weight(net, "x1->h1_1").solve(table),
        lambda found, normal: Fraction(int(normal[0])) in found,
        f"unknown-weight {_WITH_TABLE} --weight=x1->h1_1"),
    Job("solve_weights", Cloud, 100, "rows",
        lambda net, table: xn.solve_weights(net, table, ["x1->h1_1", "bias->h1_1"]),
        lambda found, table: xn.implements(found.network, table).holds,
        f"solve-weights {_WITH_TABLE} --unknown=x1->h1_1,bias->h1_1"),
    _picture("plot.separation", Flat, 1_000, lambda s: xn.plot.separation(s.table)),
    _picture("plot.fence", Square, 50, lambda s: xn.plot.fence(s.table)),
    _picture("plot.learning", Noise, 300, lambda s: xn.plot.learning(xn.learn(s.table, passes=3))),
    _picture("plot.updates", Square, 100, lambda s: xn.plot.updates(xn.learn(s.table, passes=1))),
    _picture("plot.error_curve", Training, 20,
             lambda s: xn.plot.error_curve(xn.error_curve(s.net, s.table, _WEIGHT))),
]
# fmt: on
