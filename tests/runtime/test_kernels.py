"""When kernels are compiled, and that the cache never runs old code."""

import itertools
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import exactnn
from exactnn.cells.kernel.traversal import advance
from exactnn.runtime import kernels

STEP = """
from exactnn.runtime.kernels import step
@step
def answer():
    return {}
"""
ENTRY = """
from exactnn.runtime.kernels import Kernel
from exactnn.inner import answer
def _entry(x):
    return x + answer()
Kernel.mode = "compiled"
print(Kernel(_entry)(1))
"""
FALLIBLE = """
from exactnn.runtime.kernels import Kernel, count_bits, lowest_bit
from exactnn.inner import answer
def _entry(x):
    return answer() + lowest_bit(4 * x) + count_bits(x)
kernel = Kernel(_entry)
kernel.expect_large_job()
"""


def python(*arguments, cwd=None, **environment):
    environment = {k: v for k, v in (os.environ | environment).items() if k != "PYTHONPATH"}
    command = [sys.executable, "-B", *arguments]
    return subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, check=True
    )


@pytest.fixture
def package(tmp_path):
    """A copy of the kernel runner, with a kernel whose step is in another file."""
    folder = tmp_path / "exactnn"
    for name in ("base", "runtime"):
        source = Path(exactnn.__file__).parent / name
        shutil.copytree(source, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name, text in {"__init__": "", "entry": ENTRY, "inner": STEP.format(10)}.items():
        (folder / f"{name}.py").write_text(text)
    return folder


def test_compiling_is_announced_once_and_an_edited_step_is_seen(package):
    def run():
        done = python("-c", "import exactnn.entry", cwd=package.parent)
        return done.stdout.strip(), done.stderr.count("compiling")

    assert [run(), run()] == [("11", 1), ("11", 0)]
    (package / "inner.py").write_text(STEP.format(20))
    assert run() == ("21", 1)


def test_a_cached_kernel_is_loaded_without_what_compiling_needs(package):
    script = "import sys, exactnn.entry; print('numba.np.arraymath' in sys.modules)"
    runs = [python("-c", script, cwd=package.parent).stdout for _ in range(2)]
    assert runs == ["11\nTrue\n", "11\nFalse\n"]


def test_other_code_is_compiled_after_a_kernel_was_loaded(package):
    (package / "entry.py").write_text(FALLIBLE)
    python("-c", "from exactnn.entry import kernel; kernel(2)", cwd=package.parent)
    script = "from exactnn.entry import *; import numpy; print(kernel(2), kernel(numpy.int32(2)))"
    done = python("-c", script, cwd=package.parent)
    assert (done.stdout, done.stderr) == ("14 14\n", "")


def test_a_kernel_that_needs_numbas_runtime_is_loaded_with_it(package):
    allocates = ENTRY.replace("answer()", "numpy.ones(x).size")
    options = "import numpy, exactnn.runtime.kernels as k; k._ENTRY_OPTIONS['_nrt'] = True"
    (package / "entry.py").write_text(options + allocates)
    runs = [python("-c", "import exactnn.entry", cwd=package.parent) for _ in range(2)]
    assert [(done.stdout, "compiling" in done.stderr) for done in runs] == [
        ("2\n", True),
        ("2\n", False),
    ]


@pytest.fixture
def cold(monkeypatch):
    """The cell engine with an empty cache. Its calls take a twentieth of a second each."""
    ticks = itertools.count(0, 0.05)
    monkeypatch.setattr(kernels, "perf_counter", ticks.__next__)
    monkeypatch.setattr("exactnn.cells.walker.monotonic", itertools.count().__next__)
    monkeypatch.setattr(kernels.Kernel, "mode", "auto")
    fresh = vars(kernels.Kernel(advance.python)) | {"_dispatcher": SimpleNamespace(overloads=())}
    monkeypatch.setattr(advance, "__dict__", fresh)

    def compile_now(*_):
        raise Compiles

    monkeypatch.setattr(kernels.Kernel, "_compile", compile_now)
    return advance


class Compiles(BaseException):
    pass


LARGE = exactnn.Network.random([4, 40, 40, 1])


@pytest.mark.parametrize(
    "job",
    [exactnn.count_regions, lambda net: list(exactnn.iter_regions(net))],
    ids=["job", "stream"],
)
def test_a_large_walk_is_compiled_once_its_pace_shows(cold, job):
    with pytest.raises(Compiles):
        job(LARGE)
    assert kernels.LOAD_AFTER <= cold._spent < kernels.COMPILE_AFTER / 2


def test_a_short_walk_that_seems_not_to_advance_is_not_compiled(cold):
    net = exactnn.Network.from_layers([([[-1]] * 90, list(range(90)), "relu"), ([[1] * 90], 0)])
    assert exactnn.count_regions(net) == 91
    assert cold._spent > 2 * kernels.LOAD_AFTER


@pytest.mark.parametrize(
    ("done", "remaining", "compiles"),
    [(0.01, math.inf, True), (0, math.inf, True), (0.5, math.inf, False), (0.01, 1, False)],
)
def test_a_forecast_counts_its_own_job_and_the_time_that_is_left(cold, done, remaining, compiles):
    cold._spent = 2
    update = cold.forecast()
    update(done, remaining)
    assert not cold.is_compiled()
    cold._spent += 0.2
    update(done, remaining)
    assert cold.is_compiled() == compiles


def test_compiling_does_not_count_against_a_timeout(package):
    script = (
        "import types, numba.core.event as event, exactnn.base.budget as budget\n"
        "budget.time = fake = types.SimpleNamespace(now=0, monotonic=lambda: fake.now)\n"
        "class Slow(event.Listener):\n"
        "    def on_start(self, _): fake.now += 100\n"
        "    def on_end(self, _): pass\n"
        "event.register('numba:compile', Slow())\n"
        "limit = budget.Budget(5)\n"
        "import exactnn.entry\n"
        "fake.now += 1\n"
        "print(fake.now > 100, limit.remaining)"
    )
    assert python("-c", script, cwd=package.parent).stdout == "11\nTrue 4.0\n"


def test_kernels_run_where_no_cache_can_be_written(package):
    blocked = package / "__pycache__"
    blocked.write_text("A file, so that not even root can make a folder here.")
    places = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(blocked))
    assert python("-c", "import exactnn.entry", cwd=package.parent, **places).stdout == "11\n"
    assert not list(package.parent.rglob("*.nbi"))


