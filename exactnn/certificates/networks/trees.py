"""Replaying a tree of steps, which shows that a case has no point."""

import pickle
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cached_property
from itertools import islice
from typing import Any

from exactnn.base.budget import Budget, enforced_budget
from exactnn.base.errors import InvalidCertificate
from exactnn.certificates.fields import demand
from exactnn.certificates.networks.bounds import System, judge
from exactnn.certificates.networks.branch import Branch
from exactnn.certificates.networks.circuit import Circuit
from exactnn.certificates.networks.forms import Form
from exactnn.certificates.networks.lemmas import Lemmas
from exactnn.certificates.networks.reading import Case
from exactnn.certificates.networks.rounded import Rounded
from exactnn.certificates.networks.steps import Bound, Numbered, at_step, numbered
from exactnn.certificates.networks.workers import Workers

_STRETCH = 0.4
"""Seconds. A tree that takes longer is cut into stretches of as many steps, for other processes."""
_SHORTEST_RUN, _LONGEST_RUN = 4, 96


def replay(circuit: Circuit, case: Case, tree: Iterable[Any], version: int, workers: int) -> None:
    """Confirm that steps, in depth-first order, refute every clause on every branch."""
    system, steps = System(circuit, case), numbered(tree, version, circuit, case)
    branch, judges = Branch(circuit, case, system.one), Judges(system)
    if workers == 1:
        judges.follow(branch, steps)
    else:
        judges.follow(branch, _for_a_while(steps, taken := [0], branch))
        _share(judges, branch, steps, taken[0], workers)
    demand(branch.is_complete, "the steps end before every branch is refuted")


def _for_a_while(steps: Iterator[Numbered], taken: list[int], branch: Branch) -> Iterator[Numbered]:
    end = time.monotonic() + _STRETCH
    for taken[0], step in enumerate(steps, 1):
        yield step
        if branch.has_begun and time.monotonic() > end:
            return


def _share(
    judges: "Judges", branch: Branch, steps: Iterator[Numbered], size: int, count: int
) -> None:
    """A step states its conclusions, so the branch can be followed here before it is judged."""
    with closing(Workers(count, _follow_stretch, judges)) as others:
        while stretch := list(islice(steps, size)):
            others.submit(pickle.dumps((branch, stretch, float(enforced_budget().remaining))))
            for index, step in stretch:
                try:
                    branch.take(branch.read(step))
                except InvalidCertificate as error:
                    others.finish()  # An earlier step may be at fault.
                    raise at_step(index, error) from error
        others.finish()


def _follow_stretch(judges: "Judges", task: tuple[Branch, list[Numbered], float]) -> None:
    branch, steps, seconds = task
    with Budget(min(seconds, enforced_budget().remaining)).enforced():
        judges.follow(branch, steps)


class Judges:
    """Tries the shortcuts on each ``bound`` step, and then the definition."""

    def __init__(self, system: System) -> None:
        self._system = system

    def __reduce__(self) -> tuple[Any, ...]:
        return Judges, (self._system,)

    @cached_property
    def _rounded(self) -> Rounded:
        return Rounded(self._system)

    @cached_property
    def _lemmas(self) -> Lemmas:
        return Lemmas(self._rounded)

    def follow(self, branch: Branch, steps: Iterable[Numbered]) -> None:
        run: list[Numbered] = []
        last, budget = 0, enforced_budget()
        for index, given in steps:
            budget.check()
            try:
                step = branch.read(given)
            except InvalidCertificate as error:
                self._take_run(branch, run)
                raise at_step(index, error) from error
            depth = self._lemmas.depth_of(step) if branch.has_begun and type(step) is Bound else 0
            if run and (depth < last or len(run) == _LONGEST_RUN):
                self._take_run(branch, run)
            if last := depth:
                run.append((index, step))
            else:
                self._take(branch, index, step, is_proved=False)
        self._take_run(branch, run)

    def _take_run(self, branch: Branch, run: list[Numbered]) -> None:
        proved = [False] * len(run)
        if len(run) >= _SHORTEST_RUN:
            sides = [step.conclusions[0] for _, step in run]
            proved = self._lemmas.proved(sides, branch.lows, branch.highs)
        for (index, step), is_proved in zip(run, proved):
            self._take(branch, index, step, is_proved)
        run.clear()

    def _take(self, branch: Branch, index: int, step: Any, is_proved: bool) -> None:
        try:
            if type(step) is Bound and not (is_proved or branch.is_void):
                if not self._rounded.proves(step, branch.lows, branch.highs):
                    judge(self._system, step, branch.lows, branch.highs)
            elif type(step) is Form:
                self._system.define(step)
            branch.take(step)
        except InvalidCertificate as error:
            raise at_step(index, error) from error
