"""Tetris pieces on a screen of 5 x 5 pixels, as a tutorial on neural networks poses them."""

from collections.abc import Sequence
from itertools import product

from exactnn.tables.table import Table

Picture = tuple[int, ...]
_Cells = frozenset[tuple[int, int]]

SIDE = 5

_SHAPES = {
    "I": ["####"],
    "L": ["#..", "###"],
    "O": ["##", "##"],
    "S": [".##", "##."],
    "T": ["###", ".#."],
}


def tetris() -> dict[str, tuple[Picture, ...]]:
    """Every picture of each Tetris piece on a 5 x 5 screen: turned, mirrored and moved.

    Returns
    -------
    dict
        For each piece its pictures, as 25 bits row by row. The tutorial numbers the pieces from 1
        to 5 in this order.

    Examples
    --------
    >>> {piece: len(pictures) for piece, pictures in tetris().items()}
    {'I': 20, 'L': 96, 'O': 16, 'S': 48, 'T': 48}
    """
    return {piece: _pictures(shape) for piece, shape in _SHAPES.items()}


def tetris_table() -> Table:
    """The pictures of `tetris` as a table.

    Returns
    -------
    Table
        A row for each picture, with the pixels p0 to p24 and the number of its piece as the label.

    Examples
    --------
    >>> len(tetris_table())
    228
    """
    rows = [(*p, number) for number, group in enumerate(tetris().values(), 1) for p in group]
    return Table.of(rows, columns=[*(f"p{pixel}" for pixel in range(SIDE**2)), "piece"])


def _pictures(shape: Sequence[str]) -> tuple[Picture, ...]:
    cells = [(r, c) for r, row in enumerate(shape) for c, mark in enumerate(row) if mark == "#"]
    screen = list(product(range(SIDE), repeat=2))
    placed: set[_Cells] = set()
    for turned in (cells, [(c, r) for r, c in cells]):
        for down, across, (top, left) in product((1, -1), (1, -1), screen):
            placed.add(frozenset((top + down * r, left + across * c) for r, c in turned))
    whole = [piece for piece in placed if piece <= set(screen)]
    return tuple(sorted((tuple(int(p in piece) for p in screen) for piece in whole), reverse=True))
