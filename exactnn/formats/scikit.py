"""Networks from fitted scikit-learn estimators."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from exactnn.base.errors import InputError, Unsupported
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import read_array
from exactnn.formats.graph import ops
from exactnn.formats.graph.tensors import Graph, Tensor, in_operator
from exactnn.network.activation import read_activation
from exactnn.network.network import Network
from exactnn.tables.columns import value_names

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

_LINEAR_HOMES = ("sklearn.linear_model", "sklearn.svm", "sklearn.discriminant_analysis")


def from_sklearn(estimator: BaseEstimator) -> Network:
    """Read a fitted scikit-learn estimator, with every bit of its weights kept.

    Parameters
    ----------
    estimator : sklearn.base.BaseEstimator
        An MLP or a linear model, which includes linear SVMs and LDA. It may be the end of a
        Pipeline of standard, robust, min-max or max-abs scalers, or the best of a search.

    Returns
    -------
    Network
        For a regressor, its prediction. For a classifier, its scores before any softmax or sigmoid:
        one for each of ``classes_``, or for two classes one that is positive for the second. If it
        was fitted to a data frame, the columns name the inputs.

    Raises
    ------
    Unsupported
        For any other estimator, and for a subclass with its own ``predict``, ``decision_function``
        or ``transform``.

    Examples
    --------
    >>> import exactnn as xn
    >>> from sklearn.linear_model import Perceptron
    >>> fitted = Perceptron().fit([[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "yes", "yes"])
    >>> float(xn.from_sklearn(fitted)([1, 1])[0]) == fitted.decision_function([[1, 1]]).item()
    True
    """
    if isinstance(estimator, type):
        raise InputError(
            f"from_sklearn takes a fitted estimator, not the class {estimator.__name__}"
        )
    with in_operator(_name(estimator)):
        steps = _steps(estimator)
    for step in steps:
        if not hasattr(step, "n_features_in_"):
            raise InputError(
                f"from_sklearn takes a fitted estimator, and this {_name(step)} is not"
            )
    *scalers, model = steps
    graph = Graph()
    with in_operator(_name(steps[0])):
        tensor: Tensor = graph.input([steps[0].n_features_in_])
        names = value_names(list(map(str, getattr(steps[0], "feature_names_in_", []))))
    for scaler in scalers:
        with in_operator(_name(scaler)):
            tensor = _scaled(scaler, tensor)
    with in_operator(_name(model)):
        tensor = _predicted(model, tensor)
        if hasattr(model, "classes_"):
            graph.notes[_meaning(model, tensor.shape[0])] = None
        elif hasattr(model, "offset_"):
            graph.notes["the output is a score: above 0 for an inlier"] = None
    return graph.network([tensor], input_names=names or None)


def _name(estimator: Any) -> str:
    return type(estimator).__name__


def _refuse_overrides(step: Any) -> None:
    """The fitted attributes give the function only if scikit-learn's own code applies them."""
    for name in ("predict", "decision_function", "transform"):
        home = getattr(getattr(step, name, None), "__module__", "sklearn.")
        if not str(home).startswith("sklearn."):
            raise Unsupported(f"{_name(step)} has its own {name}, which cannot be read")


def _steps(estimator: Any) -> list[Any]:
    _refuse_overrides(estimator)
    if hasattr(estimator, "best_estimator_"):
        return _steps(estimator.best_estimator_)
    if _name(estimator) != "Pipeline":
        return [estimator]
    used = [step for _, step in estimator.steps if step not in (None, "passthrough")]
    return [each for step in used for each in _steps(step)] or [estimator]


def _bits(numbers: Any) -> Rationals:
    dense = numbers.toarray() if hasattr(numbers, "toarray") else numbers
    return read_array(np.array(dense), "the weights", "binary")


def _scaled(scaler: Any, tensor: Tensor) -> Tensor:
    match _name(scaler):
        case "StandardScaler":
            center, scale = scaler.mean_ if scaler.with_mean else None, scaler.scale_
        case "RobustScaler":
            center, scale = scaler.center_, scaler.scale_
        case "MaxAbsScaler":
            tensor = ops.divide(tensor, _bits(scaler.scale_))
            ends = (np.array(-1), np.array(1))
            return ops.clip(tensor, *ends) if getattr(scaler, "clip", False) else tensor
        case "MinMaxScaler":
            tensor = ops.add(ops.multiply(tensor, _bits(scaler.scale_)), _bits(scaler.min_))
            return ops.clip(tensor, *map(np.array, scaler.feature_range)) if scaler.clip else tensor
        case _:
            raise Unsupported("only the standard, robust, min-max and max-abs scalers can be read")
    tensor = tensor if center is None else ops.subtract(tensor, _bits(center))
    return tensor if scale is None else ops.divide(tensor, _bits(scale))


def _predicted(model: Any, tensor: Tensor) -> Tensor:
    if hasattr(model, "coefs_"):
        return _perceptron(model, tensor)
    is_linear = any(kind.__module__.startswith(_LINEAR_HOMES) for kind in type(model).__mro__)
    if not is_linear or not hasattr(model, "coef_"):
        raise Unsupported("it is neither an MLP nor a linear model")
    if hasattr(model, "decision_function_shape") and len(model.classes_) > 2:
        raise Unsupported("its classes are voted on in pairs: LinearSVC has a score for each")
    if _has_log_link(model):
        raise Unsupported("its prediction is an exponential, which is not piecewise linear")
    bias = -_bits(model.offset_) if hasattr(model, "offset_") else _bits(model.intercept_)
    return ops.linear(tensor, _bits(model.coef_).reshape(-1, tensor.shape[0]), bias.reshape(-1))


def _has_log_link(model: Any) -> bool:
    kinds = {kind.__name__ for kind in type(model).__mro__}
    if "TweedieRegressor" in kinds:
        return model.link == "log" or (model.link == "auto" and model.power > 0)
    return not kinds.isdisjoint(["PoissonRegressor", "GammaRegressor"])


def _perceptron(model: Any, tensor: Tensor) -> Tensor:
    if model.out_activation_ == "exp":
        raise Unsupported("its prediction is an exponential, which is not piecewise linear")
    kind = {"identity": "linear", "logistic": "sigmoid"}.get(model.activation, model.activation)
    for depth, (weights, bias) in enumerate(zip(model.coefs_, model.intercepts_)):
        tensor = ops.activate(tensor, read_activation(kind)) if depth else tensor
        tensor = ops.linear(tensor, _bits(weights).T, _bits(bias))
    return tensor


def _meaning(classifier: Any, count: int) -> str:
    classes = list(map(str, classifier.classes_))
    if count == 1 and len(classes) == 2:
        return f"the output is a score: above 0 for the class {classes[1]}, below for {classes[0]}"
    return f"the outputs are the scores of the classes {', '.join(classes)}"
