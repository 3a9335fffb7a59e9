"""A question about a network, as the analyses put it to the search."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from exactnn.circuit.circuit import Circuit, Sums
from exactnn.exact.arithmetic import reduced
from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.finite import FiniteSet, Grid, hull_of
from exactnn.geometry.homogeneous import unit
from exactnn.geometry.sets import Box, Polyhedron
from exactnn.network.network import Network
from exactnn.relaxation.system import Range, System, unfolded
from exactnn.search.problem import Clause, Incumbent, Problem, better

__all__ = ["Clause", "Goal", "Incumbent", "better"]


@dataclass(frozen=True, eq=False)
class Goal:
    """The greatest value that any clause has on a domain. A Polyhedron must not be empty."""

    network: Network
    lowered: Circuit
    forms: Rationals
    """Each is a constant, then a weight for each input, then one for each output."""
    clauses: tuple[Clause, ...]
    """Their margins and conditions are numbers of forms."""
    domain: Polyhedron | FiniteSet
    strict: frozenset[int] | None = None
    """If given, any point will do where a clause has these margins positive and none negative."""

    @staticmethod
    def of_output(
        network: Network, lowered: Circuit, weights: Vector, domain: Polyhedron | FiniteSet
    ) -> "Goal":
        """The greatest weighted sum of the outputs."""
        form = Rationals.of([[0] * (1 + network.input_count) + list(weights)])
        return Goal(network, lowered, form, (Clause((0,)),), domain)

    @property
    def is_satisfied_at_zero(self) -> bool:
        return self.strict is not None

    @property
    def region(self) -> Polyhedron:
        return hull_of(self.domain)

    @cached_property
    def sums(self) -> Sums:
        """The forms, in the columns of the circuit."""
        size = 1 + self.network.input_count
        outer = self.lowered.outputs.combined(self.forms[:, [0, *range(size, self.forms.shape[1])]])
        inner = self.forms[:, 1:size]
        if not (inner.values != 0).any():
            return outer
        joined, denominator = Rationals.concatenate([outer.weights, inner], axis=1).integers
        sources, places = np.unique([*outer.sources, *range(1, size)], return_inverse=True)
        merged = np.zeros((len(sources), len(joined)), dtype=object)
        np.add.at(merged, places, joined.astype(object).T)
        return Sums(sources, reduced(Rationals(merged.T, denominator)))

    @cached_property
    def box(self) -> Box:
        """A box that holds the domain, and is bounded if that is."""
        if isinstance(self.region, Box):
            return self.region
        size = self.region.ambient_dimension
        ranges: list[list[Fraction | None]] = [[None, None] for _ in range(size)]
        for bias, *weights in self.region.rows:
            if len(axes := np.flatnonzero(weights)) == 1:
                weight, ends = weights[axes[0]], ranges[axes[0]]
                known, end = ends[weight < 0], Fraction(-bias, weight)
                ends[weight < 0] = end if known is None else (max, min)[weight < 0](known, end)
        if not self.region.is_bounded:
            return Box(ranges)
        is_cheap = self.region.is_small
        return Box(
            self.region.extent(unit(1 + axis, 1 + size)) if is_cheap or None in ends else ends
            for axis, ends in enumerate(ranges)
        )

    @cached_property
    def problem(self) -> Problem:
        """The same in plain variables. Rows that the box does not imply come before the forms."""
        region, first = self.region, 1 + self.network.input_count
        rows, flags = [], []
        for k, row in enumerate(() if isinstance(region, Box) else region.rows):
            if (is_strict := bool(region.strict >> k & 1)) or np.count_nonzero(row[1:]) > 1:
                size = max(map(abs, row))
                rows.append([Fraction(entry, size) for entry in row])
                flags.append(is_strict)
        slanted = Sums(np.arange(first), Rationals.of(rows).reshape(len(rows), first))
        blocks, kinds = unfolded(self.lowered, [slanted, self.sums])
        start = len(kinds) - len(self.forms)
        constrained = range(start - len(rows), start)
        ranges = {v: Range.of_ends(*ends) for v, ends in enumerate(self.box.ranges, 1)}
        ranges |= {v: Range(0, is_low_open=flag) for v, flag in zip(constrained, flags)}
        return Problem(
            System(first, blocks, kinds, ranges, frozenset(constrained)),
            tuple(clause.renumbered(start.__add__) for clause in self.clauses),
            self.strict and frozenset(start + form for form in self.strict),
            self.domain.step if isinstance(self.domain, Grid) else None,
        ).with_quanta()
