"""What several questions share: kinds of result, and the reading of arguments."""

import operator
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, TypeVar, overload

import numpy as np

from exactnn.base.errors import InputError
from exactnn.base.result import Result
from exactnn.exact.reading import Floats
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.sets import DomainLike, Polyhedron, read_domain
from exactnn.network.network import Network

NormLike: TypeAlias = Literal["1", "2", "inf", "max"] | float
"""The name of a norm, or one of the numbers 1, 2 and ``math.inf``."""

NORM_NAMES = {"1": "1-norm", "2": "2-norm", "inf": "max-norm"}

_Item = TypeVar("_Item")


class ResultSequence(Result, Sequence[_Item]):
    """A result whose items are made on demand."""

    @abstractmethod
    def _item(self, index: int) -> _Item: ...

    @overload
    def __getitem__(self, index: int) -> _Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[_Item]: ...
    def __getitem__(self, index: int | slice) -> _Item | list[_Item]:
        places = range(len(self))[index]
        return self._item(places) if isinstance(places, int) else list(map(self._item, places))


def json_alias(name: str) -> Any:
    """A property for an attribute that has another name in JSON."""
    return property(operator.attrgetter(name), doc=f"``{name}``, under its name in JSON.")


def read_any_domain(
    domain: DomainLike | FiniteSet, input_names: tuple[str, ...], floats: Floats = "auto"
) -> Polyhedron | FiniteSet:
    """``read_domain``, for a question that also takes a Grid or Points."""
    if not isinstance(domain, FiniteSet):
        return read_domain(domain, input_names, floats)
    if domain.ambient_dimension != len(input_names):
        raise InputError(
            f"the network has {len(input_names)} inputs, "
            f"but the domain's points have {domain.ambient_dimension} coordinates"
        )
    return domain.with_names(input_names)


def is_one_step(network: Network) -> bool:
    """Whether the only output is a step unit, or a sigmoid. Then its classes meet at 1/2."""
    if network.output_count != 1 or network.outputs[0] < network.input_count:
        return False
    layer = int(np.searchsorted(network.starts, network.outputs[0], "right")) - 1
    unit = network.outputs[0] - network.starts[layer]
    return network.layers[layer].activations[unit].kind in ("step", "sigmoid")
