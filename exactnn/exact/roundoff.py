"""The constants of the error bounds on floats, which docs/internals/error-bounds.md derives."""

ROUNDING = 2.0**-52
"""Twice the unit roundoff, so that n * ROUNDING bounds the relative error of n roundings."""
SLACK = 1 + 2.0**-20
"""Covers the roundings made in computing a bound, which is a sum of terms that are not negative."""
TINY = 2.0**-900
"""Covers everything that is lost to underflow."""
