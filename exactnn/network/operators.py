"""Arithmetic on networks, written with Python's operators."""

from typing import TYPE_CHECKING, Any

from exactnn.base.errors import InputError
from exactnn.exact.reading import read_number

if TYPE_CHECKING:
    from exactnn.network.network import Network


class Operators:
    """``f + g``, ``f - 1``, ``-f``, ``3 * f``, ``f / 2``, and ``f @ g`` for f after g."""

    __array_ufunc__ = None
    """Makes numpy's numbers leave ``number * network`` to the network."""

    def __add__(self: Any, other: Any) -> "Network":
        from exactnn.network.combining import add, scale

        is_network: bool = isinstance(other, Operators)
        return add(self, other) if is_network else scale(self, 1, other)

    def __sub__(self: Any, other: Any) -> "Network":
        return self + -other if isinstance(other, Operators) else -(-self + other)

    def __rsub__(self: Any, other: Any) -> "Network":
        return -self + other

    def __neg__(self: Any) -> "Network":
        return self * -1

    def __mul__(self: Any, factor: Any) -> "Network":
        from exactnn.network.combining import scale

        if isinstance(factor, Operators):
            raise InputError("a product of two networks is not piecewise linear; f @ g composes")
        return scale(self, factor)

    def __truediv__(self: Any, divisor: Any) -> "Network":
        number = read_number(divisor, "the divisor")
        if not number:
            raise InputError("division by zero")
        return self * (1 / number)

    def __matmul__(self: Any, inner: "Network") -> "Network":
        from exactnn.network.combining import compose

        return compose(self, inner)

    __radd__ = __add__
    __rmul__ = __mul__
