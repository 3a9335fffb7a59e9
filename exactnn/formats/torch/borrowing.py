"""Running a user's module and leaving no trace of it. Importing this imports torch.

The module is put back rather than copied: not every module can be copied, and the hooks of a copy
would still refer to the original.
"""

import pickle
import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import fx, nn

from exactnn.base.errors import Unsupported


@contextmanager
def borrowed(root: nn.Module) -> Iterator[None]:
    """Put a module in eval mode. Afterwards restore its attributes, tensors and random generators.

    A module that has drawn from a generator is refused, since it need not be a function.
    """
    parts = list(_parts(root))
    if any(map(nn.parameter.is_lazy, parts)):
        raise Unsupported("a lazy module has no weights yet: call it on an input first")
    generators = [torch.default_generator, np.random, random, *parts]
    states = [(*pair, pair[0]()) for pair in map(_state_methods, generators) if pair]
    with ExitStack() as undoing, torch.no_grad():
        for _, put, state in states:
            undoing.callback(put, state)
        for part in parts:
            if isinstance(part, dict | list | set):
                undoing.callback(_refill, part, part.copy())
            elif isinstance(part, torch.Tensor) and _has_plain_memory(part):
                undoing.callback(_rewrite, part, part.data, part.data.clone())
        for module in root.modules():
            if isinstance(module, fx.GraphModule):  # An exported one refuses to change its mode.
                vars(module).pop("train", None)
        root.eval()
        yield
        if any(_differs(get(), state) for get, _, state in states):
            raise Unsupported("the module draws random numbers in eval mode too")


def _parts(root: nn.Module) -> Iterator[Any]:
    """All that can be reached through modules, tensors and Python's own containers."""
    unread: list[Any] = [root]
    seen = set()
    while unread:
        part = unread.pop()
        if id(part) in seen:
            continue
        seen.add(id(part))
        yield part
        if isinstance(part, nn.Module | torch.Tensor):
            unread.append(vars(part))
        elif isinstance(part, dict | list | tuple | set):
            unread += part.values() if isinstance(part, dict) else part


def _state_methods(part: Any) -> tuple[Callable[[], Any], Callable[[Any], Any]] | None:
    """How to get and set the state of a random generator. None for anything else."""
    if part is random or isinstance(part, random.Random):
        return part.getstate, part.setstate
    if part is np.random or isinstance(part, torch.Generator | np.random.RandomState):
        return part.get_state, part.set_state
    if isinstance(part, np.random.Generator):
        place = part.bit_generator, "state"
        return partial(getattr, *place), partial(setattr, *place)
    return None


def _differs(state: Any, earlier: Any) -> bool:
    if isinstance(state, torch.Tensor):
        return not torch.equal(state, earlier)
    return pickle.dumps(state) != pickle.dumps(earlier)  # numpy's states hold arrays.


def _has_plain_memory(tensor: torch.Tensor) -> bool:
    is_special = tensor.is_meta or tensor.is_nested or tensor.is_quantized
    return tensor.layout == torch.strided and not is_special


def _refill(container: Any, contents: Any) -> None:
    # Some subclasses, such as those of torch.fx, allow no change, so only a changed one is touched.
    if _identities(container) != _identities(contents):
        container.clear()
        (container.extend if isinstance(container, list) else container.update)(contents)


def _identities(container: Any) -> list[int]:
    values = container.values() if isinstance(container, dict) else ()
    return [*map(id, container), *map(id, values)]


def _rewrite(tensor: torch.Tensor, memory: torch.Tensor, numbers: torch.Tensor) -> None:
    if not (torch.equal(memory, numbers) or torch.allclose(memory, numbers, 0, 0, equal_nan=True)):
        memory.copy_(numbers)
    if not tensor.is_set_to(memory):
        tensor.data = memory
