"""Write a network in another file format."""

from pathlib import Path

import click

import exactnn as xn
from exactnn.cli.networks import save_network, save_options
from exactnn.cli.options import json_option, network_options
from exactnn.cli.parameters import NETWORK_FILE
from exactnn.cli.printing import show_json, show_text


@click.command()
@network_options
@click.argument("target", type=NETWORK_FILE)
@save_options
@json_option
def command(net: xn.Network, target: Path, as_json: bool) -> None:
    """Write a network as .json, .onnx, .nnet, .npz, .pt or .safetensors, by TARGET's extension.

    Only .json holds every network exactly. A format that would round a number is refused, unless
    --allow-rounding is given.

    \b
    exactnn convert model.onnx model.json --drop-softmax
    exactnn convert --expr="relu(x - y) + y/4" small.onnx
    """
    save_network(net, target)
    if as_json:
        show_json({"file": str(target), "shape": list(net.shape), "notes": list(net.notes)})
    else:
        show_text(str(net))
