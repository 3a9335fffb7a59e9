"""Whether two networks are equal, whether one lies below the other, and how far apart they get."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Literal

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.numerals import format_names, format_point, format_readable
from exactnn.base.public import public
from exactnn.base.result import Json
from exactnn.circuit.cancelling import difference, side_by_side
from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.sets import DomainLike, Polyhedron
from exactnn.network.activation import Activation
from exactnn.network.combining import compose
from exactnn.network.layer import Layer
from exactnn.network.names import default_input_names
from exactnn.network.network import Network
from exactnn.piecewise.certify import Certifiable, domain_field
from exactnn.piecewise.common import json_alias, read_any_domain
from exactnn.piecewise.comparison.stable_cancelling import cancelled_on
from exactnn.piecewise.optima import Optimum, optimize
from exactnn.piecewise.verdicts import Verdict, find_violation
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Certifiable, Verdict):
    """Whether ``first == second``, or ``first <= second``, in every output all over a domain.

    Attributes
    ----------
    holds, counterexample, claim
        As in `Verdict`. With several workers, which counterexample is found may vary.
    relation : {"==", "<="}
        What is claimed.
    first, second, domain
        What was asked.
    input_names : tuple of str
        The inputs that the two have between them, in the order of the domain's coordinates.
    values : pair of tuples of Fraction, or None
        The outputs of each network at the counterexample.

    Examples
    --------
    >>> import exactnn as xn
    >>> read = xn.Network.from_expression
    >>> xn.dominates(read("step(x >= 7)"), read("step(x > 7)"))
    false that the first network is at most the second on all of R^1: at (7) they give 1 and 0
    """

    relation: Literal["==", "<="]
    first: Network
    second: Network
    domain: Polyhedron | FiniteSet
    input_names: tuple[str, ...]
    values: tuple[Vector, Vector] | None

    _JSON = ("holds", "counterexample", "inputs", "values", "status")

    inputs = json_alias("input_names")

    def evidence(self) -> str:
        first, second = (
            format_point(outputs) if outputs[1:] else format_readable(outputs[0])
            for outputs in self.values or ()
        )
        place = format_point(self.counterexample or ())
        if self.first.input_names != self.second.input_names:
            place = f"({', '.join(format_names(self.input_names))}) = {place}"
        return f"at {place} they give {first} and {second}"

    def _claim(self, budget: Budget) -> Json:
        pair = _pair_fields(self.first, self.second, self.input_names, self.domain)
        return {"kind": "comparison", "relation": self.relation} | pair | self._refutation()


@dataclass(frozen=True, repr=False, eq=False)
class _Gap(Optimum):
    """Its certificate is about the two networks, and not about the one that was maximised."""

    first: Network
    second: Network

    def _claim(self, budget: Budget) -> Json:
        pair = _pair_fields(self.first, self.second, self.network.input_names, self.domain)
        return {"kind": "gap"} | self._witness(budget) | pair


def _pair_fields(
    first: Network, second: Network, names: tuple[str, ...], domain: Polyhedron | FiniteSet
) -> Json:
    networks = [first.to_json(), second.to_json()]
    return {"inputs": list(names), "domain": domain_field(domain), "networks": networks}


@public
def equivalent(
    first: Network,
    second: Network,
    domain: DomainLike | FiniteSet = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Comparison:
    """Prove that two networks agree at every point of a domain, or find one where they do not.

    A difference at a single point counts. Units that the two share cancel first, whatever their
    order or positive scale. So do relu(u) and relu(-u) + u, up to 50,000 weights. A rearranged copy
    is therefore proved equal with any number of inputs, and so is a copy without its stable units.

    Parameters
    ----------
    first, second : Network
        They need equally many outputs. Inputs are matched as in `stack`.
    domain : DomainLike, Grid or Points, optional
        The inputs in question. By default, all of space.
    timeout, workers, executor, progress

    Returns
    -------
    Comparison
        True if they are equal. Otherwise it has a ``counterexample`` and the ``values`` there.

    See Also
    --------
    dominates, largest_gap, span

    Examples
    --------
    >>> import exactnn as xn
    >>> read = xn.Network.from_expression
    >>> xn.equivalent(read("max(x, y)"), read("(x + y + abs(x - y))/2"))
    proved: the networks are equal on all of R^2
    """
    with resources_for("comparing", timeout, progress, workers, executor) as resources:
        return _compare(first, "==", second, domain, resources)


@public
def dominates(
    first: Network,
    second: Network,
    domain: DomainLike | FiniteSet = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Comparison:
    """Prove ``first <= second`` in every output all over a domain, or find a point against it.

    Parameters
    ----------
    first, second : Network
        They need equally many outputs. Inputs are matched as in `stack`.
    domain : DomainLike, Grid or Points, optional
        The inputs in question. By default, all of space.
    timeout, workers, executor, progress

    Returns
    -------
    Comparison
        True if it holds. Otherwise it has a ``counterexample`` and the ``values`` there.

    Examples
    --------
    >>> import exactnn as xn
    >>> read = xn.Network.from_expression
    >>> xn.dominates(read("abs(x + y)"), read("abs(x) + abs(y)"))
    proved: the first network is at most the second on all of R^2
    """
    with resources_for("comparing", timeout, progress, workers, executor) as resources:
        return _compare(first, "<=", second, domain, resources)


def _compare(
    first: Network,
    relation: Literal["==", "<="],
    second: Network,
    domain: DomainLike | FiniteSet,
    resources: Resources,
) -> Comparison:
    both, is_equation = side_by_side(first, second), relation == "=="
    domain = read_any_domain(domain, both.input_names)
    gaps = difference(both)
    if isinstance(domain, Polyhedron):
        gaps = cancelled_on(gaps, domain, resources)
    point = find_violation(gaps, domain, resources, two_sided=is_equation)
    values = None
    if point is not None:
        outputs = both(point)
        values = outputs[: first.output_count], outputs[first.output_count :]
    words = "the networks are equal" if is_equation else "the first network is at most the second"
    claim, names = f"{words} on {domain}", both.input_names
    return Comparison(point is None, point, claim, relation, first, second, domain, names, values)


@public
def largest_gap(
    first: Network,
    second: Network,
    domain: DomainLike | FiniteSet = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Optimum:
    """Find the maximum of ``abs(first - second)`` over a domain and over all outputs.

    For a signed gap, use ``maximize(first - second, domain)``.

    Parameters
    ----------
    first, second : Network
        They need equally many outputs. Inputs are matched as in `stack`.
    domain : DomainLike, Grid or Points, optional
        The inputs in question. By default, all of space.
    timeout, workers, executor, progress

    Returns
    -------
    Optimum
        As from `maximize`: attained, approached, unbounded, or within ``bounds`` past the timeout.
        Its ``certificate`` is about the two networks.

    Examples
    --------
    >>> import exactnn as xn
    >>> read = xn.Network.from_expression
    >>> xn.largest_gap(read("abs(x)"), read("max(abs(x), 1/2)"))
    maximum 1/2 at (0)
    """
    with resources_for("largest gap", timeout, progress, workers, executor) as resources:
        gaps = difference(side_by_side(first, second))
        largest = compose(_max_norm(gaps.output_count), gaps)
        best = optimize(largest, domain, 0, "maximum", resources)
    return _Gap(**vars(best), first=first, second=second)


def _max_norm(count: int) -> Network:
    """A network that computes the max-norm of so many numbers."""
    eye, zeros = np.eye(count, dtype=np.int64), Rationals(np.zeros(count, np.int64))
    layers = [Layer(np.arange(count), Rationals(eye), zeros, (Activation("abs"),) * count)]
    if count > 1:
        largest = Activation("max", arity=count)
        layers.append(Layer(np.arange(count, 2 * count), Rationals(eye), zeros, (largest,)))
    return Network(default_input_names(count), tuple(layers), (2 * count - (count == 1),))
