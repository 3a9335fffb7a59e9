"""Maxima, minima and ranges."""
