"""The compiled part of the cell engine."""
