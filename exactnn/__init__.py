"""Exact, provable answers about small neural networks.

The public names are listed in ``__init__.pyi``. Each is imported when it is first used, so that a
small job does not wait for scipy, sympy or numba.
"""

import lazy_loader

from exactnn.base.signals import uninterrupted

_import, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = uninterrupted()(_import)
