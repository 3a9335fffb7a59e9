"""Handing a case to the package, as a user would."""

import numpy as np

import exactnn as xn
from tests.differential.cases import FLOATS


def array(numbers, style):
    """Floats go in as arrays of floats, which the package keeps in another way than fractions."""
    return np.array(numbers, dtype=object).astype(style) if style in FLOATS else numbers


def network(case):
    data, style = case["network"], case["style"]
    if style not in FLOATS:
        return xn.Network.from_json(data)
    layers = [
        (array(layer["weights"], style), array(layer["bias"], style), layer["activation"])
        for layer in data["layers"]
    ]
    return xn.Network.from_layers(layers, floats="binary")


def domain(case):
    inequalities = []
    for (bias, *weights), relation in case["domain"]:
        inequalities.append(xn.Inequality(weights, bias, relation == ">"))
        if relation == "==":
            inequalities.append(xn.Inequality([-w for w in weights], -bias))
    return xn.Polyhedron(inequalities, len(case["centre"]))


def claim(case, clauses):
    """That no point of the domain meets a clause. Rows weigh 1, the inputs and the outputs."""
    size = len(case["centre"])

    def constraint(row, relation):
        x, y = (dict(zip(map(str, range(len(row))), w)) for w in (row[1:][:size], row[1:][size:]))
        return {"x": x, "y": y, "bias": row[0], "strict": relation == ">"}

    where = [
        constraint((i.bias, *i.weights), ">" if i.strict else "") for i in domain(case).inequalities
    ]
    part = {"where": where, "clauses": [[constraint(*each) for each in c] for c in clauses]}
    head = {"format": "exactnn.property", "version": 1, "inputs": size, "outputs": None}
    return xn.Property.from_json(head | {"cases": [part]})
