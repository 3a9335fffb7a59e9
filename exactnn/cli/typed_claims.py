"""A property from a file, or from a condition that is typed in its place."""

from __future__ import annotations

import os
import re
from typing import Any

import click

import exactnn as xn
from exactnn.base.files import located
from exactnn.cli.networks import BOX_AND_WHERE, GRID_AND_POINTS, finite_domain, read_domain
from exactnn.cli.options import together
from exactnn.cli.tables import LAYOUT_KEYS, LAYOUT_OPTIONS, read_points

typed_domain_options = together(BOX_AND_WHERE, GRID_AND_POINTS, LAYOUT_OPTIONS)
"""The domain of a typed condition. ``read_property`` takes them out of the command's arguments."""

_COMPARISON = re.compile("[<=>\N{LESS-THAN OR EQUAL TO}\N{GREATER-THAN OR EQUAL TO}]")
_FILE_NAME = re.compile(r"\.[A-Za-z]\w*$")


def read_property(given: str, arguments: dict[str, Any]) -> xn.Property:
    """A typed condition is claimed to hold on all of the domain, for the command's ``net``."""
    box, where, grid, points = map(arguments.pop, ("box", "where", "grid", "points"))
    layout = {key: arguments.pop(key) for key in LAYOUT_KEYS}
    if os.path.exists(given) or _FILE_NAME.search(given) or not _COMPARISON.search(given):
        if any(each not in (None, ()) for each in (box, where, grid, points, *layout.values())):
            raise click.UsageError(
                "a property file has its own domain: leave out the options for one"
            )
        return xn.load_property(given)
    from exactnn.properties.typed import typed_property

    if (net := arguments.get("net")) is None:
        raise click.UsageError("give one network, and then the condition")
    rows = read_points(points, net.input_names, layout)
    domain = finite_domain(read_domain(box, where, net.input_names), grid, rows)
    with located("the condition"):
        return typed_property(net, given, domain, always=True)
