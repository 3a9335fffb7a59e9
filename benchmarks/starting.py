"""What a fresh process pays before its kernels run. ACAS Xu needs ``--path=data=FOLDER``."""

import compileall
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import exactnn
from benchmarks.harness import Case, Measured, in_process, timed
from benchmarks.verification import instances
from exactnn.runtime.kernels import COMPILE_AFTER

_EASY = [(3, "3_3"), (1, "1_1"), (3, "1_1")]
"""Easy, but not so easy that the search's kernel is not loaded."""


def cases(context):
    # An installed package has its bytecode, as numba has, even where Python may not write any.
    compileall.compile_dir(Path(exactnn.__file__).parent, quiet=1)
    for key in _EASY:
        work = "a warm exactnn verify, ACAS Xu property {} on {}".format(*key)
        yield Case(work, "importing numba", 1 / 2, partial(warm_verify, context, key))
    for shape in ((2, 128, 128, 128, 1), (3, 64, 64, 1), (5, 20, 20, 1)):
        work = f"uncompiled start of a large count_regions, {'-'.join(map(str, shape))}"
        yield Case(work, "the wait with no forecast", None, partial(cold_walk, shape, context.seed))


def _python(*arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[1])


def warm_verify(context, key):
    network, claim, verdict = instances(context)[key]
    verify = partial(_python, "-m", "exactnn", "verify", network, claim)
    verify()  # Compiles the kernel, if it is not cached.
    ours, done = timed(verify, 3.0)
    assert done.stdout.split()[0] == verdict
    peer, done = timed(partial(_python, "-c", "import numba"), 3.0)
    assert done.returncode == 0
    return Measured(ours, peer)


def cold_walk(shape, seed):
    with tempfile.TemporaryDirectory() as empty:
        seconds = in_process("wait_for_compiler", [shape, seed], NUMBA_CACHE_DIR=empty)
    return Measured(seconds, COMPILE_AFTER)
