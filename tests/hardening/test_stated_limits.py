"""The table of limits in the manual is that of the constants, and what is past them is refused."""

import importlib
import re
from collections import Counter
from pathlib import Path

import pytest

import exactnn as xn

PACKAGE = Path(xn.__file__).parent
(PAGE,) = (Path(__file__).parents[2] / "docs").rglob("limits.md")


def constants():
    for path in PACKAGE.rglob("*.py"):
        module = ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
        for name in re.findall(r"^(MAX_\w+) *[:=]", path.read_text(encoding="utf-8"), re.M):
            yield f"{getattr(importlib.import_module(f'exactnn.{module}'), name):,}"


def test_every_limit_is_stated_with_its_value():
    stated = re.findall(r"\| ([0-9,]+) \|", PAGE.read_text(encoding="utf-8"))
    assert Counter(stated) == Counter(constants())


def test_bounds_for_a_vast_architecture_are_refused():
    with pytest.raises(xn.LimitError, match="inputs times units"):
        xn.region_bounds(50_000, [50_000, 50_000])
