import pytest

from exactnn.runtime.kernels import Kernel
from exactnn.search import choice, reduction, solving

_NO_WALK = {"WALKED_INPUTS": -1}
METHODS = {
    "walk": {},
    "tail": {"TAIL_GATES": 2},
    "inputs": {"FEW_REGIONS": 0, "PLANE": 0, "GATES_PER_INPUT": 0},
    "gates": _NO_WALK | {"HALVED_INPUTS": 0},
    "uncompiled": _NO_WALK | {"GATES_PER_INPUT": 1},
    "highs": _NO_WALK | {"HALVED_INPUTS": 0, "DENSE_CELLS": 0},
    "exact": _NO_WALK,
}


@pytest.fixture(params=METHODS)
def method(request, monkeypatch):
    """Send small networks down each of the paths that only large or odd ones take by themselves."""
    for name, value in METHODS[request.param].items():
        monkeypatch.setattr(choice if hasattr(choice, name) else solving, name, value)
    if request.param == "exact":
        monkeypatch.setattr(reduction, "MAX_ENTRIES", 0)
    monkeypatch.setattr(Kernel, "mode", "python" if request.param == "uncompiled" else "compiled")
    return request.param
