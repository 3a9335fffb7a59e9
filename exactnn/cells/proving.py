"""From the leaves of a walk to its log: the splits, and the reasons that refute each clause."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from exactnn.base.budget import Budget
from exactnn.cells.cones import Cone, contradiction
from exactnn.cells.reasons import Condition, Reason, Reasons, Side
from exactnn.geometry.homogeneous import Row, members, negated, unit


class Claim(NamedTuple):
    """That no point of a domain meets all the conditions of any clause."""

    box: Sequence[Row]
    where: Sequence[Condition]
    """With the box, they are the domain. Their outputs read only the inputs."""
    clauses: Sequence[Sequence[Condition]]

    def facts(self, reasons: Reasons) -> int:
        """That each clause is false."""
        return (1 << len(self.clauses)) - 1 << 2 * reasons.count


@dataclass(slots=True)
class Node:
    gate: int = 0
    """The gate that splits it, or 0."""
    reasons: dict[int, Reason] = field(default_factory=dict)
    """By their facts, each after those that it rests on."""


Log = dict[str, Node]
"""By their routes, in which "0" is the branch where a gate is off, and "1" that where it is on."""


@dataclass(slots=True)
class _Level:
    """A cell on the path to the present leaf."""

    route: str
    cut: int
    """The fact that cuts it out of its parent."""
    sides: list[Side]
    facts: int
    """Those that are known from here down, and not above."""
    cone: Cone | None = None


class Prover:
    """Takes leaves in the order of the walk, and proves only what their refutations rest on.

    A reason is logged at the highest cell in which its premises are known, and so serves every
    later leaf below that.
    """

    def __init__(self, reasons: Reasons, claim: Claim, budget: Budget) -> None:
        self.log: Log = {"": Node()}
        self._budget = budget
        self._reasons, self._count, self._clauses = reasons, reasons.count, claim.clauses
        self._goal = claim.facts(reasons)
        self._on = self._true = self._known = self._cuts = 0
        sides = [Side(unit(0, reasons.first), True), *(Side(row, False) for row in claim.box)]
        self._path = [_Level("", 0, sides + self._sides(claim.where), 0)]

    def refute_leaf(self, on: int, cuts: int) -> None:
        """The bitsets have the gates that are on in the leaf, and those that cut it out."""
        self._on, self._true = on, self._reasons.facts(on, self._reasons.gates)
        path = self._path
        kept = next(
            (k for k in range(1, len(path)) if not self._true >> path[k].cut & 1), len(path)
        )
        while len(path) > kept:
            level = path.pop()
            self._known &= ~level.facts
            self._cuts &= ~(1 << level.cut)
        if self._goal & ~self._known:
            for gate in list(members(cuts))[kept - 1 :]:
                self._descend(gate)
            self._demand(self._goal)

    def _descend(self, gate: int) -> None:
        parent, is_on = self._path[-1], self._on >> gate & 1
        fact = gate if is_on else self._count + gate
        side = self._reasons.side(gate, 1 if is_on else -1, bool(is_on), self._on, 1 << fact)
        # The walk also cuts along a step that is zero only on a face which the cell leaves out.
        if is_on and gate in self._reasons.steps and (self._known >> fact & 1 or self._prove(fact)):
            level = _Level(parent.route, fact, [*parent.sides, side], 0)
        else:
            level = _Level(parent.route + str(is_on), fact, [*parent.sides, side], 1 << fact)
            self.log[parent.route].gate, self.log[level.route] = gate, Node()
        self._path.append(level)
        self._known |= 1 << fact
        self._cuts |= 1 << fact

    def _demand(self, facts: int) -> None:
        for fact in members(facts & ~self._known):
            if not (self._known >> fact & 1 or self._prove(fact)):
                raise AssertionError("a claim that was found true has no counterexample")

    def _prove(self, fact: int) -> bool:
        reason = self._reasons.recall(fact, self._true, self._cuts) or self._derive(fact)
        if reason is None:
            return False
        premises = reason.premises
        if premises & ~self._known:
            self._demand(premises)
        for level in reversed(self._path):
            if level.facts & premises:
                break
        self.log[level.route].reasons[fact] = reason
        level.facts |= 1 << fact
        self._known |= 1 << fact
        return True

    def _derive(self, fact: int) -> Reason | None:
        """A gate's sign follows from the cuts up to its own stage, whose forms do not read it."""
        self._budget.check_overdue()
        reasons, count, depth, own_stage = self._reasons, self._count, len(self._path) - 1, 0
        if fact >= 2 * count:
            denial = self._sides(self._clauses[fact - 2 * count])
        else:
            is_off, gate = divmod(fact, count)
            is_strict = bool(is_off) or gate not in reasons.steps
            denial = [reasons.side(gate, 1 if is_off else -1, is_strict, self._on)]
            starts = reasons.stage_starts
            while starts[self._path[depth].cut % count] > starts[gate]:
                depth -= 1
            own_stage = reasons.facts(self._on, reasons.gates >> starts[gate] << starts[gate])
        if (sides := self._contradiction(depth, denial)) is None:
            return None
        is_weak = len(denial) == 1 and denial[0].is_strict
        return reasons.build(fact, sides, self._on, own_stage if is_weak else self._cuts)

    def _contradiction(self, depth: int, denial: list[Side]) -> list[tuple[Side, int]] | None:
        """Sides of a cell and of a denial, one of them strict, with weights that make them 0."""
        sides = self._path[depth].sides
        if len(denial) == 1:
            if not any(denial[0].row) and denial[0].is_strict:
                return [(denial[0], 1)]
            if (found := self._cone(depth).express(negated(denial[0].row))) is None:
                return None
            used = [(denial[0], found[0]), *[(sides[k], w) for k, w in found[1].items()]]
            if any(side.is_strict for side, _ in used):
                return used
        sides = sides + denial
        weights = contradiction([side.row for side in sides], [side.is_strict for side in sides])
        return None if weights is None else [(sides[k], w) for k, w in weights.items()]

    def _cone(self, depth: int) -> Cone:
        level = self._path[depth]
        if level.cone is None:
            above = next((each.cone for each in self._path[depth::-1] if each.cone), None)
            level.cone = Cone([side.row for side in level.sides], above)
        return level.cone

    def _sides(self, conditions: Sequence[Condition]) -> list[Side]:
        return [
            self._reasons.side(self._count + output, 1, is_strict, self._on)
            for output, is_strict in conditions
        ]
