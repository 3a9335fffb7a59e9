"""The exact values of a network with smooth units, and their signs.

A value is a rational combination of *atoms*, each a function of an earlier such combination.
Since sigmoid(z) = (1 + tanh(z/2))/2 and tanh is odd, tanh(z) up to the sign of z is the only atom
that smooth units need. So sigmoid(0) is 1/2, and sigmoid(z) + sigmoid(-z) is 1, with no rounding.
Any other sign is read off ever smaller balls, up to a limit, past which it is reported as unknown.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np
from flint import arb, ctx

from exactnn.base.budget import Budget, check_time
from exactnn.exact.rationals import Rationals
from exactnn.network import balls
from exactnn.network.activation import Activation, pieces_of
from exactnn.network.builder import Form, of_node, units_over
from exactnn.network.network import Network

MAX_BITS = 2**16
"""The precision at which a sign that is still not known is given up."""

UNDECIDED = 2
"""Stands in an array of signs for one that is not known."""

_HALF = Fraction(1, 2)


class Atom(NamedTuple):
    kind: Literal["tanh", "abs", "sign>", "sign>="]
    """All but tanh arise only where the sign of the argument is not known."""
    argument: Form
    logistic: bool = False
    """Whether it came from a sigmoid, as which it is then written."""


class Reals:
    """Numbers as forms in atoms. Equal atoms are one, so that they cancel."""

    def __init__(self) -> None:
        self.atoms: list[Atom] = []
        self._known: dict[object, int] = {}
        self._balls: dict[int, list[arb]] = {}

    def __getstate__(self) -> dict[str, object]:
        """flint's balls do not pickle, and they are only a cache."""
        return vars(self) | {"_balls": {}}

    def evaluate(
        self, network: Network, point: Sequence[Fraction]
    ) -> tuple[list[Form], list[Sequence[Form]]]:
        """Every value of the network at a point, and the pre-activations of each unit."""
        values, sums = [Form({}, Fraction(number)) for number in point], []
        for unit in units_over(network, values):
            sums.append(unit.rows)
            values.append(self.unit(unit.activation, unit.rows))
        return values, sums

    def unit(self, activation: Activation, sums: Sequence[Form]) -> Form:
        total = sums[0]
        if activation.kind == "tanh":
            return self._tanh(total, logistic=False)
        if activation.kind == "sigmoid":
            return (self._tanh(total * _HALF, logistic=True) + 1) * _HALF
        if activation.kind in ("max", "min"):
            for other in sums[1:]:
                gap = self._abs(total - other)
                total = (total + other + (gap if activation.kind == "max" else -gap)) * _HALF
            return total
        if activation.is_threshold:
            side = self._side(total, activation.strict)
            return side if activation.kind == "sign" else (side + 1) * _HALF
        pieces = pieces_of(activation)
        value = total * pieces.gains[0] + pieces.offsets[0]
        for kink, change in pieces.bends:
            value += (total - kink + self._abs(total - kink)) * (_HALF * change)
        return value

    def sign(self, form: Form) -> int | None:
        """-1, 0 or 1, or None if ``MAX_BITS`` bits do not tell."""
        flip = 1
        # tanh keeps the sign of its argument, however small.
        while len(form.terms) == 1 and not form.constant and self._all_tanh(form):
            ((node, weight),) = form.terms.items()
            form, flip = self.atoms[node].argument, flip if weight > 0 else -flip
        # And it stays strictly between -1 and 1, however large.
        if self._all_tanh(form) and abs(form.constant) >= sum(map(abs, form.terms.values())):
            return flip * ((form.constant > 0) - (form.constant < 0))
        for bits in precisions(64):
            if (sign := balls.ball_sign(self.ball(form, bits))) is not None:
                return flip * sign
        return None

    def ends(self, form: Form, places: int) -> tuple[Fraction, Fraction]:
        """The number twice if it is rational, else two decimals that hold it between them.

        They are at most 2 in the last place apart, unless ``MAX_BITS`` bits are too few for that.
        """
        if not form.terms:
            return form.constant, form.constant
        for bits in precisions(balls.bits_for(places)):
            with ctx.workprec(bits):
                low, high = balls.decimal_ends(self.ball(form, bits), places)
            if (high - low) * 10**places <= 2:
                break
        if any(self.atoms[node].kind == "abs" for node in form.terms):
            return low, high
        reach = sum(map(abs, form.terms.values()))
        return max(low, form.constant - reach), min(high, form.constant + reach)

    def ball(self, form: Form, bits: int) -> arb:
        known = self._balls.setdefault(bits, [])
        with ctx.workprec(bits):
            for atom in self.atoms[len(known) : 1 + max(form.terms, default=-1)]:
                check_time()
                total = _combined(atom.argument, known)
                if atom.kind == "tanh":
                    known.append(balls.tanh(total))
                else:
                    known.append(abs(total) if atom.kind == "abs" else total.sgn())
                    if total.is_zero():  # A sign unit takes -1 or 1 at zero.
                        known[-1] = arb({"abs": 0, "sign>": -1, "sign>=": 1}[atom.kind])
            return _combined(form, known)

    def _all_tanh(self, form: Form) -> bool:
        return all(self.atoms[node].kind == "tanh" for node in form.terms)

    def _tanh(self, form: Form, logistic: bool) -> Form:
        leading = form.terms[min(form.terms)] if form.terms else form.constant
        if not leading:
            return Form()
        flip = 1 if leading > 0 else -1
        return self._atom(Atom("tanh", form * flip, logistic)) * flip

    def _abs(self, form: Form) -> Form:
        sign = self.sign(form)
        return self._atom(Atom("abs", form)) if sign is None else form * sign

    def _side(self, form: Form, strict: bool) -> Form:
        sign = self.sign(form)
        if sign is None:
            return self._atom(Atom("sign>" if strict else "sign>=", form))
        return Form({}, Fraction(sign or (-1 if strict else 1)))

    def _atom(self, atom: Atom) -> Form:
        key = (atom.kind, frozenset(atom.argument.terms.items()), atom.argument.constant)
        node = self._known.setdefault(key, len(self.atoms))
        if node == len(self.atoms):
            self.atoms.append(atom)
        return of_node(node)


