import pytest

from exactnn.runtime.kernels import Kernel
from exactnn.search.choice import using
from tests.search.methods import METHODS


@pytest.fixture(params=METHODS)
def method(request, monkeypatch):
    """Send small networks down each of the paths that only large or odd ones take by themselves."""
    monkeypatch.setattr(Kernel, "mode", "python" if request.param == "uncompiled" else "compiled")
    with using(METHODS[request.param]):
        yield request.param
