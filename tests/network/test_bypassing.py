from exactnn.network.activation import is_extreme, pieces_of
from exactnn.network.bypassing import bypassed
from exactnn.network.graph import sums_of
from tests.network import reference


def test_a_bypassed_network_has_the_same_values_where_its_units_are_on_those_pieces():
    """The layers read their sources in any order, and from several earlier layers."""
    for seed in range(500):
        net = reference.random_network(seed)
        (point,) = reference.some_points(net.input_count, 1, seed)
        units = [unit for layer in net.layers for unit in layer.activations]
        pieces = {}
        for value, unit in enumerate(units, net.input_count):
            if not is_extreme(unit) and (value + seed) % 5:
                (total,) = sums_of(net, value)(point)
                pieces[value] = pieces_of(unit).holding(total.__sub__)
        found = bypassed(net, pieces)
        assert not any(value in pieces for layer in found.layers for value in layer.sources)
        values = [reference.all_values(each.to_json(), point) for each in (net, found)]
        assert values[0] == values[1], seed
