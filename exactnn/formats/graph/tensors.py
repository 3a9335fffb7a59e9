"""Symbolic tensors, whose entries are affine forms, and the network that is built from them.

An affine operator only rewrites the forms, so consecutive ones fold into one. An operator on shapes
only rearranges the indices of the forms. An activation adds a layer to the network.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from exactnn.base.errors import ExactNNError, InputError, LimitError, Unsupported
from exactnn.base.files import located
from exactnn.exact.rationals import Rationals, narrowed
from exactnn.exact.sparse import Matrix
from exactnn.formats.graph.forms import AffineForms
from exactnn.formats.graph.numbers import checked_size
from exactnn.network.activation import LINEAR, Activation
from exactnn.network.layer import Layer
from exactnn.network.names import default_input_names, read_names
from exactnn.network.network import Network

MAX_VALUES = 2**21
"""The most inputs and units of an imported network."""

MAX_WORK = 2**28
"""The most entries and weights that all the operators of one model may make."""

SIGMOID = Activation("sigmoid")


class Softmax(NamedTuple):
    name: str
    classes: int
    """How many entries it normalises together."""


@dataclass(frozen=True, eq=False)
class SymbolicTensor:
    """A tensor that depends on the inputs."""

    graph: "Graph"
    forms: AffineForms
    places: np.ndarray
    """For each entry, the index of its form."""
    softmax: Softmax | None = None
    """A softmax of all the forms that has not been applied. Only an output may have one."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.places.shape


Tensor = np.ndarray | Rationals | SymbolicTensor
"""A constant as the model stores it, one that was computed exactly, or a symbolic tensor."""


class Graph:
    """The network under construction: first its inputs, then its layers."""

    def __init__(self) -> None:
        self.notes: dict[str, None] = {}
        """The network's notes, as an ordered set."""
        self.has_open_batch = False
        """Whether an input's first size was left open, and taken as 1."""
        self._layers: list[Layer] = []
        self._pre_activations: list[AffineForms] = []
        self._starts: list[int] = []
        """For each layer, the number of its first unit."""
        self._bypassed: set[int] = set()
        """The layers whose pre-activations were taken. Each is dropped if nothing reads it."""
        self._input_count = self._value_count = self._work = 0

    def input(self, shape: Sequence[int]) -> SymbolicTensor:
        count = checked_size(shape, "an input")
        if not count:
            raise InputError(f"an input has the shape {list(shape)}, and so no entries")
        self._input_count += count
        return self.tensor(self._new_values(count), shape)

    def tensor(self, forms: AffineForms, shape: Sequence[int]) -> SymbolicTensor:
        self.count_work(len(forms) + forms.term_count)
        return SymbolicTensor(self, forms, np.arange(len(forms)).reshape(shape))

    def add_layer(self, forms: AffineForms, activations: Sequence[Activation]) -> AffineForms:
        """Add a layer, and give the values of its units."""
        self._starts.append(self._value_count)
        values = self._new_values(len(activations))
        self._layers.append(forms.layer(activations))
        self._pre_activations.append(forms)
        return values

    def pre_activations(self, values: np.ndarray, kind: str) -> AffineForms | None:
        """What these units apply their activation to, if they lie in one layer of this kind."""
        index = bisect_right(self._starts, values.min(initial=self._value_count)) - 1
        if index < 0 or [each.kind for each in self._layers[index].groups] != [kind]:
            return None
        units = values - self._starts[index]
        if (units >= self._layers[index].unit_count).any():
            return None
        self._bypassed.add(index)
        return self._pre_activations[index][units]

    def logits(self, forms: AffineForms) -> AffineForms | None:
        """The forms z with ``forms = sigmoid(z)``, if each form is p or 1 - p for a sigmoid p."""
        if forms.term_count != len(forms):
            return None
        own = forms.sparse_weights()
        signs = own.entries
        if (np.diff(own.starts) != 1).any() or (abs(signs.values) != signs.denominator).any():
            return None
        if forms.bias != constant(signs.values < 0):
            return None
        found = self.pre_activations(own.columns, SIGMOID.kind)
        return None if found is None else found.scaled(signs)

    def count_work(self, entries: int) -> None:
        self._work += entries
        if self._work > MAX_WORK:
            raise LimitError(f"the model's tensors are past the limit of {MAX_WORK:,} entries")

    def _new_values(self, count: int) -> AffineForms:
        self._value_count += count
        if self._value_count > MAX_VALUES:
            raise LimitError(f"the model is past the limit of {MAX_VALUES:,} inputs and units")
        return AffineForms.of_values(self._value_count - count, count)

    def network(
        self,
        outputs: Sequence[Tensor],
        drop_softmax: bool = False,
        input_names: Sequence[str] | None = None,
    ) -> Network:
        """The network that returns these tensors, each row by row, one after another."""
        parts = [forms_of(self._before_softmax(output, drop_softmax)) for output in outputs]
        if not sum(map(len, parts)):
            raise InputError("the model has no output")
        forms = AffineForms.concatenate(parts)
        if not forms.is_selection and (logits := self.logits(forms)) is not None:
            forms = self.add_layer(logits, [SIGMOID] * len(forms))
        if not (forms.is_selection and self._layers):
            forms = self.add_layer(forms, [LINEAR] * len(forms))
        names = default_input_names(self._input_count)
        if input_names is not None:
            names = read_names(input_names, self._input_count)
        layers, results = self._without_bypassed(forms.sources)
        return Network(names, tuple(layers), tuple(results.tolist()), {}, tuple(self.notes))

    def _without_bypassed(self, outputs: np.ndarray) -> tuple[list[Layer], np.ndarray]:
        """The layers and the outputs, renumbered."""
        if not self._bypassed:
            return self._layers, outputs
        is_read, is_kept = np.zeros(self._value_count, bool), np.ones(self._value_count, bool)
        is_read[outputs], layers = True, []
        for index, layer in reversed(list(enumerate(self._layers))):
            units = slice(self._starts[index], self._starts[index] + layer.unit_count)
            if index in self._bypassed and not is_read[units].any():
                is_kept[units] = False
            else:
                is_read[layer.sources] = True
                layers.append(layer)
        numbers = np.cumsum(is_kept) - 1
        return [replace(a, sources=numbers[a.sources]) for a in layers[::-1]], numbers[outputs]

    def _before_softmax(self, output: Tensor, drop_softmax: bool) -> Tensor:
        if not isinstance(output, SymbolicTensor) or not output.softmax:
            return output
        (name, classes), count = output.softmax, len(output.forms)
        if classes == 1:
            raise Unsupported(f"the last {name} runs along an axis of one entry, so it is constant")
        if not np.array_equal(np.sort(output.places, axis=None), np.arange(count)):
            raise Unsupported(
                f"an output picks among the entries of a {name}, and a score alone says nothing of "
                "its probability: let the model return all of them, or the scores"
            )
        if not drop_softmax:
            raise Unsupported(
                f"the last operator is {name}, which is not piecewise linear. To get the "
                "scores before it, which rank the classes alike, pass drop_softmax=True "
                "(--drop-softmax on the command line)"
            )
        groups = f", comparable only within each of its {count // classes:,} groups"
        note = f"the last {name} was dropped: the outputs are its scores"
        self.notes[note + groups * (count > classes)] = None
        return replace(output, softmax=None)