def _combined(form: Form, atoms: list[arb]) -> arb:
    terms = (balls.ball(weight) * atoms[node] for node, weight in form.terms.items())
    return sum(terms, balls.ball(form.constant))


def precisions(least: int) -> Iterator[int]:
    bits = least
    while bits < MAX_BITS:
        yield bits
        bits *= 4
    yield max(least, MAX_BITS)


def compare_values(
    network: Network,
    points: Rationals,
    levels: Sequence[tuple[int, Fraction]],
    budget: Budget | None = None,
) -> np.ndarray:
    """Points by pairs (value, level): the proved sign of value - level, or ``UNDECIDED``."""
    budget = budget or Budget()
    signs = np.full((len(points), len(levels)), UNDECIDED)
    step = max(1, 2**16 // network.value_count)
    for start in range(0, len(points) if network.input_count else 0, step):
        budget.check()
        with ctx.workprec(64):
            values = balls.value_balls(network, points[start : start + step])
            for column, (value, level) in enumerate(levels):
                mark = balls.ball(level)
                found = [balls.ball_sign(entry - mark) for entry in values[value]]
                signs[start : start + step, column] = [UNDECIDED if s is None else s for s in found]
    for row in np.flatnonzero((signs == UNDECIDED).any(axis=1)):
        budget.check()
        reals = Reals()
        forms, _ = reals.evaluate(network, points[row].fractions().tolist())
        found = [reals.sign(forms[value] - level) for value, level in levels]
        signs[row] = [UNDECIDED if sign is None else sign for sign in found]
    return signs
