"""The oldest highspy that we allow has all that the search calls."""

import highspy

import exactnn as xn
from exactnn.search import solving


def test_an_infeasible_node_is_discarded_by_its_dual_ray(monkeypatch):
    net, rays, ray_of = xn.Network.random([10, 10, 10, 1], 1), [], highspy.Highs.getDualRay
    rows = [[(i * j * j + j) % 7 - 3 for j in range(10)] for i in range(1, 5)]
    domain = xn.Box([(-1, 1)] * 10) & xn.Polyhedron.from_matrices(rows, [-3] * 4)
    wanted = xn.class_distance(net, [0] * 10, domain, workers=1).value
    monkeypatch.setattr(solving, "DENSE_CELLS", 0)
    monkeypatch.setattr(highspy.Highs, "getDualRay", lambda h: rays.append(h) or ray_of(h))
    assert xn.class_distance(net, [0] * 10, domain, workers=1).value == wanted
    assert rays