@pytest.mark.parametrize("suffix", [".nbc", ".nbi"])
def test_a_truncated_cache_is_made_anew(package, suffix):
    def run():
        done = python("-c", "import exactnn.entry", cwd=package.parent)
        return done.stdout.strip(), done.stderr.count("compiling")

    run()
    (path,) = package.rglob(f"*{suffix}")
    path.write_bytes(path.read_bytes()[:100])
    assert [run(), run()] == [("11", 1), ("11", 0)]


@pytest.mark.parametrize(
    ("damage", "is_compiled"),
    [
        ("sys.modules['numba'] = None", False),
        ("kernels._ENTRY_OPTIONS['_an_option_that_went'] = True", False),
        ("import numba.core.codegen as c; c.JITCodeLibrary._finalize_final_module = None", False),
        ("sys.modules['exactnn.runtime.step_compiler'] = None", True),
        ("import exactnn.runtime.step_compiler as s; s.TESTED_ON.clear()", True),
    ],
)
def test_a_change_in_numba_changes_no_answer(package, damage, is_compiled):
    script = (
        f"import sys, exactnn.runtime.kernels as kernels\n{damage}\n"
        "from exactnn.entry import kernel\n"
        "print(kernel(2), kernel.is_compiled())"
    )
    (package / "entry.py").write_text(FALLIBLE)
    done = python("-c", script, cwd=package.parent)
    assert done.stdout == f"14 {is_compiled}\n"
    assert done.stderr.count("cannot compile") == (not is_compiled)


def test_a_puzzle_imports_no_heavy_library():
    script = (
        "import sys, exactnn as xn, exactnn.runtime.kernels as k; k.LOAD_AFTER = 60\n"
        "assert xn.maximize(xn.puzzles.star()).value == 7\n"
        "print({'numba', 'scipy', 'sympy', 'shapely', 'matplotlib', 'highspy'} & set(sys.modules))"
    )
    assert python("-c", script, cwd=Path(exactnn.__file__).parents[1]).stdout == "set()\n"
