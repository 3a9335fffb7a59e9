"""The element type of each tensor of a graph. It decides how constants divide and are cast."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from exactnn.exact.rationals import Rationals
from exactnn.formats.graph.signals import Tensor
from exactnn.formats.onnx.messages import BOOL, DTYPES, FLOAT, INT64, REAL_TYPES

_FIXED = dict.fromkeys(["Greater", "GreaterOrEqual", "Less", "LessOrEqual"], BOOL)
_FIXED |= {"Shape": INT64, "Size": INT64}


def result_type(node: Any, types: Mapping[str, int]) -> int:
    """The type of a node's results, from those of the tensors before it."""
    attributes = {attribute.name: attribute for attribute in node.attribute}
    match node.op_type:
        case "Cast":
            return attributes["to"].i
        case "CastLike":
            return types[node.input[1]]
        case "Constant" | "ConstantOfShape" if "value" in attributes:
            return attributes["value"].t.data_type
        case "Constant" | "ConstantOfShape":
            return INT64 if attributes.keys() & {"value_int", "value_ints"} else FLOAT
    return _FIXED.get(node.op_type) or types[node.input[0]]


def typed(result: Tensor, kind: int) -> Tensor:
    """A constant of a whole type, once worked out exactly, is cut to integers again."""
    if not isinstance(result, Rationals) or kind in REAL_TYPES or kind not in DTYPES:
        return result
    whole = [int(number) for number in result.fractions().ravel()]
    return np.array(whole, DTYPES[kind]).reshape(result.shape)
