"""A network on a line, a plane, or the image of any affine map."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from exactnn.base.errors import InputError
from exactnn.exact.arithmetic import add
from exactnn.exact.linear import rank
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats, check_ordered, read_arrays
from exactnn.network.assembly import Assembly, affine
from exactnn.network.evaluation import read_inputs
from exactnn.network.names import default_input_names, read_names
from exactnn.network.network import Network


def precompose(
    network: Network, matrix: Any, offset: Any, input_names: Sequence[str] | None, floats: Floats
) -> Network:
    count = network.input_count
    offset = np.zeros(count, np.int64) if offset is None else offset
    weights, bias = read_arrays({"the matrix": matrix, "the offset": offset}, floats)
    if len(weights.shape) != 2 or len(weights) != count or bias.shape != (count,):
        raise InputError(
            f"the matrix needs a row, and the offset an entry, for each of {count} inputs, but "
            f"their shapes are {weights.shape} and {bias.shape}"
        )
    width = weights.shape[1]
    names = default_input_names(width) if input_names is None else read_names(input_names, width)
    assembly = Assembly(names)
    return assembly.network(assembly.feed(network, affine(weights, bias)), [network])


def through(
    network: Network, points: Sequence[Any], input_names: Sequence[str] | None, floats: Floats
) -> Network:
    if len(points) < 2:
        raise InputError("a slice takes two points for a line, or three for a plane: slice(p, q)")
    given = {f"point {number}": point for number, point in enumerate(points, 1)}
    columns = []
    for name, point in given.items():
        check_ordered(point, name)
        columns.append(read_inputs(network, point, name, floats).reshape(-1, 1))
    for name, column in zip(given, columns):
        if len(column) != network.input_count:
            raise InputError(
                f"{name} has {len(column)} coordinates, "
                f"but the network has {network.input_count} inputs"
            )
    directions = add(Rationals.concatenate(columns[1:], axis=1), -columns[0])
    if rank(directions) < len(points) - 1:
        flaws = {2: "are equal, so they span no line", 3: "lie on a line, so they span no plane"}
        raise InputError(f"the points {flaws.get(len(points), 'are affinely dependent')}")
    if input_names is None:
        short = {2: ["t"], 3: ["s", "t"]}
        input_names = short.get(len(points), [f"t{k}" for k in range(1, len(points))])
    return precompose(network, directions, columns[0].reshape(-1), input_names, floats)
