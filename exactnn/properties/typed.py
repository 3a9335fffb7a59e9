"""A property from a condition that is typed for one network."""

from typing import Any

from exactnn.base.errors import InputError
from exactnn.exact.reading import Floats
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.sets import read_domain
from exactnn.network.graph import output_labels
from exactnn.network.network import Network
from exactnn.properties.property import Property


def typed_property(
    network: Network, condition: str, domain: Any, *, always: bool, floats: Floats = "auto"
) -> Property:
    """That a condition holds always, or never. It may use the network's own names."""
    if str(condition).endswith((".vnnlib", ".vnnlib.gz")):
        raise InputError(f"{condition!r} is a file's name, not a condition: use load_property")
    inputs, outputs = network.input_names, output_labels(network)
    are_distinct = len({*inputs, *outputs}) == len(inputs) + len(outputs)
    if isinstance(domain, FiniteSet):
        domain = domain.with_names(inputs)
    else:
        domain = read_domain(domain, inputs, floats)
    claim = Property.always if always else Property.never
    return claim(condition, domain, inputs=inputs, outputs=outputs if are_distinct else None)
