"""Two networks against each other: equality, order, the largest gap, linear combinations."""
