"""The wrong arguments that people pass."""

import inspect
from functools import partial

import numpy as np

import exactnn as xn
from tests.hardening.calls import parse

NAN = float("nan")
MISTAKES = {
    "None": None,
    "a number": 3,
    "a negative number": -1,
    "a float": 2.5,
    "NaN": NAN,
    "text": "net.onnx",
    "an empty list": [],
    "a long point": [1, 2, 3],
    "a point with NaN": [NAN, 1],
    "too many ranges": [(0, 1)] * 3,
    "an array": np.array([[0.0, 1.0], [0.0, 1.0]]),
    "a dict": {"x": (0, 1)},
    "a box": xn.Box([(0, 1)] * 3),
    "a union": xn.Box([(0, 1)] * 2) | xn.Box([(2, 3)] * 2),
    "a grid": xn.Grid([(0, 1)] * 2),
    "a table": xn.Table.of([[0], [1]], [0, 1]),
    "a smooth network": parse("sigmoid(x + y)"),
    "a step network": parse("step(x + y > 0) - step(x > y)"),
    "several outputs": xn.stack(parse("relu(x) + y"), parse("x - y"), parse("abs(y) + x")),
    "a network of one input": parse("relu(x)"),
}
NO_OPTION = ("an array", "a network of one input", "text", "a long point", "a float")
"""What no flag, word option or ``progress`` may take."""
_WITHOUT_DEFAULT = ("progress", "header", "decimal", "unit", "activation", "output_activation")


def spoilt(call, skipped=()):
    """The call with each mistake for each parameter, and with its first two arguments swapped."""
    for place in range(len(call.args)):
        for kind, mistake in MISTAKES.items():
            arguments = (*call.args[:place], mistake, *call.args[place + 1 :])
            yield f"{kind} at {place}", partial(call.func, *arguments, **call.keywords)
    if len(call.args) > 1:
        first, second, *rest = call.args
        yield "swapped", partial(call.func, second, first, *rest, **call.keywords)
    signature = inspect.signature(call.func)
    given = signature.bind_partial(*call.args).arguments
    for name, parameter in signature.parameters.items():
        if name in given or name in skipped or parameter.kind.name.startswith("VAR"):
            continue
        for kind, mistake in MISTAKES.items():
            yield f"{kind} for {name}", partial(call, **{name: mistake})


def with_wrong_options(call):
    """The call with each thing that is no option, for each flag, word option and ``progress``."""
    signature = inspect.signature(call.func)
    given = signature.bind_partial(*call.args).arguments
    for name, parameter in signature.parameters.items():
        is_option = isinstance(parameter.default, bool | str) or name in _WITHOUT_DEFAULT
        for kind in NO_OPTION if is_option and name not in given else ():
            yield f"{kind} for {name}", partial(call, **{name: MISTAKES[kind]})
