"""The table of limits in the manual is that of the constants, and what is past them is refused."""

import importlib
import re
from collections import Counter
from pathlib import Path

import pytest

import exactnn as xn

PACKAGE = Path(xn.__file__).parent
PAGE = Path(__file__).parents[2] / "docs" / "reference" / "limits.md"
STATED = re.compile(r"\| ([0-9,]+) (?:<!-- (.*) --> )?\|$", re.MULTILINE)


def constants():
    """Each limit's value and name. A name that is defined twice gets ``in PACKAGE`` after it."""
    found = []
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        for name in re.findall(r"^(MAX_\w+) *[:=]", path.read_text(encoding="utf-8"), re.M):
            module = importlib.import_module(".".join(["exactnn", *parts]))
            found.append((getattr(module, name), name, parts[0]))
    uses = Counter(name for _, name, _ in found)
    for value, name, package in found:
        yield f"{value:,}", name if uses[name] == 1 else f"{name} in {package}"


def test_every_limit_is_stated_with_its_value():
    """Each row names its constant in a comment, which readers of the manual do not see."""
    assert Counter(STATED.findall(PAGE.read_text(encoding="utf-8"))) == Counter(constants())


def test_bounds_for_a_vast_architecture_are_refused():
    with pytest.raises(xn.LimitError, match="inputs times units"):
        xn.region_bounds(50_000, [50_000, 50_000])