def constant(tensor: Tensor, role: str = "this operand") -> Rationals:
    """The exact numbers of a tensor that must not depend on the inputs."""
    if isinstance(tensor, SymbolicTensor):
        if tensor.softmax or tensor.forms.term_count:
            raise Unsupported(f"{role} depends on the inputs, which is not piecewise linear")
        return tensor.forms.bias[tensor.places]
    if isinstance(tensor, Rationals):
        return tensor
    tensor = np.asarray(tensor)
    if tensor.dtype.kind in "biu":
        return Rationals(narrowed(tensor))
    if tensor.dtype.kind != "f":
        raise InputError(f"{role} is not made of real numbers")
    if not np.isfinite(tensor).all():
        raise InputError(f"{role} holds {tensor[~np.isfinite(tensor)][0]}, which is not finite")
    return Rationals(tensor.astype(np.float64))


def forms_of(tensor: Tensor) -> AffineForms:
    """A form for each entry, row by row."""
    if not isinstance(tensor, SymbolicTensor):
        return AffineForms.of_constants(constant(tensor).reshape(-1))
    if tensor.softmax:
        raise Unsupported(f"this reads a {tensor.softmax.name}, and only a last one can be dropped")
    return tensor.forms[tensor.places.ravel()]


def tensor_of(operands: Sequence[Tensor], forms: AffineForms, shape: Sequence[int]) -> Tensor:
    """The tensor of these forms: a constant if all the operands that gave them are."""
    for operand in operands:
        if isinstance(operand, SymbolicTensor):
            return operand.graph.tensor(forms, shape)
    return forms.bias.reshape(*shape)


def rearranged(tensor: Tensor, move: Callable[[np.ndarray], np.ndarray]) -> Tensor:
    """Apply a numpy function that moves, repeats or drops entries but does not change any."""
    if isinstance(tensor, SymbolicTensor):
        return replace(tensor, places=np.asarray(move(tensor.places)))
    if isinstance(tensor, Rationals):
        return Rationals(np.asarray(move(tensor.values), tensor.values.dtype), tensor.denominator)
    return np.asarray(move(tensor))


def reshaped(tensor: Tensor, shape: Sequence[int]) -> Tensor:
    return rearranged(tensor, lambda array: array.reshape(shape))


def broadcast(tensor: Tensor, shape: Sequence[int]) -> Tensor:
    if tensor.shape == tuple(shape):
        return tensor
    checked_size(shape)
    return rearranged(tensor, lambda array: np.broadcast_to(array, shape))


def mapped(tensor: Tensor, matrix: Matrix, shape: Sequence[int]) -> Tensor:
    """A matrix times the entries of a tensor."""
    forms = forms_of(tensor)
    if isinstance(tensor, SymbolicTensor) and not forms.folds_cheaply(matrix):
        forms = tensor.graph.add_layer(forms, [LINEAR] * len(forms))
    return tensor_of([tensor], forms.mapped(matrix), shape)


@contextmanager
def in_operator(place: str) -> Iterator[None]:
    """Name the operator in any error, and blame the model where numpy refuses its operands."""
    with located(place), np.errstate(all="ignore"):
        try:
            yield
        except ExactNNError:
            raise
        except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError) as error:
            raise InputError(f"its operands or attributes do not fit ({error})") from error
