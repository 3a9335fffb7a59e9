"""Deciding a property of a network that ends in sigmoid or tanh, by bracketing its thresholds."""

from collections.abc import Callable
from typing import Any

from exactnn.base.errors import LimitError
from exactnn.base.numerals import format_rounded
from exactnn.exact.rationals import Vector
from exactnn.network.network import Network
from exactnn.properties.property import Property
from exactnn.properties.thresholds import InnerCases
from exactnn.runtime.jobs import Resources

MAX_BRACKET_BITS = 2048
"""The binary places to which an irrational threshold is bracketed before it is given up."""

_FIRST_BITS = 32


def decide_by_brackets(
    verify: Callable[..., Any], network: Network, specification: Property, resources: Resources
) -> tuple[bool | None, Vector | None]:
    """Whether it holds, and a counterexample. ``verify`` decides the piecewise linear questions.

    It holds if the wider cases have no counterexample. One of theirs is checked against the true
    thresholds. If it fails, the narrower cases are searched, and then the brackets shrink. With
    only exact thresholds, the first search is the last.
    """
    inner = InnerCases(specification.cases, network)
    bits, searches = _FIRST_BITS, 0
    while bits <= MAX_BRACKET_BITS:
        for wider in (True, False):
            checkpoint = resources.checkpoint
            verdict = verify(
                inner.network,
                Property(network.input_count, None, inner.bracketed(bits, wider)),
                timeout=resources.budget.remaining,
                workers=resources.workers,
                executor=resources.executor,
                progress=resources.budget.report,
                checkpoint=f"{checkpoint}.b{searches}" if checkpoint and searches else checkpoint,
            )
            searches += 1
            if verdict.holds is None or (verdict.holds and wider):
                return verdict.holds, None
            if not verdict.holds and inner.is_met(point := verdict.counterexample):
                return False, point
        bits *= 4
    near = ", ".join(format_rounded(entry, 10) for entry in point[:10]) + ", ..." * (
        len(point) > 10
    )
    raise LimitError(
        f"thresholds bracketed to {MAX_BRACKET_BITS:,} bits do not decide it near ({near}). A "
        "sigmoid or tanh equals a number other than its centre only at irrational points: ask for "
        "a range"
    )
