"""A walk that logs its proof: the job, and the trimming of what its tasks return."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from exactnn.base.budget import Budget, check_time
from exactnn.cells.kernel import records as r
from exactnn.cells.proving import Claim, Log, Node, Prover
from exactnn.cells.reasons import Reason, Reasons
from exactnn.cells.running import WalkJob
from exactnn.cells.walk import Walk, bitset
from exactnn.cells.walker import Walker, WalkTask
from exactnn.circuit.circuit import Circuit
from exactnn.geometry.sets import Polyhedron
from exactnn.runtime.jobs import digest

_BATCH = 16
"""Leaves between two looks at the clock."""
_SLICE = 0.25
"""Seconds. Each slice logs anew what is known on its way down, so it should not be shorter."""
_FORMAT = 1
"""Of what a checkpoint holds."""

_Found = tuple[int, Log]


def _run_task(
    walk: Walk, reasons: Reasons, claim: Claim, task: WalkTask, seconds: float, budget: Budget
) -> tuple[_Found, list[WalkTask]]:
    walker, prover, count = Walker(walk, task, r.KEEP_SIGNS), Prover(reasons, claim, budget), 0
    for batch in walker.batches(budget, seconds, _BATCH):
        count += batch.size
        for signs in batch.signs:
            on, cuts = bitset(signs[r.POSITIVE]), bitset(signs[r.CUT])
            prover.refute_leaf(on >> walk.shift & reasons.gates, cuts >> walk.shift & reasons.gates)
    return (count, prover.log), [] if walker.rest is None else [walker.rest]


class LoggedWalk(WalkJob):
    """Proves a true claim about a circuit of plain ReLUs and steps, on a domain that has points."""

    def __init__(self, circuit: Circuit, domain: Polyhedron, claim: Claim) -> None:
        super().__init__(Walk(circuit, domain, half_open=not circuit.is_continuous))
        self._reasons, self._claim, self._log = Reasons(circuit), claim, {"": Node()}
        self._goal = claim.facts(self._reasons)

    def call(self, task: WalkTask, seconds: float, budget: Budget) -> Callable[[], Any]:
        seconds = max(seconds, _SLICE)
        return partial(_run_task, self.walk, self._reasons, self._claim, task, seconds, budget)

    def absorb(self, found: Any) -> bool:
        self.count += found[0]
        for route, node in found[1].items():
            if (old := self._log.setdefault(route, node)) is not node:
                old.gate = old.gate or node.gate
                for fact, reason in node.reasons.items():
                    old.reasons.setdefault(fact, reason)
        return not self._goal & ~sum(1 << fact for fact in self._log[""].reasons)

    def releases_gil(self) -> bool:
        """Nearly all the time goes to the reasons, in Python's integers."""
        return False

    def identity(self) -> str:
        outputs = self.walk.circuit.outputs
        rows = [[*map(hex, row)] for row in outputs.weights.integers[0].tolist()]
        scale = hex(outputs.weights.integers[1])
        asked = outputs.sources.tolist(), rows, scale, self._claim.where, self._claim.clauses
        return digest(["log", _FORMAT, super().identity(), asked])

    def save(self, tasks: list[WalkTask]) -> Any:
        numbers: dict[Reason, int] = {}
        nodes = {
            route: [
                node.gate,
                list(node.reasons),
                [numbers.setdefault(reason, len(numbers)) for reason in node.reasons.values()],
            ]
            for route, node in self._log.items()
        }
        reasons = [
            [hex(premises), [[column, hex(m)] for column, m in multipliers], is_complete]
            for premises, _, multipliers, is_complete in numbers
        ]
        return super().save(tasks) | {"nodes": nodes, "reasons": reasons}

    def restore(self, saved: Any) -> list[WalkTask]:
        reasons = [
            Reason(int(premises, 16), 0, tuple((v, int(m, 16)) for v, m in listed), is_complete)
            for premises, listed, is_complete in saved["reasons"]
        ]
        self._log = {
            route: Node(gate, dict(zip(facts, map(reasons.__getitem__, numbers))))
            for route, (gate, facts, numbers) in saved["nodes"].items()
        }
        return super().restore(saved)

    def nodes(self) -> Iterator[tuple[dict[int, Reason], int | None]]:
        """The finished proof, depth first and off before on. It is let go of as it is read.

        Each node has its reasons, and then the gate that splits it, 0 if every clause is refuted,
        or None if the next node goes on in the same cell.
        """
        log, self._log = self._log, {}
        routes = self._without_repeats(log)
        heirs = self._without_needless(log, routes)
        pending = [""]
        while pending:
            node = log.pop(route := pending.pop())
            yield node.reasons, None if route in heirs else node.gate
            if node.gate:
                pending += [heirs[route]] if route in heirs else [route + "1", route + "0"]

    def _without_repeats(self, log: Log) -> list[str]:
        """Drop what is known from above. Returns the routes that are left, parents first."""
        routes, pending = [], [("", 0)]
        while pending:
            check_time()
            route, known = pending.pop()
            routes.append(route)
            node = log[route]
            node.reasons = {f: reason for f, reason in node.reasons.items() if not known >> f & 1}
            known |= sum(1 << fact for fact in node.reasons)
            if self._goal & ~known:
                pending += [(route + "0", known), (route + "1", known)]
            else:
                node.gate = 0
        return routes

    def _without_needless(self, log: Log, routes: list[str]) -> dict[str, str]:
        """Drop the reasons that nothing rests on.

        A branch that does not use its cut proves its parent's cell whole. These are returned, by
        their parents.
        """
        needs, heirs = dict[str, int](), dict[str, str]()
        for route in reversed(routes):
            check_time()
            node, needed = log[route], self._goal
            if node.gate:
                off, on = needs.pop(route + "0"), needs.pop(route + "1")
                is_off, is_on = 1 << self._reasons.count + node.gate, 1 << node.gate
                needed = off & ~is_off | on & ~is_on
                if not off & is_off:
                    heirs[route], needed = route + "0", off
                elif not on & is_on:
                    heirs[route], needed = route + "1", on
            kept = []
            for fact, reason in reversed(node.reasons.items()):
                if needed >> fact & 1:
                    needed = needed ^ 1 << fact | reason.premises
                    kept.append((fact, reason))
            node.reasons, needs[route] = dict(reversed(kept)), needed
        return heirs
