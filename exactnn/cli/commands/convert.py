"""Write a network in another file format."""

from pathlib import Path

import click

import exactnn as xn
from exactnn.cli.options import json_option, network_options
from exactnn.cli.parameters import NETWORK_FILE
from exactnn.cli.printing import show_json


@click.command()
@network_options
@click.argument("target", type=NETWORK_FILE)
@click.option(
    "--dtype",
    type=click.Choice(["float32", "float64"]),
    help="The floats of an .onnx, .pt or .safetensors file. By default float32.",
)
@json_option
def command(net: xn.Network, target: Path, dtype: str | None, as_json: bool) -> None:
    """Write a network as .json, .onnx, .nnet, .npz, .pt or .safetensors, by TARGET's extension.

    Only .json holds every network exactly. If a number has to be rounded, a line on standard error
    says so.

    \b
    exactnn convert model.onnx model.json --drop-softmax
    exactnn convert --expr="relu(x - y) + y/4" small.onnx
    """
    xn.save(net, target, **({"dtype": dtype} if dtype else {}))
    if as_json:
        show_json({"file": str(target), "shape": list(net.shape), "notes": list(net.notes)})
    else:
        click.echo(str(net))
