"""Networks in JSON files."""

import json
from pathlib import Path
from typing import Any

from exactnn.base.files import located, read_json
from exactnn.network.network import Network


def read(path: Path) -> Network:
    data = read_json(path)
    with located(path):
        return Network.from_json(data)


def write(network: Network, allow_rounding: bool) -> bytes:
    return f"{_laid_out(network.to_json())}\n".encode()


def _laid_out(data: Any, indent: str = "", key: str = "") -> str:
    """JSON with a line for each key and for each row of weights, to be read and edited by hand."""
    inner = indent + "  "
    if isinstance(data, dict) and key in ("", "layers"):
        lines = [f'"{name}": {_laid_out(item, inner, name)}' for name, item in data.items()]
    elif isinstance(data, list) and key in ("layers", "weights"):
        lines = [_laid_out(item, inner, key if key == "layers" else "row") for item in data]
    else:
        return json.dumps(data)
    opening, closing = "{}" if isinstance(data, dict) else "[]"
    return f"{opening}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{closing}"
