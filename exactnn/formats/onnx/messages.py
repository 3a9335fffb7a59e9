"""ONNX's protocol buffers: the message classes, their tensors as arrays, and element types."""

import importlib.util
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from exactnn.base.errors import InputError, Unsupported, require
from exactnn.base.files import located
from exactnn.base.numerals import excerpt
from exactnn.exact.rationals import Rationals
from exactnn.formats.graph.numbers import checked_size, from_bfloat16
from exactnn.formats.graph.tensors import Tensor

FLOAT, INT64, BOOL, FLOAT16, DOUBLE, BFLOAT16 = 1, 7, 9, 10, 11, 16

DTYPES = {
    **{FLOAT: "<f4", 2: "u1", 3: "i1", 4: "<u2", 5: "<i2", 6: "<i4", INT64: "<i8", BOOL: "?"},
    **{FLOAT16: "<f2", DOUBLE: "<f8", 12: "<u4", 13: "<u8", BFLOAT16: "<u2"},
}
"""How each element type is stored."""

REAL_TYPES = (FLOAT, FLOAT16, DOUBLE, BFLOAT16)

_FIELDS = {FLOAT: "float_data", INT64: "int64_data", DOUBLE: "double_data"}
_FIELDS |= dict.fromkeys([12, 13], "uint64_data")

_FIXED = dict.fromkeys(["Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal"], BOOL)
_FIXED |= {"Shape": INT64, "Size": INT64}
_FIXED |= dict.fromkeys(["LinearClassifier", "LinearRegressor", "Scaler", "Normalizer"], FLOAT)
"""The operators whose results have one element type, whatever their operands."""


@cache
def messages() -> ModuleType:
    """The onnx package's generated message classes.

    Their module is loaded by itself: importing the package takes far longer than reading a model.
    """
    name = "onnx.onnx_ml_pb2"
    package = None if name in sys.modules else importlib.util.find_spec("onnx")
    source = (
        Path(package.origin).with_name("onnx_ml_pb2.py") if package and package.origin else None
    )
    spec = source and source.is_file() and importlib.util.spec_from_file_location(name, source)
    if spec and spec.loader:
        with suppress(ImportError):  # A later release may need its package.
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            return module
    return require("onnx", "onnx")  # It exports the same classes.


def parse_model(data: bytes) -> Any:
    model = messages().ModelProto()
    from google.protobuf.message import DecodeError

    try:
        model.ParseFromString(data)
    except DecodeError as error:
        is_pointer = data.startswith(b"version https://git-lfs")
        cause = "a Git LFS pointer: run git lfs pull" if is_pointer else "damaged, or not ONNX"
        raise InputError(f"this file is {cause}") from error
    if not model.graph.output:
        raise InputError("this file holds no ONNX graph with an output")
    return model


def read_tensor(tensor: Any, folder: Path) -> np.ndarray:
    """The array of a TensorProto, whose data may lie in a file of the model's folder."""
    with located(f"the tensor {excerpt(tensor.name)}"):
        count, kind = checked_size(tensor.dims), tensor.data_type
        if kind not in DTYPES:
            raise Unsupported(f"its element type, number {kind}, is not supported")
        dtype = np.dtype(DTYPES[kind])
        if tensor.data_location == tensor.EXTERNAL:
            raw = _external(tensor, folder, count * dtype.itemsize)
        elif tensor.HasField("raw_data"):
            raw = tensor.raw_data
        else:
            stored = getattr(tensor, _FIELDS.get(kind, "int32_data"))
            held = "<u2" if kind == FLOAT16 else dtype
            raw = np.array(stored, dtype if kind in _FIELDS else np.int32).astype(held).tobytes()
        if len(raw) != count * dtype.itemsize:
            raise InputError(f"it has {len(raw):,} bytes for the shape {list(tensor.dims)}")
        array = np.frombuffer(raw, dtype).reshape(tuple(tensor.dims))
        return from_bfloat16(array) if kind == BFLOAT16 else array


def _external(tensor: Any, folder: Path, length: int) -> bytes:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    name = entries.get("location", "")
    try:
        path = (folder / name).resolve()
        is_beside = path.is_relative_to(folder.resolve()) and path.is_file()
        if is_beside:
            with path.open("rb") as file:
                file.seek(int(entries.get("offset", 0)))
                return file.read(min(length, max(0, int(entries.get("length", length)))))
    except (OSError, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"cannot read its data from {excerpt(name)}: {error}") from error
    raise InputError(f"its data should be in {excerpt(name)}, a file in the model's own folder")


def result_type(node: Any, types: Mapping[str, int]) -> int:
    """The element type of a node's results, which decides how constants divide and are cast."""
    attributes = {attribute.name: attribute for attribute in node.attribute}
    match node.op_type:
        case "Cast":
            return attributes["to"].i
        case "Where" if types[node.input[0]] != BOOL:
            raise InputError("its condition is not a tensor of booleans")
        case "CastLike" | "Where" | "DequantizeLinear":
            return types[node.input[1]]
        case "Constant" | "ConstantOfShape" if "value" in attributes:
            return attributes["value"].t.data_type
        case "Constant" | "ConstantOfShape":
            return INT64 if attributes.keys() & {"value_int", "value_ints"} else FLOAT
    return _FIXED.get(node.op_type) or types[node.input[0]]


def typed(result: Tensor, kind: int) -> Tensor:
    """Truncate a constant that was computed exactly, if its element type is an integer one."""
    if not isinstance(result, Rationals) or kind in REAL_TYPES or kind not in DTYPES:
        return result
    whole = [int(number) for number in result.fractions().ravel()]
    return np.array(whole, DTYPES[kind]).reshape(result.shape)
