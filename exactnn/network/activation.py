"""The activation functions. ``_KINDS`` defines them, and the rest of this package follows it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt, format_number
from exactnn.exact.rationals import Number
from exactnn.exact.reading import Floats, read_number


class Pieces(NamedTuple):
    """Past k of its kinks, an activation of one argument z is ``gains[k] * z + offsets[k]``."""

    kinks: tuple[Number, ...]
    gains: tuple[Number, ...]
    offsets: tuple[Number, ...]
    on_at_kink: bool = False
    """Whether a kink belongs to the piece on its right."""

    @property
    def bends(self) -> list[tuple[Number, Number]]:
        """Each kink with its change of slope.

        A continuous activation is its first piece plus ``change * relu(z - kink)`` for each.
        """
        return [(kink, b - a) for kink, (a, b) in zip(self.kinks, pairwise(self.gains))]

    def holding(self, side: Callable[[Any], Any]) -> Any:
        """The index of the piece at z, from the signs of ``z - kink`` that ``side`` gives."""
        return sum(side(kink) >= 0 if self.on_at_kink else side(kink) > 0 for kink in self.kinks)


class _Kind(NamedTuple):
    parameters: tuple[str, ...] = ()
    """The fields of Activation that a user gives, in the order in which a formula has them."""
    pieces: Callable[[Activation], Pieces] | None = None
    """None for a smooth activation, and for one of several arguments."""


_KINDS = {
    "linear": _Kind((), lambda a: Pieces((), (1,), (0,))),
    "relu": _Kind((), lambda a: Pieces((0,), (0, 1), (0, 0))),
    "leaky_relu": _Kind(("slope",), lambda a: Pieces((0,), (a.slope, 1), (0, 0))),
    "abs": _Kind((), lambda a: Pieces((0,), (-1, 1), (0, 0))),
    "clip": _Kind(
        ("low", "high"), lambda a: Pieces((a.low, a.high), (0, 1, 0), (a.low, 0, a.high))
    ),
    "max": _Kind(("arity",)),
    "min": _Kind(("arity",)),
    "step": _Kind((), lambda a: Pieces((0,), (0, 0), (0, 1), not a.strict)),
    "sign": _Kind((), lambda a: Pieces((0,), (0, 0), (-1, 1), not a.strict)),
    "sigmoid": _Kind(),
    "tanh": _Kind(),
}

KINDS = tuple(_KINDS)
PARAMETERS = {name: kind.parameters for name, kind in _KINDS.items()}


@dataclass(frozen=True)
class Activation:
    """The function that a unit applies to its pre-activation z, with its parameters.

    Wherever an activation is wanted, its name or a dict will do, as `to_json` gives them:
    ``"relu"``, ``"step>="``, ``{"kind": "clip", "low": 0, "high": 6}``. The name of a threshold
    unit must say whether it fires at 0.

    Attributes
    ----------
    kind : str
        linear, relu, leaky_relu, abs, clip, max, min, step (0 or 1), sign (-1 or 1), sigmoid or
        tanh. The last two are smooth: `enclose` bounds their values, and optima, `verify` and level
        sets see through last ones. Exact evaluation and the other analyses refuse them.
    slope : Fraction
        For leaky_relu, the slope below 0.
    low, high : Fraction
        For clip, the ends of its range.
    strict : bool
        For step and sign, whether it fires on ``z > 0`` and not on ``z >= 0``.
    arity : int
        For max and min, how many consecutive rows of its layer it takes. Other units take one.

    Examples
    --------
    >>> print(Activation("leaky_relu", slope=Fraction(1, 10)), Activation("step", strict=False))
    leaky_relu(slope=1/10) step>=
    """

    kind: str
    slope: Fraction = Fraction(0)
    low: Fraction = Fraction(0)
    high: Fraction = Fraction(1)
    strict: bool = True
    arity: int = 1

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"{excerpt(self.kind)} is no activation: use {', '.join(KINDS)}")
        for name in ("slope", "low", "high"):
            if type(getattr(self, name)) is not Fraction:
                object.__setattr__(self, name, read_number(getattr(self, name), name))
        if self.low > self.high:
            raise InputError(f"clip has low {excerpt(self.low)} above high {excerpt(self.high)}")
        if not isinstance(self.arity, Integral) or self.arity < 1:
            raise InputError(f"arity must be a whole number from 1, not {excerpt(self.arity)}")
        if self.arity != 1 and not is_extreme(self):
            raise InputError(f"a {self.kind} unit takes one row, not {excerpt(self.arity)}")
        object.__setattr__(self, "arity", int(self.arity))

    @property
    def is_smooth(self) -> bool:
        """Whether it has no linear pieces, as sigmoid and tanh."""
        return _KINDS[self.kind].pieces is None and not is_extreme(self)

    @property
    def is_threshold(self) -> bool:
        """Whether it jumps at 0, as step and sign."""
        return self.kind in ("step", "sign")

    def to_json(self) -> str | dict[str, Any]:
        """Its name, or a dict if it has parameters."""
        if self.is_threshold:
            return self.kind + (">" if self.strict else ">=")
        if is_extreme(self):
            return {"kind": self.kind, "arity": self.arity}
        numbers = {name: format_number(getattr(self, name)) for name in PARAMETERS[self.kind]}
        return {"kind": self.kind, **numbers} if numbers else self.kind

    def __str__(self) -> str:
        data = self.to_json()
        if isinstance(data, str):
            return data
        return f"{self.kind}({', '.join(f'{key}={data[key]}' for key in PARAMETERS[self.kind])})"


def is_extreme(activation: Activation) -> bool:
    """Whether it is a max or a min."""
    return activation.kind in ("max", "min")


@lru_cache(maxsize=256)
def pieces_of(activation: Activation) -> Pieces:
    """The linear pieces of an activation that is neither smooth nor a max or min."""
    pieces = _KINDS[activation.kind].pieces
    assert pieces is not None
    return pieces(activation)


def value_at(activation: Activation, sums: Sequence[Fraction]) -> Fraction:
    """The value of a unit that is not smooth, from its pre-activations."""
    if is_extreme(activation):
        return max(sums) if activation.kind == "max" else min(sums)
    pieces = pieces_of(activation)
    index = pieces.holding(lambda kink: sums[0] - kink)
    return sums[0] * pieces.gains[index] + pieces.offsets[index]


def winners(activation: Activation, sums: np.ndarray) -> np.ndarray:
    """Marks the row that each max or min takes, the first on a tie. Units by arity by points."""
    best = sums.argmax(1) if activation.kind == "max" else sums.argmin(1)
    return best[:, None] == np.arange(activation.arity)[:, None]


LINEAR = Activation("linear")
RELU = Activation("relu")

_BY_NAME = {
    str(activation): activation
    for kind in KINDS
    if not PARAMETERS[kind]
    for activation in (Activation(kind, strict=False), Activation(kind))
}
_WITH_PARAMETERS = [kind for kind in KINDS if PARAMETERS[kind]]

ActivationLike = Activation | str | Mapping[str, Any]


def read_activation(given: Any, floats: Floats = "auto") -> Activation:
    """An Activation from itself, its name, or ``{"kind": ..., parameter: ...}``."""
    if isinstance(given, Activation):
        return given
    parameters = dict(given) if isinstance(given, Mapping) else {"kind": given}
    kind: Any = parameters.pop("kind", None)
    name = kind.lower().replace(" ", "") if isinstance(kind, str) else ""
    if name in ("step", "sign"):
        raise InputError(f"say when a {name} unit fires: write '{name}>' or '{name}>='")
    if name not in _BY_NAME and name not in _WITH_PARAMETERS:
        known = ", ".join([*_BY_NAME, *_WITH_PARAMETERS])
        raise InputError(
            f"{excerpt(given if kind is None else kind)} is no activation: use {known}"
        )
    wanted = PARAMETERS.get(name, ())
    if set(parameters) != set(wanted):
        keys = "".join(f', "{key}": ...' for key in wanted)
        raise InputError(f'{name} is written {{"kind": "{name}"{keys}}}, not {excerpt(given)}')
    if name in _BY_NAME:
        return _BY_NAME[name]
    for key in set(wanted) - {"arity"}:
        parameters[key] = read_number(parameters[key], key, floats)
    return Activation(name, **parameters)


def read_activations(given: Any, rows: int, floats: Floats = "auto") -> tuple[Activation, ...]:
    """The units of a layer with so many rows, from one activation for all or a list of each."""
    if isinstance(given, list | tuple):
        return tuple(read_activation(item, floats) for item in given)
    activation = read_activation(given, floats)
    if rows % activation.arity:
        raise InputError(f"{rows} rows cannot be shared among units that take {activation.arity}")
    return (activation,) * (rows // activation.arity)
