"""Plain Python functions that numba compiles once they have enough to do.

A kernel starts uncompiled, so a puzzle waits neither for numba's import nor for its compiler. Its
state lives in arrays and it returns after bounded work, so the compiled form can take over midway.
"""

import hashlib
import logging
import math
import sys
import threading
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import perf_counter
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np

from exactnn.base.budget import Budget, clock
from exactnn.base.memory import collector_paused, long_lived_objects
from exactnn.base.signals import uninterrupted

_Function = TypeVar("_Function", bound=Callable[..., Any])

LOAD_AFTER = 0.1
"""Seconds of uncompiled work after which a cached kernel is loaded, which takes about as long."""
COMPILE_AFTER = 3.0
"""Seconds of uncompiled work after which a kernel that is not cached is compiled."""

_LARGE_JOB = 100_000
"""From so many items on, ``run_over`` skips the uncompiled start."""

# Kernels allocate nothing, so reference counting (_nrt) is off: it would dominate short steps.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_ENTRY_OPTIONS = _OPTIONS | {"nogil": True}

_log = logging.getLogger("exactnn")
_lock = threading.RLock()
_unregistered: list[Callable[[], Any]] = []


def step(function: _Function) -> _Function:
    """Mark a function that kernels call. It stays plain Python."""
    return _mark(function, None)


def hot_step(function: _Function) -> _Function:
    """A step that is inlined, because passing its tuples of arrays would cost more than it does."""
    return _mark(function, "alwaysinline")


def scalar_step(function: _Function) -> _Function:
    """A step whose loops are too short or irregular to repay unrolling and vectorising them."""
    return _mark(function, "optsize")


def _mark(function: _Function, attribute: str | None) -> _Function:
    def register() -> None:
        from numba.extending import register_jitable

        register_jitable(**_step_options(attribute), **_OPTIONS)(function)

    _unregistered.append(register)
    return function


def _step_options(attribute: str | None) -> dict[str, Any]:
    """numba's options for a step that is to have this attribute of LLVM's."""
    with suppress(ImportError):
        from exactnn.runtime.step_compiler import step_pipeline

        if (pipeline := step_pipeline(attribute)) is not None:
            return {"pipeline_class": pipeline}
    return {"forceinline": attribute == "alwaysinline"}


def count_bits(word: int) -> int:
    """The number of ones in a 64-bit word."""
    return (int(word) & 0xFFFF_FFFF_FFFF_FFFF).bit_count()


def lowest_bit(word: int) -> int:
    """The position of the lowest one in a word that is not zero."""
    return (int(word) & -int(word)).bit_length() - 1


def before_compiling(register: _Function) -> _Function:
    """Mark a function that teaches numba something, to be run before the next compilation."""
    _unregistered.append(register)
    return register


