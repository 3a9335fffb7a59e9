"""Whatever the checker accepts is true, by z3 and by evaluation."""

import itertools
import random
from collections import Counter
from contextlib import suppress
from fractions import Fraction

import pytest
import z3
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import exactnn as xn
from exactnn.certificates.networks.bounds import System, judge
from exactnn.certificates.networks.branch import Branch
from exactnn.certificates.networks.circuit import Circuit, Position
from exactnn.certificates.networks.claims import CLAIMS
from exactnn.certificates.networks.lemmas import Lemmas
from exactnn.certificates.networks.ranges import BOTTOM, TOP
from exactnn.certificates.networks.reading import read_network
from exactnn.certificates.networks.rounded import Rounded
from exactnn.certificates.networks.trees import Judges
from tests.certificates.editing import GONE, at, edited, paths
from tests.certificates.random_trees import (
    HOLDS,
    Model,
    dense_claim,
    flat,
    narrowed,
    random_claim,
    trials,
)
from tests.network import reference
from tests.piecewise import brute_force
from tests.piecewise.brute_force import real, satisfiable

KINDS = ["relu", "abs", "step>", "step>="]
SWAPS = [KINDS, ["<", "<=", ">", ">="], ["maximum", "minimum"], ["attained", "approached"]]
NUMBERS = ["-2", "-1", "-1/2", "0", "1/2", "1", "2"]


def lowered(net):
    circuit = Circuit(net.input_count)
    circuit.add(read_network(net.to_json()), range(net.input_count))
    return circuit


def position_of(circuit, point):
    return Position(circuit, [1, *point], [0] * circuit.first_gate)


@settings(max_examples=150)
@given(reference.networks() | reference.networks(numbers=reference.WIDE))
def test_the_checker_lowers_a_network_to_the_same_function(net):
    circuit = lowered(net)
    for point in reference.some_points(net.input_count):
        assert tuple(map(position_of(circuit, point).leading, circuit.outputs)) == net(point)


def root_of(claim):
    _, circuit, (case,) = CLAIMS["property"](claim)
    system = System(circuit, case)
    return system, Branch(circuit, case, system.one)


def random_branch(rng):
    """A branch that is not void, both in the model and in the checker."""
    claim = random_claim(rng, is_grid=rng.random() < 0.4)
    model, (system, branch) = Model(claim), root_of(claim)
    ranges = model.root
    for _ in range(rng.choice([3, 40, 80])):
        side = rng.randrange(1, len(ranges)), rng.choice([*HOLDS]), Fraction(rng.choice(NUMBERS))
        if all(map(trials, smaller := narrowed(ranges, [side]))):
            ranges = smaller
            branch.take(branch.read(["split", *flat([side])]))
    return model, ranges, system, branch


def random_bound(rng, count):
    """A step as JSON, and its parts."""
    rule = rng.choice(["usual", "intervals"])
    given, added = (
        {rng.randrange(1, count): Fraction(rng.choice(NUMBERS)) for _ in range(rng.randrange(3))}
        for _ in range(2)
    )
    sides = [
        (rng.choice([*added, 1, 2]), rng.choice([*HOLDS]), Fraction(rng.choice(NUMBERS)))
        for _ in range(rng.randrange(3))
    ]
    listed = [flat((v, 4 * x) for v, x in each.items()) for each in (given, added)]
    return ["bound", rule, -2, *listed, flat(sides)], rule, given, added, sides


def is_accepted(function, *arguments):
    with suppress(xn.InvalidCertificate):
        function(*arguments)
        return True
    return False


def test_a_step_is_accepted_just_when_the_manual_says_so():
    rng, seen = random.Random(0), Counter()
    for model, ranges, system, branch in (random_branch(rng) for _ in range(100)):
        rounded = Rounded(system)
        for step, rule, fixed, added, sides in (random_bound(rng, len(ranges)) for _ in range(25)):
            c, m = model.terms(ranges, rule, fixed, added)
            parts = [(side[0], model.failing(ranges, *side)) for side in sides] or [(None, True)]
            worst = max(model.total(ranges, c, m, v, part) if part else -1 for v, part in parts)
            is_tie = abs(worst) < 1e-20
            if is_tie and rule == "usual" and any(x not in (0, y) for x, y in zip(m, c)):
                continue  # A chord may be rounded, so a tie may go either way.
            asked = branch.read(step), branch.lows, branch.highs
            assert is_accepted(judge, system, *asked) == (worst < 0)
            assert rounded.proves(*asked) <= (worst < 0)
            seen[worst < 0, is_tie] += 1
    assert len(seen) == 4 and min(seen.values()) > 5


def test_no_tree_proves_a_false_claim():
    """Branches without the counterexample are given away, and any step may be tried on the rest."""
    rng, taken = random.Random(1), Counter()
    while taken["claims"] < 60:
        claim = random_claim(rng, is_grid=rng.random() < 0.4)
        point = rng.choices(["-1", "-1/2", "0", "1/2", "1"], k=2)
        if not is_accepted(xn.check, claim | {"counterexample": point, "trees": []}):
            continue
        taken["claims"] += 1
        model, (system, branch) = Model(claim), root_of(claim)
        judges, sums = Judges(system), model.sums_at(point)
        cuts = [((s * system.one, False), (s * system.one, True)) for s in sums]
        met = [all(HOLDS[r](sums[v], t) for v, r, t in clause) for clause in model.clauses]
        for _ in range(300):
            bound, *_, sides = random_bound(rng, len(sums))
            others = [["close"], ["suppose", rng.randrange(2)], ["split", *flat(sides[:1])]]
            step = rng.choice([bound] * 9 + others)
            taken[step[0]] += is_accepted(judges.follow, branch, [(0, step)])
            while not branch.is_complete and not all(
                low <= before and after <= high
                for low, (before, after), high in zip(branch.lows, cuts, branch.highs)
            ):
                branch.take(branch.read(["bound", "usual", 0, [], [], []]))
            assert not branch.is_complete
            assert all(branch.left >> k & 1 for k in range(len(met)) if met[k])
    assert min(taken["bound"], taken["split"]) > 500 and taken["suppose"] > 50


