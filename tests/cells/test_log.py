"""The walk's log is a proof that the checker accepts."""

import json
import multiprocessing
import random
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from fractions import Fraction

import pytest
from scipy.optimize import linprog

import exactnn as xn
from exactnn.cells import log
from exactnn.cells.cones import Cone, contradiction
from exactnn.search.choice import Method, using
from tests.differential import cases, product

read = xn.Network.from_expression
pytestmark = pytest.mark.usefixtures("compiled")


def proved(result, walks=True, **options):
    """The checked steps of a certificate, and the number of cells that were logged for it."""
    with using(Method(walks=walks)) as work:
        certificate = json.loads(json.dumps(xn.certify(result, **options)))
    xn.check(certificate, workers=1)
    return [step for tree in certificate["trees"] for step in tree], work["logged cells"]


def maximum_of_five():
    return xn.equivalent(xn.constructions.maximum_in_two_layers(5), xn.constructions.maximum(5))


def random_answers(seed):
    """An optimum, an equation, an order, and a property with clauses of several constraints."""
    rng = random.Random(seed)
    inputs, widths = rng.randint(1, 4), [rng.randint(1, 4) for _ in range(rng.randint(0, 3))]
    case = cases.network_case(rng, inputs, widths, 2, bounded=0.5, steps=0.5)
    net, domain = product.network(case), product.domain(case)
    if domain.is_empty:
        return
    best = rng.choice([xn.maximize, xn.minimize])(net, domain, output=0)
    yield best
    first, second = (
        read(text, inputs=["a", "b"]) @ net
        for text in rng.choice(
            [
                ("max(a, b) + min(2*a, 2*b)/2", "a + b + relu(a) - relu(relu(a))"),
                ("max(a, b, 0)", "max(relu(a), relu(b))"),
                ("step(a > 0) + step(b >= 0)", "step(relu(a) > 0) + 1 - step(abs(b) > b)"),
            ]
        )
    )
    yield xn.equivalent(first, second, domain)
    yield xn.dominates(read("min(a, b)") @ net, read("(a + 2*b)/3") @ net, domain)

    def constraint():
        row = [Fraction(rng.randint(-1, 1)) for _ in range(inputs + 3)]
        at = [*case["centre"], *net(case["centre"])]
        row[0] = rng.choice([0, 0, -1]) - sum(w * x for w, x in zip(row[1:], at))
        return row, rng.choice([">", ">="])

    clauses = [[constraint() for _ in range(rng.randint(1, 4))] for _ in range(5)]
    empty = [c for c in clauses if xn.verify(net, product.claim(case, [c])).result == "unsat"]
    if empty:
        yield xn.verify(net, product.claim(case, empty))


def check_random_answers(seed):
    """The number of cells that were logged for each."""
    counts = []
    for answer in random_answers(seed):
        steps, cells = proved(answer)
        assert bool(cells) == bool(steps)
        counts.append(cells)
    return counts


@pytest.mark.parametrize("first", range(0, 60, 20))
def test_random_degenerate_claims(first):
    assert sum(sum(check_random_answers(seed)) for seed in range(first, first + 20)) > 100


def test_reasons_that_leave_their_multipliers_to_the_checker(monkeypatch):
    monkeypatch.setattr("exactnn.cells.reasons._MOST_LISTED", 0)
    assert sum(sum(check_random_answers(seed)) for seed in range(60, 85)) > 100


@pytest.fixture
def short_slices(monkeypatch):
    monkeypatch.setattr(log, "_BATCH", 1)
    monkeypatch.setattr(log, "_SLICE", 0)
    monkeypatch.setattr("exactnn.runtime.jobs.FIRST_SLICE", 0)
    monkeypatch.setattr("exactnn.runtime.jobs.THREAD_SLICE", 0)


def test_claims_that_are_walked_in_many_tasks(short_slices):
    assert sum(sum(check_random_answers(seed)) for seed in range(100, 115)) > 100
    assert proved(maximum_of_five())[1] == 272


def test_the_maximum_of_five_has_a_short_proof():
    steps, cells = proved(maximum_of_five(), walks=None)
    assert cells == 272 and len(steps) < 3000


@pytest.mark.parametrize(
    ("text", "domain", "walks", "is_walked"),
    [
        ("-abs(x) - abs(y)", None, None, True),
        ("-abs(x) - abs(y)", None, False, False),
        ("-abs(x) - abs(y)", [(-1, 1)] * 2, None, False),
        ("-abs(x) - abs(y)", [(-1, 1)] * 2, True, True),
        ("step(x > y) + step(y > x)", [(-1, 1)] * 2, None, True),
        ("abs(2*x - 1) - abs(x)", xn.Grid([(0, 9)]), True, False),
        (" + ".join(f"min(x{k}, 0)" for k in range(7)), None, None, False),
        (" + ".join(f"min(x{k}, 0)" for k in range(7)), None, True, True),
    ],
)
def test_which_proofs_are_walked(text, domain, walks, is_walked):
    assert bool(proved(xn.maximize(read(text), domain), walks)[1]) == is_walked