@before_compiling
def _register_bit_instructions() -> None:
    from llvmlite import ir
    from numba import int64
    from numba.extending import intrinsic, overload

    @intrinsic
    def population(_: Any, word: Any) -> Any:
        return int64(int64), lambda context, builder, signature, args: builder.ctpop(args[0])

    @intrinsic
    def trailing_zeros(_: Any, word: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.cttz(args[0], ir.Constant(ir.IntType(1), 0))

        return int64(int64), emit

    overload(count_bits, jit_options=_OPTIONS)(lambda word: lambda word: population(word))
    overload(lowest_bit, jit_options=_OPTIONS)(lambda word: lambda word: trailing_zeros(word))


class Kernel:
    """A function that runs as plain Python until it has done enough work to repay compiling.

    Kernels and their steps allocate no arrays: the caller passes all scratch space.
    """

    mode: ClassVar[Literal["auto", "python", "compiled"]] = "auto"
    """Tests and benchmarks set this to force one form. "compiled" has no fallback."""
    _announced: ClassVar[bool] = False

    def __init__(self, function: Callable[..., Any]) -> None:
        self.python = function
        self.__doc__ = function.__doc__
        self._spent = self._expected = 0.0
        self._dispatcher: Any = None
        self._cached = self._has_failed = False

    def __call__(self, *arguments: Any) -> Any:
        if self.is_compiled() and not self._dispatcher.overloads:
            with _lock, self._falling_back():
                self._compile(arguments)
        if self.is_compiled():
            return self._dispatcher(*arguments)
        start = perf_counter()
        with np.errstate(all="ignore"):
            result = self.python(*arguments)
        self._spent += perf_counter() - start
        return result

    def is_compiled(self) -> bool:
        """Whether the next call runs compiled, and so can be given far more work."""
        work = max(self._spent, self._expected)
        if self.mode == "python" or (self.mode == "auto" and work < LOAD_AFTER):
            return False
        if self._dispatcher is None and not self._has_failed:
            with _lock, uninterrupted(), long_lived_objects(), self._falling_back():
                self._prepare()
        is_due = self.mode == "compiled" or self._cached or work >= COMPILE_AFTER
        return is_due and not self._has_failed

    def expect_large_job(self) -> None:
        """Skip the uncompiled start."""
        self.expect(COMPILE_AFTER)

    def expect(self, seconds: float) -> None:
        """Say how long a job would take uncompiled. It is loaded or compiled as if it had."""
        self._expected = max(self._expected, seconds)

    def forecast(self) -> Callable[[float, float], None]:
        """For a job that starts now: a function of the share that is done and the seconds left.

        Once the job is past being small, it expects the rest to go at the same pace.
        """
        before = self._spent

        def update(done: float, remaining: float) -> None:
            if (spent := self._spent - before) >= LOAD_AFTER:
                self.expect(min(spent / done if done else math.inf, spent + remaining))

        return update

    @contextmanager
    def _falling_back(self) -> Iterator[None]:
        """Whatever goes wrong in numba, the plain form gives the same answers."""
        try:
            yield
        except Exception as error:
            if self.mode == "compiled":
                raise
            self._has_failed = True
            cause = f"{type(error).__name__}: {error}".partition("\n")[0]
            _log.warning("exactnn cannot compile a kernel, and goes on far more slowly (%s)", cause)

    def _prepare(self) -> None:
        import numba

        if self._dispatcher is not None:
            return
        while _unregistered:
            _unregistered[-1]()
            _unregistered.pop()
        # numba's cache misses an edit to a step in another file. Its files are named after the
        # function, so a name that holds a digest of the sources can never find stale code.
        source = self.python
        twin = types.FunctionType(source.__code__, source.__globals__, source.__name__)
        twin.__qualname__ = f"{source.__name__}_{self._digest(numba.__version__)}"
        try:
            dispatcher = numba.njit(cache=True, **_ENTRY_OPTIONS)(twin)
            compiled = [path for path in _cache_files(dispatcher) if path.suffix == ".nbc"]
            self._cached = bool(compiled)
            with suppress(ImportError, OSError):
                from exactnn.runtime.step_compiler import load_directly

                load_directly(dispatcher, compiled)
        except RuntimeError:  # No folder can be written to.
            dispatcher = numba.njit(**_ENTRY_OPTIONS)(twin)
        self._dispatcher = dispatcher

    def _digest(self, version: str) -> str:
        """A digest of every module whose steps or records this kernel can reach."""
        digest = hashlib.sha256(f"{version} {sys.version_info[:2]}".encode())
        names, pending = set(), [self.python.__module__, __name__]
        while pending:
            name = pending.pop()
            if name not in names:
                names.add(name)
                for item in vars(sys.modules[name]).values():
                    home = getattr(item, "__module__", None)
                    if isinstance(item, types.FunctionType | type) and "exactnn." in str(home):
                        pending.append(str(home))
        for name in sorted(names):
            module = sys.modules[name]
            constants = [(k, v) for k, v in vars(module).items() if isinstance(v, int | float)]
            digest.update(Path(str(module.__file__)).read_bytes() + repr(constants).encode())
        return digest.hexdigest()[:16]

    def _compile(self, arguments: tuple[Any, ...]) -> None:
        """Load or compile the kernel for these types. A cache that fails is cleared or left out."""
        import numba

        if self._has_failed:  # In another thread, while this one waited.
            return
        with uninterrupted():
            signature = tuple(map(numba.typeof, arguments))
        for _ in range(2):
            with suppress(Exception):
                return self._compile_for(signature)
            if self._dispatcher.overloads:  # It could only not be saved.
                return
            self._cached = False
            if not _clear_cache(self._dispatcher):
                break
        self._dispatcher = numba.njit(**_ENTRY_OPTIONS)(self._dispatcher.py_func)
        self._compile_for(signature)

    def _compile_for(self, signature: tuple[Any, ...]) -> None:
        import numba

        # Otherwise an answer would depend on whether the cache was warm.
        with collector_paused(), uninterrupted() if self._cached else clock.stopped():
            if not (self._cached or Kernel._announced):
                Kernel._announced = True
                _log.warning("exactnn is compiling its kernels. This happens once.")
                with uninterrupted():  # numba imports the rest of itself for its first function.
                    numba.njit(lambda: 0)()
            self._dispatcher.compile(signature)


def _cache_files(dispatcher: Any) -> list[Path]:
    folder = dispatcher.stats.cache_path
    return list(Path(folder).glob(f"*{dispatcher.py_func.__qualname__}*")) if folder else []


def _clear_cache(dispatcher: Any) -> bool:
    """Whether there were files, and they are gone."""
    paths = _cache_files(dispatcher)
    with suppress(OSError):
        for path in paths:
            path.unlink(missing_ok=True)
        return bool(paths)
    return False


def batch_size(kernel: Kernel, items: int) -> int:
    """How many items one call may take, so that timeouts and Ctrl-C are seen between calls."""
    if items >= _LARGE_JOB:
        kernel.expect_large_job()
    return 200_000 if kernel.is_compiled() else 500


def run_over(kernel: Kernel, first: int, last: int, budget: Budget, *arguments: Any) -> None:
    """Call ``kernel(start, stop, *arguments)`` on consecutive stretches of the range."""
    while first < last:
        budget.check()
        stop = min(last, first + batch_size(kernel, last - first))
        kernel(first, stop, *arguments)
        first = stop