@pytest.mark.parametrize("denominator", [1, 2**24, 2**70, 10**6])
@pytest.mark.parametrize("size", [1, 1000])
def test_the_shortcuts_prove_what_has_a_margin_and_nothing_false(denominator, size):
    """Each range ends at one point's value, so the usual bounds are attained at that point."""
    rng, proved = random.Random(denominator), Counter()
    for _ in range(6):
        claim = dense_claim(rng, denominator, size)
        model, (system, branch) = Model(claim), root_of(claim)
        sums = model.sums_at([Fraction(rng.randint(-99, 99), 7) for _ in range(model.first - 1)])
        for v, s in enumerate(sums[1:], 1):
            other = s if v < model.first else s * rng.choice([2, 3, Fraction(1, 3), -1 - v / 8])
            for relation, end in zip((">=", "<="), sorted([s, Fraction(other)])):
                branch.take(branch.read(["split", v, relation, str(end)]))
        rounded = Rounded(system)
        lemmas = Lemmas(rounded)
        for v, sign in itertools.product(range(model.first, len(sums)), (1, -1)):
            ranges = branch.lows.copy(), branch.highs.copy()
            ranges[0][v], ranges[1][v] = BOTTOM, TOP
            margin = Fraction(max(map(abs, sums[: v + 1])), 2**24)
            for relation, end in (("<", sums[v]), ("<=", sums[v] + sign * margin)):
                said = [v, relation if sign > 0 else relation.replace("<", ">"), str(end)]
                step = branch.read(["bound", "usual", 0, [], [v, sign], said])
                in_lanes = lemmas.proved(step.conclusions * 3, *ranges)
                assert len(set(in_lanes)) == 1
                proved[relation, "lanes"] += in_lanes[0]
                proved[relation, "rounded"] += rounded.proves(step, *ranges)
                proved[relation, "exact"] += is_accepted(judge, system, step, *ranges)
    assert not proved["<", "lanes"] + proved["<", "rounded"] + proved["<", "exact"]
    assert proved["<=", "rounded"] == proved["<=", "exact"] > 100
    assert proved["<=", "lanes"] == proved["<=", "exact"] or size > 1


def mutated(certificate, rng):
    """One change that often leaves it well formed: of the claim, the steps, or both."""
    path = rng.choice([*paths(certificate)])
    old = at(certificate, path)
    choices = next((group for group in SWAPS if old in group), [GONE, None, *NUMBERS])
    if isinstance(old, bool | int):
        choices = [not old] if isinstance(old, bool) else [old - 1, old + 1]
    return edited(certificate, {path: rng.choice(choices)})


def output_of(network, x):
    """The z3 term of the output, for networks whose units take one row each."""
    values, previous = list(x), list(range(len(x)))
    for layer in network["layers"]:
        read = [values[k] for k in layer.get("sources", previous)]
        kinds, first = layer["activation"], len(values)
        for index, (weights, bias) in enumerate(zip(layer["weights"], layer["bias"])):
            total = brute_force.affine(weights, bias, read)
            kind = kinds if isinstance(kinds, str) else kinds[index]
            if kind != "linear":
                sides = (brute_force.piece(kind, total, on) for on in (1, 0))
                total = z3.If(total >= 0 if kind == "step>=" else total > 0, *sides)
            values.append(total)
        previous = list(range(first, len(values)))
    return values[network["outputs"][0]]


def is_true(claim):
    (network,) = claim["networks"]
    x = brute_force.variables(len(network["inputs"]))
    inside = []
    for variable, (low, high) in zip(x, claim["domain"].get("box", [])):
        inside += [] if low is None else [variable >= real(low)]
        inside += [] if high is None else [variable <= real(high)]
    for row in claim["domain"].get("where", []):
        terms = row.get("x", {})
        total = brute_force.affine(terms.values(), row["bias"], [x[int(k)] for k in terms])
        inside.append(total > 0 if row["strict"] else total >= 0)
    sign = 1 if claim["sense"] == "maximum" else -1
    height = real(sign * Fraction(claim["weights"][0])) * output_of(network, x)
    if claim["status"] == "unbounded":
        return satisfiable(*inside, height > 10**30)
    top = sign * Fraction(claim["value"])
    return (
        not satisfiable(*inside, height > real(top))
        and satisfiable(*inside, height > real(top - Fraction(1, 10**30)))
        and satisfiable(*inside, height == real(top)) == (claim["status"] == "attained")
    )


@settings(max_examples=25)
@given(st.integers(0, 10**6), brute_force.domains(2))
def test_a_mutated_certificate_proves_nothing_false(seed, domain):
    assume(not domain.is_empty)
    rng = random.Random(seed)
    shapes = [(3, 2), (2, 3), (1, 2)]
    layers = [
        ([rng.choices(NUMBERS, k=n) for _ in range(m)], rng.choices(NUMBERS, k=m))
        for m, n in shapes
    ]
    net = brute_force.network(layers, rng.choices(KINDS, k=2))
    good = rng.choice([xn.maximize, xn.minimize])(net, domain).certificate
    assert is_true(good)
    for _ in range(40):
        changed = mutated(good, rng)
        changed = mutated(changed, rng) if rng.random() < 0.3 else changed
        accepted = None
        with suppress(xn.ExactNNError):
            accepted = xn.check(changed)
        assert accepted is None or is_true(changed)
