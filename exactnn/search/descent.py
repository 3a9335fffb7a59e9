"""One run of the kernel: its arrays, and the parts that they stand for."""

from typing import Any

import numpy as np

from exactnn.base.budget import Budget
from exactnn.relaxation import records as r
from exactnn.relaxation.records import Node, Scratch, Stack
from exactnn.relaxation.simplex import Tableau
from exactnn.search.parts import Leaf, Part
from exactnn.search.reduction import Table
from exactnn.search.traversal import (
    advance,
    cut,
    halvings_below,
    inherited_node,
    kept_node,
    leave,
    take_side,
)

_LEVELS = 128
_SPARE_ENTRIES = 2**24
"""A search that goes deeper than its arrays allow is cut into parts, each of which starts anew."""


def whole(table: Table) -> Part:
    return Part("", table.root.box, (), table.root.ceilings)


def tableau_size(node: Node) -> int:
    return (len(node.rows) + node.gates + 1) * (node.box.shape[1] + node.gates + 2)


class Descent:
    def __init__(self, table: Table, solves_programs: bool) -> None:
        root = table.root
        self.table, self._part = table, whole(table)
        count, inputs = len(root.rows), root.box.shape[1]
        columns, lines = 1 + inputs + root.gates, count + root.gates
        size = int(root.rows["width"].sum())
        self.stack = Stack(
            np.zeros(1, r.CURSOR),
            np.zeros(_LEVELS, r.LEVEL),
            np.zeros(2 * _LEVELS * count, r.ROW),
            np.empty(len(root.entries) + 2 * size + min(_LEVELS * size, _SPARE_ENTRIES)),
            np.empty((_LEVELS, 2, inputs)),
            np.empty((_LEVELS, len(root.ceilings))),
        )
        self.stack.entries[: len(root.entries)] = root.entries
        self.scratch = Scratch(
            *map(np.zeros, [columns, (columns, 3), count, columns, root.gates]),
            *map(np.zeros, [(root.gates, inputs), inputs, (2, 2, inputs), inputs]),
        )
        self._tableau = Tableau(
            np.empty(tableau_size(root) if solves_programs else 0),
            np.empty(lines, np.int64),
            np.empty(columns, np.int64),
            np.empty(lines + columns),
            np.empty(lines + columns, bool),
            np.empty(columns),
            np.empty(lines),
        )
        self.cursor: Any = self.stack.cursor[0]
        self._places = {label: k for k, label in enumerate(root.rows["label"].tolist())}

    def start(self, part: Part) -> None:
        root, level = self.table.root, self.stack.levels[0]
        self._part = part
        level["first"], level["kept"] = 0, len(root.rows)
        level["first_gates"], level["entries_end"] = root.gates, len(root.entries)
        level["fewest"], level["halvings"] = (
            part.stall[0],
            min(part.stall[1], self.cursor["halvings"]),
        )
        node = inherited_node(self.stack, 0)
        node.rows[:], node.box[:], node.ceilings[:] = root.rows, part.box, part.ceilings
        for label, side in part.cuts:
            cut(node.rows[self._places[label]], side)
        self.cursor["depth"], self.cursor["phase"], self.cursor["row"] = 0, r.TIGHTEN, 0

    def run(self, work: int, until_a_split: bool = False) -> int:
        self.cursor["work"], self.cursor["pauses"] = work, until_a_split
        return advance(self.stack, self.scratch, self._tableau)

    @property
    def depth(self) -> int:
        return int(self.cursor["depth"])

    @property
    def top(self) -> Node:
        return kept_node(self.stack, self.depth)

    @property
    def is_between_nodes(self) -> bool:
        """Whether stopping now would lose no work."""
        phase = self.cursor["phase"]
        is_fresh = phase == r.TIGHTEN and self.cursor["row"] == 0 and self.depth > 0
        return phase == r.DESCEND or is_fresh

    def leave(self) -> None:
        leave(self.cursor)

    def _ancestry(self) -> list[Part]:
        """The part at each depth."""
        parts, path, cuts = [], self._part.path, self._part.cuts
        for depth in range(self.depth + 1):
            box, ceilings = self.stack.boxes[depth].copy(), self.stack.ceilings[depth].copy()
            level = self.stack.levels[depth]
            stall = int(level["fewest"]), int(level["halvings"])
            parts.append(Part(path, box, cuts, ceilings, stall))
            if depth < self.depth:
                side = int(level["first_side"] ^ (level["children"] - 1))
                path, cuts = path + str(side), cuts + self._cut_at(depth, side)
        return parts

    def _cut_at(self, depth: int, side: int) -> tuple[tuple[int, int], ...]:
        level = self.stack.levels[depth]
        if level["split"] != r.GATE:
            return ()
        return ((int(self.stack.rows[level["kept"] + level["index"]]["label"]), side),)

    def remaining(self) -> list[Part]:
        """The parts that are not settled, the deepest last."""
        parts = []
        for depth, part in enumerate(self._ancestry()):
            level = self.stack.levels[depth]
            if depth == self.depth and self.cursor["phase"] != r.DESCEND:
                parts.append(part)
                continue
            for child in range(1, level["children"] - 1, -1):
                side = int(level["first_side"] ^ child)
                node = Node(np.empty(0), 0, np.empty(0), part.box.copy(), part.ceilings.copy())
                if level["split"] != r.GATE:
                    take_side(node, level, side)
                cuts = part.cuts + self._cut_at(depth, side)
                stall = part.stall[0], int(halvings_below(level))
                parts.append(Part(part.path + str(side), node.box, cuts, node.ceilings, stall))
        return parts

    def leaf(self) -> Leaf:
        """The node at the top, in the circuit's terms."""
        states = self.table.states.copy()
        bounds = np.full((len(states), 2), [-np.inf, np.inf])
        for depth in range(self.depth + 1):
            node = inherited_node(self.stack, depth)
            gates = node.rows[: node.gates]
            states[gates["label"]] = gates["state"]
            bounds[gates["label"]] = np.c_[gates["low"], gates["high"]]
        guess = self.scratch.point[1 : 1 + self.table.root.box.shape[1]].copy()
        return Leaf(self._ancestry()[-1], states, bounds, guess)


def tightened(table: Table, floor: float, budget: Budget) -> Table | None:
    """The table after one round of bounds, which all parts then share. None if that settles it."""
    descent = Descent(table, solves_programs=False)
    descent.cursor["floor"], descent.cursor["compacts"] = floor, True
    descent.cursor["handover"] = len(table.root.rows)
    descent.start(whole(table))
    while (status := descent.run(work_at_once())) == r.PAUSED:
        budget.check()
    if status == r.FINISHED:
        return None
    top = descent.top
    rows, start = top.rows.copy(), top.rows["start"][0]
    entries = top.entries[start : start + rows["width"].sum()].copy()
    rows["start"] -= start
    root = Node(rows, int(top.gates), entries, top.box.copy(), top.ceilings.copy())
    return Table(root, descent.leaf().states)


def work_at_once() -> int:
    """Enough for a few milliseconds."""
    return 10_000_000 if advance.is_compiled() else 5_000
