"""Keeping the arrays of an immutable object from being written to."""

from typing import Any

import numpy as np


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view of an array."""
    if array.flags.writeable:
        array = array.view()
        array.setflags(write=False)
    return array


class FrozenArrays:
    """A frozen dataclass whose arrays are read-only, also once it is copied or unpickled."""

    def __post_init__(self) -> None:
        state = vars(self)
        for name, value in state.items():
            state[name] = _frozen_within(value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        FrozenArrays.__post_init__(self)


def _frozen_within(value: Any) -> Any:
    """An array, or a tuple or dict that starts with one, made read-only."""
    if isinstance(value, np.ndarray):
        return frozen(value)
    if type(value) is tuple and value and isinstance(value[0], np.ndarray):
        return tuple(map(_frozen_within, value))
    if type(value) is dict and isinstance(next(iter(value.values()), None), np.ndarray):
        return {key: _frozen_within(item) for key, item in value.items()}
    return value
