"""The operators of the domain ai.onnx.ml that skl2onnx writes for scalers and linear models."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.numerals import excerpt
from exactnn.formats.graph import ops
from exactnn.formats.graph.tensors import SymbolicTensor, Tensor, reshaped

CLASSIFIER = "ai.onnx.ml.LinearClassifier"
"""Its first result is a label, and its second the scores."""


def _linear(
    x: Tensor, coefficients: np.ndarray, intercepts: np.ndarray | None, count: int, last: str
) -> Tensor:
    if len(x.shape) > 2 or (intercepts is not None and len(intercepts) != count):
        raise InputError(f"it takes a matrix, and one intercept for each of {count} outputs")
    weights = coefficients.reshape(count, x.shape[-1])
    scores = ops.linear(reshaped(x, (-1, x.shape[-1])), weights, intercepts)
    match last:
        case "NONE":
            return scores
        case "LOGISTIC" if count > 1:
            return ops.sigmoid(scores)
        case "SOFTMAX" if count > 1:
            return ops.softmax(scores, "Softmax", count)
    raise Unsupported(f"post_transform={excerpt(last)} on {count} outputs is not supported")


def _regressor(
    x: Tensor,
    *,
    coefficients: np.ndarray,
    intercepts: np.ndarray | None = None,
    targets: int = 1,
    post_transform: str = "NONE",
) -> Tensor:
    return _linear(x, coefficients, intercepts, targets, post_transform)


def _classifier(
    x: Tensor,
    *,
    coefficients: np.ndarray,
    intercepts: np.ndarray | None = None,
    classlabels_ints: Sequence[int] = (),
    classlabels_strings: Sequence[str] = (),
    multi_class: int = 0,
    post_transform: str = "NONE",
) -> list[Tensor | None]:
    classes = classlabels_ints or classlabels_strings
    if len(coefficients) != len(classes) * x.shape[-1]:
        raise Unsupported("the scores are defined only if each class has its own coefficients")
    return [
        None,
        _named(_linear(x, coefficients, intercepts, len(classes), post_transform), classes),
    ]


def _zip_map(
    x: Tensor, *, classlabels_int64s: Sequence[int] = (), classlabels_strings: Sequence[str] = ()
) -> Tensor:
    return _named(x, classlabels_int64s or classlabels_strings)


def _named(scores: Tensor, classes: Sequence[int | str]) -> Tensor:
    if isinstance(scores, SymbolicTensor):
        scores.graph.notes[f"the classes are, in order, {', '.join(map(str, classes))}"] = None
    return scores


def _scaler(x: Tensor, *, offset: np.ndarray, scale: np.ndarray) -> Tensor:
    if len(x.shape) > 2 or {len(offset), len(scale)} - {1, x.shape[-1]}:
        raise InputError("it takes a matrix, and an offset and a scale for each column or for all")
    return ops.multiply(ops.subtract(x, offset), scale)


def _normalizer(x: Tensor, *, norm: str = "MAX") -> Tensor:
    """It is piecewise linear only where it changes nothing: on probabilities that add up to 1."""
    if norm != "L1":
        raise Unsupported(f"the norm {excerpt(norm)} is not piecewise linear")
    if isinstance(x, SymbolicTensor) and x.softmax:
        is_whole = x.softmax.classes == len(x.forms) == x.shape[-1] == math.prod(x.shape)
        if is_whole and len(np.unique(x.places)) == len(x.forms):
            return x
    return ops.divide(x, ops.unsqueeze(ops.total(ops.absolute(x), [-1]), [-1]))


def _columns(x: Tensor, indices: Tensor) -> Tensor:
    return ops.gather(x if len(x.shape) > 1 else reshaped(x, (1, -1)), reshaped(indices, [-1]), -1)


OPERATORS: dict[str, Callable[..., Any]] = {
    CLASSIFIER: _classifier,
    "ai.onnx.ml.LinearRegressor": _regressor,
    "ai.onnx.ml.Scaler": _scaler,
    "ai.onnx.ml.Normalizer": _normalizer,
    "ai.onnx.ml.ArrayFeatureExtractor": _columns,
    "ai.onnx.ml.ZipMap": _zip_map,
}
