"""Ball arithmetic (flint's arb) on units: each result holds the unit's value on all of its ball."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce

from flint import arb, arb_mat, fmpz

from exactnn.exact.linear import integer_matrix, to_fmpq
from exactnn.exact.rationals import Rationals
from exactnn.network.activation import Activation, pieces_of
from exactnn.network.layer import Layer
from exactnn.network.network import Network


def ball(number: Fraction | int) -> arb:
    return arb(to_fmpq(number))


def ball_matrix(matrix: Rationals) -> arb_mat:
    numerators, denominator = integer_matrix(matrix)
    return arb_mat(numerators) / denominator


def ball_sign(value: arb) -> int | None:
    """The sign of every number in the ball, or None if they differ."""
    return 1 if value > 0 else -1 if value < 0 else 0 if value.is_zero() else None


def bits_for(places: int) -> int:
    """A working precision with room to spare for so many decimal places."""
    return 64 + math.ceil(places * math.log2(10))


def decimal_ends(value: arb, places: int) -> tuple[Fraction, Fraction]:
    """Numbers of so many decimal places, at or below and at or above the whole ball."""
    scaled = value * fmpz(10) ** places
    low, high = scaled.lower().floor().unique_fmpz(), scaled.upper().ceil().unique_fmpz()
    return Fraction(int(low), 10**places), Fraction(int(high), 10**places)


def tanh(total: arb) -> arb:
    """It rises, so the ends bound it. arb's own gives up on a wide ball."""
    return total.lower().tanh().union(total.upper().tanh())


def unit_ball(activation: Activation, sums: Sequence[arb]) -> arb:
    total = sums[0]
    match activation.kind:
        case "linear":
            return total
        case "tanh":
            return tanh(total)
        case "sigmoid":
            return (1 + tanh(total / 2)) / 2
        case "max" | "min":
            return reduce(arb.max if activation.kind == "max" else arb.min, sums)
    pieces = pieces_of(activation)
    lines = [
        total * ball(pieces.gains[index]) + ball(pieces.offsets[index])
        for index in possible_pieces(activation, total)
    ]
    return reduce(arb.union, lines)


def possible_pieces(activation: Activation, total: arb) -> range:
    """The linear pieces that a pre-activation within a ball may lie on."""
    pieces = pieces_of(activation)
    signs = {kink: ball_sign(total - ball(kink)) for kink in pieces.kinks}
    first = pieces.holding(lambda kink: -1 if signs[kink] is None else signs[kink])
    last = pieces.holding(lambda kink: 1 if signs[kink] is None else signs[kink])
    return range(first, last + 1)


def weighted_balls(weights: arb_mat, layer: Layer, values: list[list[arb]]) -> list[list[arb]]:
    """Rows by points: a layer's weights times its sources, out of all values by points."""
    flat = [entry for source in layer.sources.tolist() for entry in values[source]]
    return (weights * arb_mat(len(layer.sources), len(values[0]), flat)).tolist()


def value_balls(network: Network, points: Rationals) -> list[list[arb]]:
    """Values by points, at flint's working precision. There is at least one input."""
    values = ball_matrix(points.T).tolist()
    for layer in network.layers:
        products = weighted_balls(ball_matrix(layer.dense_weights()), layer, values)
        biases = map(ball, layer.bias.fractions())
        sums = [[entry + bias for entry in row] for row, bias in zip(products, biases)]
        for activation, start in zip(layer.activations, layer.row_starts.tolist()):
            own = zip(*sums[start : start + activation.arity])
            values.append([unit_ball(activation, column) for column in own])
    return values