def test_many_cells_are_left_to_the_search_unless_the_claim_is_an_equation(monkeypatch):
    monkeypatch.setattr("exactnn.search.walked_proof._FEW_CELLS_UNBOUNDED", 3)
    assert not proved(xn.maximize(read("-abs(x) - abs(y)")), None)[1]
    assert proved(maximum_of_five(), None)[1]


def test_a_step_that_is_zero_only_on_a_face_that_is_left_out():
    net = read("step(x > 0) * 2 + step(y > 0) * 2 - 3 * step(x + y > 0)")
    assert proved(xn.maximize(net))[1] and proved(xn.minimize(net))[1]


def test_a_reason_that_reads_many_gates_is_short():
    terms = [f"abs(x - {k})" for k in range(60)]
    halves = [f"2*relu(relu(x - {k}) + 0*x) - x + {k}" for k in range(60)]
    steps, cells = proved(xn.equivalent(read(" + ".join(terms)), read(" + ".join(halves))))
    assert cells == 61 and max(len(step[4]) for step in steps if step[0] == "bound") < 100


@pytest.mark.parametrize(("depth", "is_walked"), [(200, True), (201, False)])
def test_the_deepest_circuit_that_is_walked(depth, is_walked):
    layers = [([[1]], [1], "relu")] * depth
    best = xn.minimize(xn.Network.from_layers(layers), [(-2, 1)])
    assert bool(proved(best)[1]) == is_walked


def test_splits_that_nothing_uses_are_trimmed():
    net = read("-relu(a) - relu(b) - relu(c) + relu(d) - relu(2*d - 1) - relu(d - 2)/2")
    steps, cells = proved(xn.maximize(net))
    assert cells == 32 and Counter(step[0] for step in steps)["split"] <= 3


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_executors(kind):
    spawn = multiprocessing.get_context("spawn")
    with ThreadPoolExecutor(3) if kind == "threads" else ProcessPoolExecutor(1, spawn) as pool:
        assert proved(maximum_of_five(), executor=pool, workers=4)[1] == 272


def test_a_proof_is_resumed_from_its_checkpoint_and_streamed(tmp_path, monkeypatch, short_slices):
    checkpoint, path, counts = tmp_path / "checkpoint", tmp_path / "proof.json", []

    def interrupt(self, tasks):
        if tasks and self.count >= 100 * (len(counts) + 1):
            counts.append(self.count)
            raise KeyboardInterrupt
        return None, ""

    monkeypatch.setattr(log.LoggedWalk, "progress", interrupt)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            xn.certify(maximum_of_five(), checkpoint=checkpoint)
    assert json.loads(checkpoint.read_text())["state"]["count"] == counts[-1] < 272
    with using(Method()) as work:
        xn.certify(maximum_of_five(), checkpoint=checkpoint, path=path)
    assert work["logged cells"] == 272 and xn.check(path).statement.startswith("True")
    with pytest.raises(xn.InputError, match="another question"):
        xn.certify(xn.maximize(read("-abs(x)")), checkpoint=checkpoint)


def test_time_runs_out():
    with pytest.raises(xn.OutOfTime):
        xn.certify(maximum_of_five(), timeout=0)


@pytest.mark.parametrize("seed", range(20))
def test_a_cone_agrees_with_linprog(seed):
    rng, size = random.Random(seed), 2 + seed % 4
    rows = [tuple(rng.randint(-1, 1) for _ in range(size)) for _ in range(rng.randint(1, 8))]
    cone, columns = Cone(rows), list(zip(*rows))
    for _ in range(10):
        form = tuple(rng.randint(-1, 1) for _ in range(size))
        found = cone.express(form)
        assert (found is not None) == linprog([0] * len(rows), A_eq=columns, b_eq=form).success
        if found is not None:
            factor, weights = found
            assert min([factor, *weights.values()]) > 0
            totals = [sum(w * column[k] for k, w in weights.items()) for column in columns]
            assert totals == [factor * entry for entry in form]


def test_a_contradiction_needs_a_strict_row():
    rows = [(0, 1, 0), (0, 0, 1), (0, -2, 0)]
    assert contradiction(rows, [False, True, False]) is None
    weights = contradiction(rows, [True, False, False])
    assert weights.keys() == {0, 2} and weights[0] == 2 * weights[2]
