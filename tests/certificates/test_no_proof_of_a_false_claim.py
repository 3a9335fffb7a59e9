"""Whatever the checker accepts is true, by z3 and by evaluation."""

import copy
import random
from collections import Counter
from contextlib import suppress
from fractions import Fraction

import z3
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import exactnn as xn
from exactnn.certificates.networks.circuit import Circuit, Position
from exactnn.certificates.networks.claims import CLAIMS
from exactnn.certificates.networks.reading import read_network
from exactnn.certificates.networks.trees import Branch
from tests.certificates.editing import GONE, at, edited, paths
from tests.certificates.random_trees import HOLDS, Model, flat, narrowed, random_claim, trials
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


def random_branch(rng):
    """A branch that is not void, both in the model and in the checker."""
    claim = random_claim(rng, is_grid=rng.random() < 0.4)
    model, (_, circuit, (case,)) = Model(claim), CLAIMS["property"](claim)
    ranges, branch = model.root, Branch(circuit, case)
    for _ in range(rng.choice([3, 40, 80])):
        side = rng.randrange(1, len(ranges)), rng.choice([*HOLDS]), Fraction(rng.choice(NUMBERS))
        if all(map(trials, smaller := narrowed(ranges, [side]))):
            ranges = smaller
            branch.take(["split", *flat([side])])
    return model, ranges, branch


def test_a_step_is_accepted_just_when_the_manual_says_so():
    rng, seen = random.Random(0), Counter()
    for model, ranges, start in (each for _ in range(100) for each in [random_branch(rng)] * 20):
        branch = copy.copy(start)
        vars(branch).update({k: x.copy() for k, x in vars(start).items() if isinstance(x, list)})
        rule, count = rng.choice(["usual", "intervals"]), len(ranges)
        given, added = (
            {
                rng.randrange(1, count): Fraction(rng.choice(NUMBERS))
                for _ in range(rng.randrange(3))
            }
            for _ in range(2)
        )
        c, m = model.terms(ranges, rule, given, added)
        sides = [
            (rng.choice([*added, 1, 2]), rng.choice([*HOLDS]), Fraction(rng.choice(NUMBERS)))
            for _ in range(rng.randrange(3))
        ]
        parts = [(side[0], model.failing(ranges, *side)) for side in sides] or [(None, True)]
        worst = max(model.total(ranges, c, m, v, part) if part else -1 for v, part in parts)
        if rule == "usual" and abs(worst) < 1e-20 and any(x not in (0, y) for x, y in zip(m, c)):
            continue  # A chord may be rounded, so a tie may go either way.
        listed = [flat((v, 4 * x) for v, x in each.items()) for each in (given, added)]
        is_accepted = False
        with suppress(xn.InvalidCertificate):
            branch.take(["bound", rule, -2, *listed, flat(sides)])
            is_accepted = True
        assert is_accepted == (worst < 0)
        seen[is_accepted, abs(worst) < 1e-20] += 1
    assert len(seen) == 4 and min(seen.values()) > 5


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
