"""Proved bounds on a node of the search, in floats and exactly."""
