"""The convex parts that bend least."""

import numpy as np
import pytest
from scipy.optimize import linprog

import exactnn as xn
from benchmarks import workloads
from tests.piecewise.regions.test_cell_complex import degenerate

read = xn.Network.from_expression


@pytest.mark.parametrize(
    ("net", "pieces"),
    [
        (read("max(a, b, c, d)"), [4, 1]),
        (xn.constructions.maximum(4), [4, 1]),
        (read("max(min(x, y), min(y, z), min(x, z))"), [3, 3]),
        (read("-abs(x)"), [1, 2]),
        (read("2*x + 1"), [1, 1]),
    ],
)
def test_known_numbers_of_pieces(net, pieces):
    parts = xn.convex_parts(net, minimal=True)
    assert [xn.count_regions(part) for part in (parts.plus, parts.minus)] == pieces
    assert [len(hull.vertices) for hull in parts.newton_polytopes()] == pieces
    assert xn.equivalent(parts.plus - parts.minus, net)
    assert "affine on each activation region" in str(parts)


def least_by_floats(net):
    """Another program: its unknowns are the map of ``minus`` on each region, and then its bends."""
    cells = xn.cell_complex(net)
    walls, size = list(cells.walls), 1 + net.input_count
    first = size * cells.f_vector[-1]
    matrix = np.zeros((len(walls), size, first + len(walls)))
    rows = np.array([wall.hyperplane.row for wall in walls], float)
    norms = np.abs(rows[:, 1:]).sum(axis=1)
    jumps = np.array([float(wall.bend[0]) for wall in walls]) * norms
    for k, wall in enumerate(walls):
        for sign, side in zip((-1, 1), wall.sides):
            matrix[k, :, size * side : size * (side + 1)] = sign * np.eye(size)
        matrix[k, :, first + k] = -rows[k] / norms[k]
    bounds = [(None, None)] * first + [(max(-jump, 0), None) for jump in jumps]
    matrix = matrix.reshape(-1, first + len(walls))
    cost = [0] * first + [2] * len(walls)
    return linprog(cost, A_eq=matrix, b_eq=np.zeros(len(matrix)), bounds=bounds).fun + jumps.sum()


@pytest.mark.parametrize("shape", [(2, 4, 3, 1), (3, 4, 2, 1)])
@pytest.mark.parametrize("make", [workloads.integers, workloads.floats])
def test_the_total_jump_is_that_of_another_program(shape, make):
    net = xn.Network.from_layers(make(shape, 1))
    parts = xn.convex_parts(net, minimal=True)
    assert float(parts.total_jump) == pytest.approx(least_by_floats(net))
    for face in xn.cell_complex(net).faces(shape[0]):
        assert parts.plus(face.point)[0] - parts.minus(face.point)[0] == net(face.point)[0]


def test_degenerate_networks_are_split_exactly():
    for seed in range(25):
        _, net, _ = degenerate(seed)
        parts = xn.convex_parts(net, minimal=True)
        assert xn.equivalent(parts.plus - parts.minus, net)


def test_a_step_is_refused():
    with pytest.raises(xn.Unsupported, match="step"):
        xn.convex_parts(read("step(x > 0)"), minimal=True)
