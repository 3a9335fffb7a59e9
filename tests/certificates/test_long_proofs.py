"""Proofs as streams, and proofs that several processes share."""

import gzip
import json
import subprocess
import tracemalloc
from fractions import Fraction

import pytest

import exactnn as xn
from exactnn.base import files
from exactnn.certificates.networks import trees, workers
from exactnn.certificates.streams import write_certificate
from tests.certificates import test_bad_proofs_about_networks as old
from tests.certificates.editing import edited
from tests.certificates.test_bad_proofs_of_version_2 import CLOSE, FIRST, GOOD, intervals, usual

CLAIM = old.bounds(old.RELU, {"box": [["-1", "1"]]}, high="1") | {"version": 2}


def halving(depth, low=Fraction(-1), high=Fraction(1)):
    """A tree for CLAIM with 2^depth leaves, each of which needs the splits above it."""
    if depth:
        yield ["split", 1, "<=", (middle := (low + high) / 2)]
        yield from halving(depth - 1, low, middle)
        yield from halving(depth - 1, middle, high)
    else:
        yield from (intervals([2, 1], 2, "<=", high), FIRST, intervals([3, 1]), CLOSE)


@pytest.fixture
def path(tmp_path):
    write_certificate(CLAIM, tmp_path / "proof.json", [halving(2)])
    return tmp_path / "proof.json"


@pytest.mark.parametrize("name", ["proof.json", "proof.json.gz"])
def test_every_kind_of_proof_is_one_json_document_that_checks(name, tmp_path):
    several = edited(old.GOOD["unsat"], {"property.cases": old.ASKED["cases"] * 3})
    several["trees"] *= 3
    plane = xn.separate([1], [0]).certificate
    for certificate in (*GOOD.values(), *old.GOOD.values(), several, plane):
        write_certificate(certificate, tmp_path / name)
        with (gzip.open if name.endswith("gz") else open)(tmp_path / name, "rb") as file:
            whole = json.load(file)
        assert {key: whole[key] for key in whole.keys() - {"stream"}} == certificate
        assert xn.check(tmp_path / name) == xn.check(whole) == xn.check(certificate)


def test_memory_does_not_grow_with_the_proof(tmp_path):
    peaks = []
    for depth in (7, 7, 10):
        tracemalloc.start()
        write_certificate(CLAIM, tmp_path / "proof.json", [map(_short, halving(depth))])
        xn.check(tmp_path / "proof.json", workers=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]


def _short(step):
    """With pairs for numbers, since texts are cached."""
    if isinstance(step, Fraction):
        return [step.numerator, 1 - step.denominator.bit_length()]
    return list(map(_short, step)) if isinstance(step, list) else step


def test_only_a_line_is_limited_in_a_stream(path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 500)
    assert path.stat().st_size > 500 and xn.check(path).valid
    text = path.read_text()
    for changed in (
        json.dumps(json.loads(text), indent=1),
        text.replace('["close"', "[" + " " * 500),
    ):
        path.write_text(changed)
        with pytest.raises(xn.LimitError, match="past the limit"):
            xn.check(path)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: json.dumps(json.loads(text), indent=2, sort_keys=True),
        lambda text: text.replace('"1/2"', "0.5").replace("[3,1]", "[3.0, 1e0]") + "\n\n",
        lambda text: text.replace("[3,1]", f"[3,1{'0' * 5000}]"),
    ],
)
def test_a_stream_may_be_saved_in_other_ways(change, path):
    path.write_bytes(change(path.read_text()).encode())
    assert xn.check(path).valid


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("\n]}\n", "", "ends too soon"),
        ("\n]\n]}\n", "", "ends too soon"),
        ("\n]}\n", '\n], "high": "0"}', "line 23: a stream has one step"),
        ("\n]}\n", "\n]}\n[]", "line 24"),
        ('["close"],\n', '["close"],["close"],\n', "line 8"),
        ('["close"],\n', "[close],\n", "line 8"),
        ('["close"],\n', "[NaN],\n", "line 8"),
    ],
)
def test_a_damaged_stream_is_refused_with_its_place(before, after, message, path):
    path.write_text(path.read_text().replace(before, after))
    with pytest.raises(xn.InputError, match=f"proof.json: .*{message}"):
        xn.check(path)


@pytest.mark.parametrize("count", [0, 2])
def test_a_stream_needs_a_tree_for_each_case(count, path):
    write_certificate(CLAIM, path, [halving(1) for _ in range(count)])
    with pytest.raises(xn.InvalidCertificate, match="'trees' must be a list of 1"):
        xn.check(path)


def test_a_damaged_archive_is_refused(tmp_path):
    write_certificate(CLAIM, path := tmp_path / "proof.gz", [halving(4)])
    data = path.read_bytes()
    for damaged in (data[:-9], data[:200] + b"x" + data[201:], gzip.decompress(data)):
        path.write_bytes(damaged)
        with pytest.raises(xn.InputError, match=r"proof\.gz"):
            xn.check(path)


def test_a_search_that_fails_leaves_the_old_file(path):
    def failing():
        yield FIRST
        raise xn.OutOfTime

    with pytest.raises(xn.OutOfTime):
        write_certificate(CLAIM, path, [failing()])
    assert xn.check(path).valid and list(path.parent.iterdir()) == [path]


def test_the_progress_of_a_stream_rises(path):
    write_certificate(CLAIM, path, [halving(9)])
    shares = []
    xn.check(path, progress=lambda done, note: shares.append(done), workers=1)
    assert shares == sorted(shares) and len(set(shares)) > 3 and 0 < shares[-1] <= 1


@pytest.fixture
def children(monkeypatch):
    """Stretches have a few steps. Lists the processes that are started."""
    started, start = [], subprocess.Popen
    monkeypatch.setattr(trees, "_STRETCH", 0)
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1]
    )
    yield started
    assert all(child.poll() is not None for child in started)


def test_other_processes_judge_a_long_proof(children, monkeypatch):
    monkeypatch.delattr(trees.Judges, "_rounded")  # So this process can judge no bound.
    assert xn.check(CLAIM | {"trees": [list(halving(4))]}, workers=2).valid
    assert xn.check(old.GOOD["tent"], workers=2).valid
    assert len(children) == 4


@pytest.mark.parametrize("place", [4, 39, 75])
def test_a_fault_is_found_in_whichever_process_has_it(place, children):
    steps = list(halving(4))
    place = next(k for k in range(place, 99) if steps[k][0] == "bound" and steps[k][5])
    steps[place] = usual([2, 1], 2, "<", steps[place][5][2])
    steps[place + 1] = ["no step"] if place > 9 else steps[place + 1]
    with pytest.raises(xn.InvalidCertificate, match=f"step {place}: .*do not prove"):
        xn.check(CLAIM | {"trees": [steps]}, workers=2)


def test_a_process_that_dies_confirms_nothing(children, monkeypatch):
    monkeypatch.setattr(workers, "_CHILD", "pass")
    steps = list(halving(3))
    assert xn.check(CLAIM | {"trees": [steps]}, workers=2).valid
    with pytest.raises(xn.InvalidCertificate, match="no contradiction"):
        xn.check(CLAIM | {"trees": [[*steps[:-3], usual([])]]}, workers=2)


def test_one_worker_starts_no_process(children):
    assert xn.check(CLAIM | {"trees": [list(halving(3))]}, workers=1).valid and not children
    with pytest.raises(xn.InputError, match="workers"):
        xn.check(GOOD["tent"], workers=0)
