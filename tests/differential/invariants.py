"""Changes to a case that must change no answer. They reach sizes that no oracle does."""

from copy import deepcopy
from fractions import Fraction

import exactnn as xn
from exactnn.search.choice import Method, using
from tests.differential import product
from tests.differential.cases import HAIR
from tests.differential.questions import NUDGES, TIMEOUT

FACTORS = [Fraction(1), Fraction(3), Fraction(1, 7), Fraction(2**60), HAIR, 1 + HAIR, 1 / HAIR**11]


def _readers(case, value):
    """Each row that reads a value: its layer, its number, and the place of the weight."""
    for layer in case["network"]["layers"]:
        if value in layer["sources"]:
            for row in range(len(layer["bias"])):
                yield layer, row, layer["sources"].index(value)


def _hidden_layers(case):
    """Each with the number of its first value, and the rows of each unit."""
    start = len(case["centre"])
    for layer in case["network"]["layers"][:-1]:
        rows = iter(range(len(layer["bias"])))
        arities = [u.get("arity", 1) if isinstance(u, dict) else 1 for u in layer["activation"]]
        yield layer, start, [[next(rows) for _ in range(arity)] for arity in arities]
        start += len(arities)


def permute_units(case, rng):
    for layer, start, rows in _hidden_layers(case):
        order = rng.sample(range(len(rows)), len(rows))
        layer["activation"] = [layer["activation"][unit] for unit in order]
        for key in ("weights", "bias"):
            layer[key] = [layer[key][row] for unit in order for row in rows[unit]]
        moved = {start + old: start + new for new, old in enumerate(order)}
        for reader in case["network"]["layers"]:
            reader["sources"] = [moved.get(source, source) for source in reader["sources"]]


def rescale_units(case, rng):
    for layer, start, rows in _hidden_layers(case):
        for place, unit in enumerate(layer["activation"]):
            factor = rng.choice(FACTORS)
            for row in rows[place]:
                layer["weights"][row] = [factor * weight for weight in layer["weights"][row]]
                layer["bias"][row] *= factor
            if "low" in unit:
                layer["activation"][place] = unit | {k: factor * unit[k] for k in ("low", "high")}
            if ">" not in unit:
                for reader, row, column in _readers(case, start + place):
                    reader["weights"][row][column] /= factor


def change_inputs(case, rng):
    """Put scale * x[i] + shear * x[j] + shift for each input x[i] in turn."""
    size = len(case["centre"])
    for layer in case["network"]["layers"]:
        missing = [k for k in range(size) if k not in layer["sources"]]
        layer["sources"] = layer["sources"] + missing
        layer["weights"] = [row + [Fraction(0)] * len(missing) for row in layer["weights"]]
    for i in range(size):
        j, scale = rng.randrange(size), rng.choice(FACTORS[:-1]) * rng.choice([1, -1])
        shear, shift = (
            rng.choice([0, 0, 1, Fraction(-2, 3)]) * (i != j),
            rng.choice([0, *FACTORS[:4]]),
        )
        for layer, row, column in _readers(case, i):
            weights = layer["weights"][row]
            layer["bias"][row] += shift * weights[column]
            weights[layer["sources"].index(j)] += shear * weights[column]
            weights[column] *= scale
        for row, _ in case["domain"]:
            row[0] += shift * row[1 + i]
            row[1 + j] += shear * row[1 + i]
            row[1 + i] *= scale


def _answers(case):
    network, domain = product.network(case), product.domain(case)
    if domain.is_empty:
        return "empty"
    best = xn.maximize(network, domain, timeout=TIMEOUT)
    assert best.status != "timeout"
    return xn.count_faces(network, domain, timeout=TIMEOUT), best.status, best.value


def invariance(case, rng):
    changed = deepcopy(case) | {"style": "changed"}
    change = rng.choice([permute_units, rescale_units, change_inputs])
    change(changed, rng)
    assert _answers(changed) == _answers(case)
    return change.__name__


def search_against_walk(case, rng):
    """The maximum, and a verdict at or next to it, as a walk of every region finds them."""
    network, domain = product.network(case), product.domain(case)
    if domain.is_empty:
        return "empty"
    with using(Method(walks=True)):
        walked = xn.maximize(network, domain, timeout=TIMEOUT)
    best = xn.maximize(network, domain, timeout=TIMEOUT)
    assert best.status != "timeout"
    if walked.status == "timeout":  # As on a box of side 1e70, where each sign takes integers.
        assert walked.bounds[0] <= best.bounds[0] <= walked.bounds[1]
        return "within the walk's bounds"
    assert (best.status, best.value) == (walked.status, walked.value)
    if best.value is not None:
        nudge, relation = rng.choice(NUDGES), rng.choice([">", ">="])
        row = [-best.value - nudge, *[0] * len(case["centre"]), 1]
        verdict = xn.verify(network, product.claim(case, [[(row, relation)]]), timeout=TIMEOUT)
        is_met = nudge < 0 or (nudge, relation, best.status) == (0, ">=", "attained")
        assert verdict.holds == (not is_met)
    return best.status
