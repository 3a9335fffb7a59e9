"""Compiling a step no further than the intermediate code that its kernel links in.

numba optimises and emits machine code for every function with all that it calls, so nested steps
would be compiled once for each level above them. Only the kernel's own copy ever runs. This uses
private hooks of numba, as does the quick way to load a kernel. So both apply only to the releases
on which they were tested.
"""

from pathlib import Path
from typing import Any

import numba
from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

TESTED_ON = {(0, 68)}
_IDLE_PASSES = {"inline_overloads", "nopython_rewrites"}
"""They look for array expressions and inlined overloads, which steps do not have."""
_LATE_SYMBOLS = (b"NRT_", b"_numba_hashsecret")
"""numba defines these only along with its implementations. Code that allocates nothing has none."""


def load_directly(dispatcher: Any, files: list[Path]) -> None:
    """Have a kernel loaded from these files of its cache without all that compiling needs.

    numba would first import every function that it can compile, and scipy.linalg for them. That
    takes longer than importing numba. If the cache is of no use, its compiler still does so.
    """
    if numba.version_info.short in TESTED_ON:
        codes = map(Path.read_bytes, files)
        if not any(symbol in code for code in codes for symbol in _LATE_SYMBOLS):
            dispatcher._cache.load_overload = dispatcher._cache._load_overload


def step_pipeline(attribute: str | None) -> Any:
    """numba's compiler for a step that is to have this attribute of LLVM's, or None."""
    if numba.version_info.short not in TESTED_ON:
        return None

    # An option would pass to all that the step calls, which would then be compiled both ways.
    class StepCompiler(Compiler):
        def __init__(self, typing: Any, target: Any, _: Any, *others: Any) -> None:
            super().__init__(typing, target, _LinkOnlyLibrary(target.codegen(), attribute), *others)

        def define_pipelines(self) -> list[Any]:
            (pipeline,) = super().define_pipelines()
            pipeline.passes = [p for p in pipeline.passes if p[0].name() not in _IDLE_PASSES]
            pipeline.finalize()
            return [pipeline]

    return StepCompiler


class _LinkOnlyLibrary(JITCodeLibrary):
    _final_module: Any

    def __init__(self, codegen: Any, attribute: str | None) -> None:
        super().__init__(codegen, "step")
        self._attribute = attribute

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                if self._attribute:
                    function.add_function_attribute(self._attribute)
                manager, builder = self._codegen._function_pass_manager()
                manager.run(function, builder)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # This keeps a copy of the code.
        # numba goes on to write to the function's environment variable, so that must exist.
        variables = [variable.name for variable in self._final_module.global_variables]
        self._final_module = binding.parse_assembly(
            "".join(
                f'@"{name}" = common global ptr null\n' for name in variables if "NumbaEnv" in name
            )
        )
        super()._finalize_final_module()
