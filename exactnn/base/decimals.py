"""The option to print numbers as decimals where those end. It never touches data."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from decimal import Decimal
from fractions import Fraction

from exactnn.base.errors import InputError

_is_wanted = False
_for_people: ContextVar[bool] = ContextVar("for_people", default=False)


def print_decimals(wanted: bool = True) -> AbstractContextManager[object]:
    """From now on, print a number as a decimal if that ends, as 3/8 does and 1/3 does not.

    Nothing is rounded. Values stay Fractions, and the numbers in JSON, certificates and saved files
    are written as before.

    Parameters
    ----------
    wanted : bool
        False goes back to fractions. The choice holds for the whole process.

    Returns
    -------
    context manager
        In a ``with`` statement, the choice holds only until the block ends.

    Examples
    --------
    >>> import exactnn as xn
    >>> with print_decimals():
    ...     print(xn.maximize(xn.Network.from_expression("3/8 - abs(x - 1/3)")))
    maximum 0.375 at (1/3)
    """
    if not isinstance(wanted, bool):
        raise InputError(f"wanted must be True or False, not a {type(wanted).__name__}")
    undo = ExitStack()
    undo.callback(_choose, _is_wanted)
    _choose(wanted)
    return undo


def _choose(wanted: bool) -> None:
    global _is_wanted
    _is_wanted = wanted


@contextmanager
def for_people(is_so: bool = True) -> Iterator[None]:
    """Say whether the numbers written in a block or a function are read by people, or are data."""
    token = _for_people.set(is_so)
    try:
        yield
    finally:
        _for_people.reset(token)


def decimal_if_wanted(value: Fraction | int, is_shown: bool) -> str | None:
    """The decimal, if it is wanted and ends. ``is_shown`` stands for a block ``for_people``."""
    return as_decimal(value) if _is_wanted and (is_shown or _for_people.get()) else None


def as_decimal(value: Fraction | int) -> str | None:
    """All the digits of a number, or None if they do not end.

    >>> as_decimal(Fraction(-3, 80)), as_decimal(200), as_decimal(Fraction(1, 3))
    ('-0.0375', '200', None)
    """
    places = value.denominator.bit_length()
    scaled, rest = divmod(abs(value.numerator) * 10**places, value.denominator)
    if rest:
        return None
    digits = str(Decimal(scaled)).rjust(places + 1, "0")
    return "-" * (value < 0) + f"{digits[:-places]}.{digits[-places:]}".rstrip("0").rstrip(".")
