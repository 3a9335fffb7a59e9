from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactnn as xn
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import read_array

FINITE = st.floats(allow_nan=False, allow_infinity=False)


def read(data, **options):
    return read_array(data, "x", **options).fractions().tolist()


@pytest.mark.parametrize("container", [list, np.array])
def test_typed_floats_mean_their_short_numbers(container):
    assert read(container([0.3, 1 / 3, 1e22, -2.0])) == [
        Fraction(3, 10),
        Fraction(1, 3),
        10**22,
        -2,
    ]
    assert read(container([0.5] * 40 + [0.123456789012]))[-1] == Fraction("0.123456789012")


def test_narrow_floats_and_a_request_mean_bits():
    assert read(np.float32([0.1])) == read([np.float32(0.1), 1])[:1] == [Fraction(13421773, 2**27)]
    assert read([0.1], floats="binary") == [Fraction(0.1)]


def test_integers_never_wrap_or_round():
    assert read(np.array([2**64 - 1], np.uint64)) == [2**64 - 1]
    assert read([2**53 + 1, 0.5]) == [2**53 + 1, Fraction(1, 2)]
    assert read([np.int64(2**62), "1/4"])[0] * 4 == 2**64


def test_other_libraries_numbers():
    assert read([sympy.Rational(1, 3), Decimal("0.1"), True]) == [
        Fraction(1, 3),
        Fraction(1, 10),
        1,
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([[1, 2], [3]], r"x\[1\] has 1 entries, but x\[0\] has 2"),
        ([[1, float("nan")]], r"x\[0\]\[1\]: nan"),
        (np.array([1, np.inf]), r"x\[1\]: inf"),
        ([1, None], r"x\[1\]: None"),
        ([1, [2]], r"x\[1\]"),
        ([sympy.sqrt(2)], "not a rational"),
    ],
)
def test_errors_name_the_place(data, message):
    with pytest.raises(xn.InputError, match=message):
        read(data)


@given(st.lists(FINITE, max_size=5), st.lists(st.fractions(), max_size=3))
def test_arrays_keep_every_bit(floats, fractions):
    joined = Rationals.concatenate([Rationals(np.array(floats)), Rationals.of(fractions)])
    numerators, denominator = joined.integers
    expected = [*map(Fraction, floats), *fractions]
    assert [Fraction(n, denominator) for n in numerators.tolist()] == expected
    assert joined.floats().tolist() == list(map(float, expected))


def test_small_python_integers_join_floats():
    joined = Rationals.concatenate([Rationals(np.array([1], object)), Rationals(np.array([0.5]))])
    assert joined.fractions().tolist() == [1, Fraction(1, 2)]


def test_a_long_float_of_sympy_keeps_its_digits():
    digits = "0.1234567890123456789012345"
    net = xn.Network.from_sympy(sympy.Float(digits) * sympy.Symbol("x"))
    assert net([1]) == (Fraction(digits),)


def test_a_masked_entry_is_refused():
    net = xn.Network.from_expression("x + y")
    assert net(np.ma.array([1, 2])) == (3,)
    with pytest.raises(xn.InputError, match=r"point\[1\] is masked"):
        net(np.ma.array([1, 2], mask=[0, 1]))


def test_a_tensor_with_no_numbers_is_refused():
    torch = pytest.importorskip("torch")
    net = xn.Network.from_expression("x + y")
    assert net(torch.ones(2, requires_grad=True)) == (2,)
    with pytest.raises(xn.InputError, match="meta device"):
        net(torch.ones(2, device="meta"))
