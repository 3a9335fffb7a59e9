"""Results have the same names in Python and in JSON, and exact numbers are text there."""

import pytest

import exactnn as xn

read = xn.Network.from_expression
NET, BOX = read("relu(x) - 2*relu(x - 1)"), [(-4, 4)]
MANY = read(" - ".join(f"relu(x{k})" for k in range(14)))
CALLS = {
    "maximize": lambda: xn.maximize(NET),
    "a ray": lambda: xn.minimize(NET),
    "a ray of many inputs": lambda: xn.maximize(MANY),
    "a grid": lambda: xn.maximize(NET, xn.Grid(BOX)),
    "ranges": lambda: xn.output_ranges(NET),
    "range": lambda: xn.output_ranges(NET)[0],
    "verify": lambda: xn.verify(NET, xn.Property.always("y0 < 1", BOX)),
    "distance": lambda: xn.class_distance(NET, [1], norm=2),
    "equivalent": lambda: xn.equivalent(NET, -NET),
    "span": lambda: xn.span(NET, [read("x")]),
    "quadratic": lambda: xn.quadratic_error(NET, BOX),
    "convex": lambda: xn.is_convex(NET),
    "lipschitz": lambda: xn.lipschitz(NET),
    "extrema": lambda: xn.local_extrema(NET),
    "extremum": lambda: xn.local_extrema(NET).maxima[0],
    "stable": lambda: xn.stable_units(NET),
    "level set": lambda: xn.level_set(NET, ">"),
    "decisions": lambda: xn.decision_regions(NET),
    "regions": lambda: xn.regions(NET),
    "region": lambda: xn.regions(NET)[0],
    "linear regions": lambda: xn.linear_regions(NET),
    "linear region": lambda: xn.linear_regions(NET)[0],
}
EXACT = {"value", "values", "point", "points", "counterexample", "ray", "bounds", "outputs"}


def leaves(data):
    return [x for item in data for x in leaves(item)] if isinstance(data, list) else [data]


@pytest.mark.parametrize("name", CALLS)
def test_each_key_is_an_attribute(name):
    result = CALLS[name]()
    for key, data in result.to_json().items():
        assert hasattr(result, key), key
        assert key not in EXACT or all(isinstance(x, str | None) for x in leaves(data)), key
