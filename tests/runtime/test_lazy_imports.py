"""Ctrl-C while a library is being imported ends that call, and harms no later one."""

import subprocess
import sys
from pathlib import Path

import pytest

import exactnn

SCRIPT = """
import signal, sys
import exactnn as xn
signal.signal(signal.SIGINT, signal.default_int_handler)
read, box, left = lambda text: xn.Network.from_expression(text), [(-1, 1)] * 2, 12

def interrupt(event, given):
    global left
    if event == "import" and given[0].startswith("{library}.") and not (left := left - 1):
        signal.raise_signal(signal.SIGINT)

{before}
sys.addaudithook(interrupt)
try:
    {call}
except KeyboardInterrupt:
    print({call})
"""
COMPILED = "from exactnn.runtime.kernels import Kernel; Kernel.mode = 'compiled'"
NO_CACHE = "import os; os.environ['NUMBA_CACHE_DIR'] = sys.argv[1]"
LEARN = "xn.learn([(k, k % 7, int(k > 0)) for k in range(10_000)], passes=1).passes"


@pytest.mark.parametrize(
    ("library", "before", "call", "answer"),
    [
        ("numpy", "", "xn.count_regions(read('abs(x)'))", "2"),
        ("numba", COMPILED, LEARN, "1"),
        ("numba", f"{NO_CACHE}; import numba; {COMPILED}", LEARN, "1"),
        ("sympy", "", "read('abs(x)').to_sympy()", "Abs(x)"),
        ("sympy", "", "xn.to_piecewise(read('2*x'))", "2*x"),
        ("scipy", "", "xn.adjacency(read('abs(x)')).nnz", "2"),
        ("scipy", "", "bool(xn.separate([1], [0]))", "True"),
        ("shapely", "", "xn.regions(read('x + y'), box).to_shapely()[0].area", "4.0"),
    ],
)
def test_the_call_can_be_made_again(library, before, call, answer, tmp_path):
    script = SCRIPT.format(library=library, before=before, call=call)
    root = Path(exactnn.__file__).parents[1]
    command = [sys.executable, "-c", script, tmp_path]
    ran = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert ran.stdout == f"{answer}\n", ran.stderr
