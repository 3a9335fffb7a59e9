"""Small random claims and steps, and a slow judge that is written straight from the manual."""

import functools
import itertools
import math
from fractions import Fraction

from exactnn.certificates.networks.circuit import variables
from exactnn.certificates.networks.claims import CLAIMS

NUMBERS = ["-2", "-1", "-1/2", "0", "1/3", "1/2", "1", "2"]
HOLDS = {
    "<=": lambda s, t: s <= t,
    "<": lambda s, t: s < t,
    ">=": lambda s, t: s >= t,
    ">": lambda s, t: s > t,
}
NEGATION = {"<=": ">", "<": ">=", ">=": "<", ">": "<="}
NEAR, FAR = Fraction(1, 10**40), 10**80


def random_claim(rng, is_grid):
    """A property of a network with two inputs, without its tree."""
    kinds = rng.choices(["relu", "relu", "abs", "step>", "step>="], k=2)
    layers = [
        {
            "weights": [rng.choices(NUMBERS, k=2) for _ in range(2)],
            "bias": rng.choices(NUMBERS, k=2),
            "activation": kind,
        }
        for kind in kinds
    ]
    inputs = ["a", "b"]
    net = {"format": "exactnn.network", "version": 1, "inputs": inputs, "layers": layers}

    def row(key):
        weights = dict(zip("01", rng.choices(NUMBERS, k=2)))
        return {key: weights, "bias": rng.choice(NUMBERS), "strict": rng.random() < 0.5}

    case = {
        "box": [[rng.choice(["-1", "-2/3", None]), rng.choice(["1", "0", None])] for _ in inputs],
        "where": [row("x") for _ in range(rng.randrange(2))],
        "clauses": [[row("y") for _ in range(rng.randint(1, 2))] for _ in range(rng.randint(1, 2))],
    }
    case |= {"step": rng.choice(["1", "1/2"])} if is_grid else {}
    asked = {"format": "exactnn.property", "version": 1, "inputs": 2, "cases": [case]}
    header = {"format": "exactnn.certificate", "version": 2, "kind": "property"}
    return header | {"networks": [net | {"outputs": [4, 5]}], "property": asked}


def dense_claim(rng, denominator, size):
    """One with six inputs and four layers of six ReLUs, whose weights are up to ``size``."""

    def row():
        return [
            f"{rng.randint(-size * denominator, size * denominator)}/{denominator}"
            for _ in range(6)
        ]

    claim = random_claim(rng, is_grid=False)
    layers = [
        {"weights": [row() for _ in range(6)], "bias": row(), "activation": "relu"}
        for _ in range(4)
    ]
    claim["networks"][0] |= {"inputs": list("abcdef"), "layers": layers, "outputs": [28, 29]}
    clauses = [[{"y": {"0": "1", "1": "-1"}, "bias": "1/3", "strict": False}]]
    claim["property"] |= {"inputs": 6, "cases": [{"clauses": clauses}]}
    return claim


class Model:
    """A range is a list of conditions (relation, t). Suprema are found by trying points."""

    def __init__(self, claim):
        _, circuit, (self.case,) = CLAIMS["property"](claim)
        self.first, later = circuit.first_gate, variables(circuit, self.case)
        self.kinds = ["linear"] * self.first + [each.kind for each in later]
        self.rows = [{}] * self.first
        self.rows += [{v: Fraction(w, d) for v, w in terms.items()} for _, terms, d in later]
        self.root = [((">=", 1), ("<=", 1))] + [()] * len(self.rows[1:])
        for v, ends in enumerate(self.case.domain.box, 1):
            self.root[v] = tuple((r, t) for r, t in zip((">=", "<="), ends) if t is not None)
        numbers = itertools.count(len(circuit.sums))
        where, *self.clauses = (
            [(next(numbers), ">" if row.strict else ">=", 0) for row in rows]
            for rows in (self.case.domain.where, *self.case.clauses)
        )
        self.root = narrowed(self.root, where)

    def value(self, v, s):
        return {"linear": s, "relu": max(s, 0), "step": int(s > 0)}[self.kinds[v]]

    def sums_at(self, point):
        sums = [1, *map(Fraction, point)]
        for row in self.rows[self.first :]:
            sums.append(sum(weight * self.value(u, sums[u]) for u, weight in row.items()))
        return sums

    def quantum(self, v):
        if v < self.first:
            return self.case.domain.step if v else 1
        read = [
            (w, 1 if self.kinds[u] == "step" else self.quantum(u)) for u, w in self.rows[v].items()
        ]
        if any(q is None for _, q in read):
            return None
        scale = math.lcm(*((w * q).denominator for w, q in read))
        return Fraction(math.gcd(*(int(w * q * scale) for w, q in read)), scale)

    def terms(self, ranges, rule, given, added):
        c, m = [0] * len(ranges), [0] * len(ranges)
        for v in reversed(range(self.first, len(ranges))):
            low = max((t for r, t in ranges[v] if ">" in r), default=-math.inf)
            high = min((t for r, t in ranges[v] if "<" in r), default=math.inf)
            if rule == "intervals" or self.kinds[v] == "step":
                default = 0
            elif self.kinds[v] == "linear" or (low >= 0 and high > 0):
                default = c[v]
            elif high <= 0:
                default = 0
            elif c[v] > 0 and math.isfinite(high - low):
                default = c[v] * Fraction(high) / (high - low)
            else:
                default = c[v] * (high > -low)
            m[v] = given.get(v, default + added.get(v, 0))
            for u, weight in self.rows[v].items():
                c[u] += m[v] * weight
        return c, m

    def total(self, ranges, c, m, v=None, points=None):
        """The largest sum of the terms at trial points. With ``v``, that one has its own."""
        return sum(
            max(c[u] * self.value(u, s) - m[u] * s for s in (points if u == v else trials(each)))
            for u, each in enumerate(ranges)
            if c[u] or m[u]
        )

    def failing(self, ranges, v, relation, t):
        part, q = (*ranges[v], (NEGATION[relation], t)), self.quantum(v)
        if q is not None:
            multiples = [(s // q + k) * q if q else 0 for s in trials(part) for k in (0, 1)]
            multiples = [s for s in multiples if all(HOLDS[r](s, end) for r, end in part)]
            return multiples and trials(((">=", min(multiples)), ("<=", max(multiples))))
        return trials(part)


@functools.cache
def trials(conditions):
    """Points of a range that are at or near each end and kink, or very far away."""
    marks = [0, *(t for _, t in conditions)]
    points = [-FAR, FAR, *(t + k * NEAR for t in marks for k in (-1, 0, 1))]
    return [s for s in points if all(HOLDS[relation](s, t) for relation, t in conditions)]


def narrowed(ranges, sides):
    ranges = list(ranges)
    for v, relation, t in sides:
        ranges[v] = (*ranges[v], (relation, t))
    return ranges


def flat(items):
    return [str(x) if isinstance(x, Fraction) else x for item in items for x in item]
