"""Symmetric spans against flint's rank, and polytopes against Sage, lrs and Normaliz.

Each peer is given as the folder above its ``bin``: ``--path=sage=``, ``lrs=`` and ``normaliz=``.
"""

import json
import math
import re
import subprocess
import tempfile
from fractions import Fraction
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
from flint import fmpz

import exactnn as xn
from benchmarks import workloads
from benchmarks.harness import Case, Measured, in_process, timed
from exactnn.circuit.symmetrizing import Symmetrizer
from exactnn.exact.linear import integer_matrix

_PAIRS = "max(max(a, b) + max(c, d), max(e, f) + max(g, h))"
_read = xn.Network.from_expression


def cases(context):
    for count, rank in [(5, 17), (6, 25), (7, 28)]:
        work = f"orbits and symmetric span, the maximum of {count}"
        yield Case(work, "twice flint's rank, plus 2 s", 1, partial(_span, count, rank))
    for name, make in [
        (
            "both parts of the maximum of 5 in two layers",
            partial(xn.constructions.maximum_in_two_layers, 5),
        ),
        ("the pairwise maxima of 6", partial(_pairwise_maxima, 6)),
        ("both parts of integers 4-8-8-1", partial(_integers, (4, 8, 8, 1), context.seed)),
    ]:
        yield Case(
            f"Newton polytopes and f-vectors, {name}", "Sage", 2, partial(_newton, context, make)
        )
    for count, dimension in [(1000, 3), (200, 4), (30, 6)]:
        name = f"{count + 2 * dimension:,} halfspaces in R^{dimension}"
        rows = _halfspaces(count, dimension, context.seed)
        yield Case(f"vertices, {name}", "lrs", 1, partial(_vertices, context, rows))
        yield Case(f"volume, {name}", "Normaliz", 2, partial(_volume, context, rows))
    work = "volume of f > 0, floats 8-2-1"
    yield Case(work, "Normaliz on its pieces", None, partial(_level_volume, context))


def _span(count, rank):
    names = [f"x{k + 1}" for k in range(count)]
    maximum, writer = _read(f"max({', '.join(names)})"), Symmetrizer(names, is_sorted=True)
    seconds, found = timed(
        lambda: xn.span(maximum, xn.orbits(_PAIRS, count), symmetry="all", workers=1)
    )
    assert xn.check(found.certificate).holds is (count < 7)
    system = writer.network([form for term in found.others for form in writer.sums(term)])
    peer, theirs = timed(integer_matrix(system.layers[-1].dense_weights())[0].rank)
    assert theirs == rank
    return Measured(seconds, 2 * peer + 2)


def _pairwise_maxima(count):
    return _read(" + ".join(f"max(x{i + 1}, x{j + 1})" for i, j in combinations(range(count), 2)))


def _integers(shape, seed):
    return xn.Network.from_layers(workloads.integers(shape, seed))


def _newton(context, make):
    """We start from the network. Sage cannot, so it is handed the vertices."""
    python, net = context.path("sage") / "bin" / "python", make()

    def ours():
        polytopes = xn.convex_parts(net).newton_polytopes()
        return polytopes, [list(each.f_vector) for each in polytopes]

    ours()
    seconds, (polytopes, counts) = timed(ours)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "points.json"
        path.write_text(json.dumps([each.to_json()["vertices"] for each in polytopes]))
        peer = in_process("faces_in_sage", str(path), python)
    assert counts == peer["f_vectors"]
    return Measured(seconds, peer["seconds"])


def _halfspaces(count, dimension, seed):
    """Rows (b, a) of b + a.x >= 0: planes that nearly touch a ball, within a cube."""
    normals = np.random.default_rng(seed).standard_normal((count, dimension))
    normals = np.rint(100 * normals / np.linalg.norm(normals, axis=1, keepdims=True)).astype(int)
    return [*((70, *(-normal).tolist()) for normal in normals), *xn.Box([(-1, 1)] * dimension).rows]


def _measured(rows, name):
    matrix = np.array(rows)

    def ours():
        return getattr(xn.Polyhedron.from_matrices(-matrix[:, 1:], matrix[:, 0]), name)

    ours()
    return timed(ours)


def _run(command, name, text):
    """The time of a program on a file, what it printed, and what it wrote to NAME.out."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / name).write_text(text)
        run = partial(subprocess.run, [*command, path], capture_output=True, text=True, check=True)
        seconds, done = timed(run)
        return seconds, done.stdout + "".join(
            each.read_text() for each in Path(folder).glob("*.out")
        )


def _lines(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def _vertices(context, rows):
    size = f"{len(rows)} {len(rows[0])} integer"
    text = f"polytope\nH-representation\nbegin\n{size}\n{_lines(rows)}end\n"
    peer, printed = _run([context.path("lrs") / "bin" / "lrs"], "polytope.ine", text)
    seconds, vertices = _measured(rows, "vertices")
    last = printed.rpartition("begin")[2]  # It starts again when its numbers overflow.
    listed = (line.split()[1:] for line in last.splitlines() if line.startswith(" 1 "))
    assert set(vertices) == {tuple(map(Fraction, point)) for point in listed}
    return Measured(seconds, peer)


def _in_normaliz(context, rows):
    dimension, turned = len(rows[0]) - 1, [(*row[1:], row[0]) for row in rows]
    text = f"amb_space {dimension}\ninhom_inequalities {len(rows)}\n{_lines(turned)}Volume\n"
    seconds, written = _run([context.path("normaliz") / "bin" / "normaliz", "-x=1"], "p.in", text)
    normalized = re.search(r"volume \(lattice normalized\) = (\S+)", written)[1]
    return seconds, Fraction(*(int(fmpz(part)) for part in normalized.split("/"))) / math.factorial(
        dimension
    )


def _volume(context, rows):
    peer, theirs = _in_normaliz(context, rows)
    seconds, volume = _measured(rows, "volume")
    assert volume == theirs
    return Measured(seconds, peer)


def _level_volume(context):
    net = xn.Network.from_layers(workloads.floats((8, 2, 1), context.seed))
    area = partial(xn.level_set, net, ">", 0, [(-1, 1)] * 8, workers=1)
    times, parts = zip(*(_in_normaliz(context, piece.rows) for piece in area().pieces))
    seconds, volume = timed(lambda: area().volume)
    assert volume == sum(parts)
    return Measured(seconds, sum(times))
