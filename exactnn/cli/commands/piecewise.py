"""Write a network as cases of affine formulas."""

import sys
from typing import Any

import click

import exactnn as xn
from exactnn.base.numerals import format_name
from exactnn.cli import options
from exactnn.cli.printing import show_json


@click.command()
@options.network_options
@options.domain_options
@options.json_option
@options.timeout_option
def command(net: xn.Network, as_json: bool, **given: Any) -> None:
    """Print the function as a sympy Piecewise, with one case for each affine map.

    \b
    exactnn piecewise --expr="relu(x + y) - 2*relu(x + y - 1)"
    """
    net = net.with_input_names([str(format_name(name)) for name in net.input_names])
    formula, longest = xn.to_piecewise(net, progress=True, **given), sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)  # sympy prints its numbers with str().
    try:
        text = str(formula)
    finally:
        sys.set_int_max_str_digits(longest)
    if as_json:
        show_json({"formula": text})
    else:
        click.echo(text)
