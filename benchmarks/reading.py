"""Reading tables and VNN-LIB 2.0 exactly, against the usual readers, which round to floats."""

import gzip
import tempfile
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np

import exactnn as xn
from benchmarks.harness import Case, Measured, need, timed

_COLUMNS = 20
_NAMES = [f"a{k}" for k in range(_COLUMNS)]


def _workbook(path, rows, labels):
    need("openpyxl")
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [[*_NAMES, "label"], *([*row, label] for row, label in zip(rows, labels))]:
        sheet.append(row)
    book.save(path)
    return lambda: list(openpyxl.load_workbook(path, read_only=True).active.values)


def _arff(path, rows, labels):
    from scipy.io.arff import loadarff

    lines = ["@relation r", *(f"@attribute {name} numeric" for name in _NAMES)]
    lines += ["@attribute label {0,1}", "@data"]
    lines += [",".join(map(str, [*row, label])) for row, label in zip(rows, labels)]
    path.write_text("\n".join(lines))
    return lambda: loadarff(path)


def _libsvm(path, rows, labels):
    need("sklearn")
    from sklearn.datasets import load_svmlight_file

    pairs = (" ".join(f"{k}:{value}" for k, value in enumerate(row, 1)) for row in rows)
    path.write_text("\n".join(f"{label} {line}" for label, line in zip(labels, pairs)))
    return lambda: load_svmlight_file(path)


def _packed_csv(path, rows, labels):
    lines = (",".join(map(str, [*row, label])) for row, label in zip(rows, labels))
    path.write_bytes(gzip.compress("\n".join(lines).encode()))
    return lambda: np.loadtxt(path, delimiter=",")


def table(write, suffix, count, seed):
    rng = np.random.default_rng(seed)
    rows, labels = rng.normal(size=(count, _COLUMNS)).round(6), rng.integers(0, 2, count)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"table{suffix}")
        peer, _ = timed(write(path, rows.tolist(), labels.tolist()))
        ours, found = timed(lambda: xn.load_table(path))
    assert np.allclose(found.low.floats(), rows, rtol=1e-15, atol=0)
    return Measured(ours, peer)


def query(inputs, seed):
    need("vnnlib")
    import vnnlib

    lows = [f"{low:.8f}" for low in np.random.default_rng(seed).random(inputs)]
    text = f"(vnnlib-version <2.0>) (declare-network f (declare-input X float32 [{inputs}])"
    text += " (declare-output Y float32 [2]))\n(assert (>= Y[0] Y[1]))\n"
    for k, low in enumerate(lows):
        text += f"(assert (>= X[{k}] {low}))\n(assert (<= X[{k}] 1.0))\n"
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "query.vnnlib")).write_text(text)
        peer, _ = timed(lambda: vnnlib.parse_query_file(str(path)))
        ours, found = timed(lambda: xn.load_property(path))
    assert list(found.cases[0].domain.lows) == list(map(Fraction, lows))
    return Measured(ours, peer)


def cases(context):
    for write, suffix, count, peer in (
        (_workbook, ".xlsx", 5_000, "openpyxl"),
        (_arff, ".arff", 20_000, "scipy's loadarff"),
        (_libsvm, ".libsvm", 20_000, "scikit-learn's load_svmlight_file"),
        (_packed_csv, ".csv.gz", 20_000, "numpy's loadtxt"),
    ):
        measure = partial(table, write, suffix, count, context.seed)
        yield Case(f"read a {count:,} x {_COLUMNS} table from {suffix}", peer, None, measure)
    for inputs in (784, 30_000):
        work = f"read a VNN-LIB 2.0 query of {inputs:,} inputs"
        yield Case(work, "its makers' parser alone", None, partial(query, inputs, context.seed))
