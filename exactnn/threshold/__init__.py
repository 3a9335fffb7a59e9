"""Threshold logic: single units, their number, small networks of them, and checks on tables."""
