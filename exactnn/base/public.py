"""What every public function shares: the text of common parameters, and the check of options."""

import functools
import inspect
import re
import textwrap
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, TypeVar, get_args, get_origin

from exactnn.base.arguments import check_choice, check_flag

_Public = TypeVar("_Public", bound=Callable[..., Any])

SHARED_PARAMETERS = {
    "network": """Network
The network. `load` reads one from a file, and `Network.from_expression` from a formula.""",
    "domain": """DomainLike, optional
The inputs in question: a `Polyhedron` or `Box`, or a pair (low, high) for each input. By
default, all of space.""",
    "output": """OutputLike, optional
Which output: its index, its name, or a weight for each output. It can be left out if there
is only one.""",
    "positive, negative": """PointsLike
The points of each class, one to a row. A `Table` or a data frame may stand alone for both.""",
    "columns": """sequence of str, optional
The names of the inputs. By default a frame's own, or else x1, x2, ....""",
    "floats": """{"auto", "binary"}
By default a float means the short number whose rounding it is, so that 0.1 is 1/10. With
``"binary"`` it always means its bits.""",
    "timeout": """float, optional
The most seconds to spend. A result with a ``status`` then holds what has been proved, with
the status ``"timeout"``. Any other call raises `OutOfTime`.""",
    "progress": """bool or callable
True shows a bar. A function is called with the share that is done, or None, and a note.""",
    "workers": """int, optional
How many tasks run at a time. By default, one for each core.""",
    "executor": """concurrent.futures.Executor, optional
Runs the tasks in place of this process's threads, for example on a Dask cluster.""",
    "checkpoint": """path, optional
A file that keeps the state of the work. If it exists, the work goes on from there.""",
}
"""For each parameter, its type and then its description."""

_NAMES = "|".join(SHARED_PARAMETERS)
_SHARED_LINE = re.compile(rf"^( *)((?:{_NAMES})(?:, (?:{_NAMES}))*)\n(?!\1 )", re.MULTILINE)


def public(item: _Public) -> _Public:
    """Mark a public function or class.

    A line of its docstring that holds only names of shared parameters, such as
    ``timeout, progress``, becomes their descriptions. An argument that is annotated ``bool`` or
    ``Literal[...]`` is checked, since Python would take any text or network for True.
    """
    if item.__doc__:
        item.__doc__ = _SHARED_LINE.sub(_described, item.__doc__)
    if inspect.isclass(item):
        return item
    parameters = inspect.signature(item).parameters
    positional = [name for name, p in parameters.items() if p.kind is p.POSITIONAL_OR_KEYWORD]
    checks = {name: check for name, p in parameters.items() if (check := _check_of(p, item))}

    @functools.wraps(item)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        for name, given in (*zip(positional, arguments), *keywords.items()):
            if name in checks and given is not parameters[name].default:
                checks[name](given, name)
        return item(*arguments, **keywords)

    return checked if checks else item  # type: ignore[return-value]


def _described(line: re.Match[str]) -> str:
    text = ""
    for name in re.findall(rf"\b(?:{_NAMES})\b", line[2]):
        kind, _, description = SHARED_PARAMETERS[name].partition("\n")
        text += f"{name} : {kind}\n{textwrap.indent(description, '    ')}\n"
    return textwrap.indent(text, line[1])


def _check_of(parameter: inspect.Parameter, function: Any) -> Callable[[Any, str], None] | None:
    annotation = parameter.annotation
    if isinstance(annotation, str):  # It is postponed, and may name a type that is not imported.
        with suppress(NameError, TypeError):
            annotation = eval(annotation, function.__globals__)
    if get_origin(annotation) is Literal:
        return functools.partial(check_choice, choices=get_args(annotation))
    return check_flag if annotation in (bool, bool | None) else None
