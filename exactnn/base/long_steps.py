"""Keeping a timeout during one long call into a library, which nothing in Python can interrupt.

A child process costs about 0.1 s to start. Dixon lifting in Python, which could check the clock
between its steps, takes two to three times as long as FLINT's own solver.
"""

import math
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from exactnn.base.budget import Budget

_Returned = TypeVar("_Returned")

LONG_WORK = 2**27
"""Products of machine words that take FLINT about half a second."""

_CHILD = """import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
function, arguments = pickle.load(sys.stdin.buffer)
pickle.dump(function(*arguments), sys.stdout.buffer)"""


def is_long_solve(size: int, bits: int, budget: Budget) -> bool:
    """Whether solving a square system with entries of so many bits could overrun the budget."""
    work = size**3 * (1 + bits // 64) * bits / 32
    return budget.remaining < math.inf and work > LONG_WORK * max(1, budget.remaining / 8)


def in_child_process(
    budget: Budget, function: Callable[..., _Returned], *arguments: Any
) -> _Returned:
    """Call a function in another process, which is killed when the time is up."""
    budget.check()
    message = pickle.dumps(sys.path) + pickle.dumps((function, arguments))
    command = [sys.executable, "-I", "-c", _CHILD]
    try:
        done = subprocess.run(command, input=message, capture_output=True, timeout=budget.remaining)
    except subprocess.TimeoutExpired:
        budget.cancel()
        budget.check()
    # If it failed, the same call here raises the error as it should be seen.
    return function(*arguments) if done.returncode else pickle.loads(done.stdout)
