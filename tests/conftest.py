import itertools
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from exactnn.runtime.kernels import Kernel

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def data():
    """The folder of public networks, which is no part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public networks are not beside this checkout")
    return folder


@pytest.fixture(params=["python", "compiled"])
def either_form(request, monkeypatch):
    """Run a test once with uncompiled kernels and once with compiled ones."""
    monkeypatch.setattr(Kernel, "mode", request.param)


@pytest.fixture
def compiled(monkeypatch):
    monkeypatch.setattr(Kernel, "mode", "compiled")


@pytest.fixture
def ticking(monkeypatch):
    """Each look at the clock takes a millisecond, and nothing else takes any time."""
    ticks = itertools.count(0, 0.001)
    monkeypatch.setattr("exactnn.base.budget.time", SimpleNamespace(monotonic=ticks.__next__))
