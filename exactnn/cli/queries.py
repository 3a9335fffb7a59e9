"""The networks of a property, of which a VNN-LIB 2.0 query may declare several."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click

import exactnn as xn
from exactnn.base.numerals import excerpt
from exactnn.cli.options import context_value

_FLAG = "--network"


def _files(context: click.Context, _: click.Parameter, given: Sequence[str]) -> list[str]:
    """The files, which the frame loads with the others. The names are kept in the context."""
    named: dict[str, str] = {}
    for text in given:
        name, _equals, file = text.partition("=")
        if not file or name in named:
            raise click.BadParameter(f"write NAME=FILE, once for each name, not {excerpt(text)}")
        named[name] = file
    context.meta[_FLAG] = list(named)
    return list(named.values())


named_networks_option = click.option(
    _FLAG,
    "others",
    multiple=True,
    metavar="NAME=FILE",
    callback=_files,
    help="A network that a VNN-LIB 2.0 query declares, in place of NET.",
)


def networks_for(specification: xn.Property, arguments: dict[str, Any]) -> Any:
    """Take the networks out of a command's arguments, and check that they fit the property."""
    from exactnn.properties.query import Query

    listed = [arguments.pop(key) for key in ("net", "other") if key in arguments]
    named = dict(zip(context_value(_FLAG), arguments.pop("others")))
    if isinstance(specification, Query):
        if listed and named:
            raise click.UsageError(f"give all the networks with {_FLAG}, or none")
        specification.joined(listed or named)
        return listed or named
    if named or len(listed) != 1:
        raise click.UsageError("give one network, and then the property: a file, or --expr=TEXT")
    specification.check_fits(listed[0])
    return listed[0]
