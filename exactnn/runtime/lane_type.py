"""numba's type for lanes. Its cache pickles types, so this one needs a module of its own."""

from numba import types


class LaneType(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")
