"""Counts and columns as text for people."""

from collections.abc import Sequence


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun.

    >>> counted(1, "unit"), counted(1200, "unit"), counted(0, "pass", "passes")
    ('1 unit', '1,200 units', '0 passes')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def aligned(lines: Sequence[Sequence[str]], left: bool = False, gap: int = 2) -> str:
    """Rows of texts in columns, flush right or else flush left."""
    widths = [max(map(len, column)) for column in zip(*lines)]
    pad = str.ljust if left else str.rjust
    return "\n".join((" " * gap).join(map(pad, line, widths)).rstrip() for line in lines)
