"""Each bound of the search by itself, on a box of one point, where only rounding makes it loose."""

from fractions import Fraction

import numpy as np
import pytest
from exactnn.relaxation.clauses import _clip
from exactnn.relaxation.compaction import compact, mark_needed
from exactnn.search.reduction import outer_box, tabulate

import exactnn as xn
from benchmarks import workloads
from exactnn.base.budget import Budget
from exactnn.circuit.lowering import lower
from exactnn.relaxation import bounds as relaxation
from exactnn.relaxation import records as r
from exactnn.search.descent import Descent
from exactnn.search.goal import Goal

SEEDS = range(12)


def table_of(net, box):
    return tabulate(Goal.of_output(net, lower(net), (Fraction(1),), box), outer_box(box), Budget())


def exact_sum(node, index, columns):
    return sum(Fraction(w) * x for w, x in zip(node.entries[r.span(node, index)], columns))


def some_point(seed):
    return [Fraction(x) for x in np.random.default_rng(seed).uniform(-1, 1, 2)]


@pytest.mark.parametrize("scale", np.array([1, 1e-200]))
def test_the_first_table(scale):
    for seed in SEEDS:
        layers = [(w * scale, b * scale) for w, b in workloads.floats((2, 4, 4, 1), seed=seed)]
        layers[-1] = layers[-1][0], 0 * layers[-1][1]
        net, point = xn.Network.from_layers(layers, floats="binary"), some_point(seed)
        root = table_of(net, xn.Box([(x, x) for x in point])).root
        (value,), row = net(point), root.rows[-1]
        assert row["low"] <= value <= row["high"]
        assert root.gates or abs(exact_sum(root, -1, [1, *point]) - value) <= row["error"]


def test_a_box_is_rounded_outwards():
    for end in (Fraction(1, 3), Fraction(1, 10), Fraction(1, 10**400)):
        (low,), (high,) = outer_box(xn.Box([(end, end)]))
        assert low < end < high


@pytest.mark.parametrize("error", [0, 1e-9])
def test_a_node_and_its_compact_form(error):
    """The rows of a wide table, each off by the error, are taken as the true network."""
    for seed in SEEDS:
        net, point = (
            xn.Network.from_layers(workloads.floats((2, 4, 4, 1), seed=seed)),
            some_point(seed),
        )
        table = table_of(net, xn.Box([(-1, 1)] * 2))
        node, scratch = table.root, Descent(table, solves_programs=False).scratch
        node.rows["error"], node.box[:] = error, point
        node.rows["low"], node.rows["high"] = -1e3, 1e3
        columns, sums = [1, *point], []
        for index in range(len(node.rows)):
            sums.append(exact_sum(node, index, columns) + Fraction(error) * (-1) ** seed)
            columns.append(max(sums[-1], 0))
        relaxation.measure_inputs(node, scratch.ranges)
        for gate, row in enumerate(node.rows[: node.gates]):
            relaxation.tighten_gate(node, gate, scratch)
            assert row["low"] <= sums[gate] <= row["high"]
        last = len(node.rows) - 1
        low, high = relaxation.measure_row(node, last, scratch.ranges)
        assert low <= sums[last] <= high
        for sign in (1, -1):
            assert sign * sums[last] <= relaxation.row_maximum(
                node, node.box, last, sign, scratch.form
            )
        multipliers = np.r_[np.zeros(last), 0.3]
        assert sums[last] <= relaxation.proposed_ceiling(node, 0, multipliers, scratch.form)
        node = node._replace(entries=np.tile(node.entries, 2))
        mark_needed(node)
        rows = node.rows.copy()
        assert compact(node, rows, len(node.entries) // 2, scratch.form)[:2] == (0, 1)
        assert abs(exact_sum(node._replace(rows=rows), 0, columns) - sums[last]) <= rows[0]["error"]


def test_clipping_keeps_every_point_within_reach():
    for weight, room in np.random.default_rng(0).normal(size=(40, 2)):
        box, room = np.array([[-0.7], [0.7]]), abs(room) * 1e-13
        _clip(box, np.array([0, weight]), room)
        assert Fraction(box[1, 0]) - Fraction(box[0, 0]) >= Fraction(room) / abs(Fraction(weight))
