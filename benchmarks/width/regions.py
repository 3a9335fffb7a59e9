"""Regions, and each question about a network that is answered from them or by the search."""

import json
import math
from fractions import Fraction
from functools import partial

import numpy as np
import shapely

import exactnn as xn
from benchmarks.width.samples import Bowl, Classifier, Parabola, Plane, Space, is_drawn
from benchmarks.width.timing import Job

_BOX = "{net_file} --box=-1:1"
_ALONE = _BOX + " --workers=1 --json"


def _alone(function):
    return lambda net, box: function(net, box, workers=1)


def _tiles(volumes, box):
    return math.isclose(sum(map(float, volumes)), box.volume)


def _has_corners(vertices, found, net):
    places = range(0, len(found), len(found) // 10 + 1)
    return all(net(v) == found[k].affine(v) for k in places for v in vertices[k])


def _records_tile(records, box):
    return _tiles((Fraction(record["volume"]) for record in records), box)


def _lines_tile(_, folder, box):
    return _records_tile(map(json.loads, (folder / "r.jsonl").read_text().splitlines()), box)


def _is_extreme(sign, best, net, heights):
    return net(best.point)[0] == best.value and sign * best.value >= (sign * heights).max()


def _covers(volume, inside):
    """Whether a volume in the square is about the share of the probes that are inside."""
    return abs(float(volume) / 4 - inside.mean()) < 0.06


def _is_steepest(found, probes, heights):
    slopes = np.abs(np.diff(heights[:, 0])) / np.abs(np.diff(probes, axis=0)).max(axis=1)
    return slopes.max() <= found.value * 1.000001 < 10 * slopes.max()


def _is_widest(gap, net, ceiling, heights):
    return ceiling - net(gap.point)[0] == gap.value >= np.ptp(heights)


def _holds(verdict):
    return verdict.holds is True


def _picture(name, sample, size, draw, command=""):
    def call(sample, picture):
        xn.plot.save(draw(sample), picture)

    command = command and command + " --plot={picture}"
    return Job(name, sample, size, "regions", call, is_drawn, command, is_drawn)


# fmt: off
JOBS = [
    Job("count_regions", Plane, 10_000, "regions_by_width", _alone(xn.count_regions),
        lambda count, regions: count == regions, f"regions --count {_ALONE}",
        lambda shown, regions: shown["count"] == regions),
    Job("regions", Plane, 10_000, "regions_by_width", _alone(xn.regions),
        lambda found, regions: len(found) == regions),
    Job("iter_regions", Plane, 2_000, "regions_by_width",
        lambda net, box: {region.pattern for region in xn.iter_regions(net, box)},
        lambda patterns, regions: len(patterns) == regions),
    Job("Region.vertices", Plane, 1_000, "regions", lambda found: [r.vertices for r in found],
        _has_corners),
    Job("Region.vertices: three inputs", Space, 500, "regions",
        lambda found: [r.vertices for r in found], _has_corners),
    Job("Region.volume", Plane, 300, "regions", lambda found: [r.volume for r in found], _tiles),
    Job("Region.volume: three inputs", Space, 100, "regions",
        lambda found: [r.volume for r in found], _tiles),
    Job("Regions.to_shapely", Plane, 4_000, "regions_by_width", lambda found: found.to_shapely(),
        lambda shapes, box: _tiles(shapely.area(shapes), box)),
    Job("Regions.to_json", Plane, 100, "regions", lambda found: found.to_json()["regions"],
        _records_tile, f"regions --list {_ALONE}",
        lambda shown, box: _records_tile(shown["regions"], box)),
    Job("save_regions", Plane, 100, "regions",
        lambda found, folder: xn.save_regions(found, folder / "r.jsonl"), _lines_tile,
        f"regions {_BOX} --out={{folder}}/r.jsonl", _lines_tile),
    Job("region_at", Plane, 2_000, "regions", lambda net, point, box: xn.region_at(net, point, box),
        lambda region, net, point: point in region and region.affine(point) == net(point),
        f"region-at {_BOX} --at={{at}} --json"),
    Job("adjacency", Plane, 2_000, "regions_by_width", _alone(xn.adjacency),
        lambda graph, regions: graph.shape[0] == regions < graph.nnz < 4 * regions,
        f"adjacency {_ALONE}",
        lambda shown, regions: regions / 2 < len(shown["pairs"]) < 2 * regions),
    Job("linear_regions", Bowl, 2_000, "regions_by_width", _alone(xn.linear_regions),
        lambda found, regions: len(found) == regions, f"linear-regions --count {_ALONE}",
        lambda shown, regions: shown["count"] == regions),
    Job("count_faces", Plane, 2_000, "regions_by_width", lambda net, box: xn.count_faces(net, box),
        lambda counts, regions: counts[1] - counts[0] + 1 == counts[2] == regions,
        f"faces {_BOX} --json", lambda shown, regions: shown["faces"][2] == regions),
    Job("to_piecewise", Parabola, 10, "size", lambda net: xn.to_piecewise(net),
        lambda found, size: found.subs(dict.fromkeys(found.free_symbols, size)) == size**2,
        "piecewise {net_file} --json", lambda shown, size: f"{2 * size - 1}*x" in shown["formula"]),
    Job("to_pieces", Parabola, 10, "size", lambda net: xn.to_pieces(net),
        lambda found, size: len(found) == size,
        "piecewise {net_file}", lambda shown, size: f"{2 * size - 1}*x" in shown),
    Job("quadratic_error", Parabola, 100, "size",
        lambda net, size: xn.quadratic_error(net, [(0, size)]),
        lambda found: found.value == Fraction(1, 4),
        "quadratic-error {net_file} --box=0:{size} --json"),
    Job("level_set", Plane, 1_000, "regions_by_width",
        lambda net, level, box: xn.level_set(net, ">", level, box).volume,
        lambda volume, heights, level: _covers(volume, heights > float(level)),
        f"level-set {_BOX} --above={{level}} --no-volume --json",
        lambda shown, area: shown["betti"] == list(area.betti)),
    Job("LevelSet.outline", Plane, 1_000, "regions", lambda area: area.outline().to_shapely(),
        lambda shape, heights, level: _covers(shape.area, heights > float(level))),
    Job("decision_region", Classifier, 1_000, "regions_by_width",
        lambda net, box: xn.decision_region(net, 1, box).volume,
        lambda volume, heights: _covers(volume, np.diff(heights) > 0)),
    Job("decision_regions", Classifier, 500, "regions_by_width",
        lambda net, box: [area.volume for area in xn.decision_regions(net, box)],
        lambda volumes: sum(volumes) == 4, f"decision-regions {_BOX} --no-volume --json",
        lambda shown: [each["dimension"] for each in shown["classes"]] == [2, 2]),
    Job("maximize", Plane, 3_000, "regions", _alone(xn.maximize), partial(_is_extreme, 1),
        f"max {_ALONE}"),
    Job("minimize", Plane, 3_000, "regions", _alone(xn.minimize), partial(_is_extreme, -1),
        f"min {_ALONE}"),
    Job("output_ranges", Plane, 3_000, "regions", _alone(xn.output_ranges),
        lambda found, best, heights: found[0].high == best.value and found[0].low <= heights.min(),
        f"range {_ALONE}"),
    Job("verify", Plane, 3_000, "regions", lambda net, claim: xn.verify(net, claim, workers=1),
        _holds, "verify {net_file} {claim_file} --workers=1 --json"),
    Job("dominates", Plane, 3_000, "regions",
        lambda net, roof, box: xn.dominates(net, roof, box, workers=1), _holds,
        f"dominates {_ALONE} {{roof_file}}"),
    Job("equivalent", Plane, 3_000, "regions",
        lambda net, twin, box: xn.equivalent(net, twin, box, workers=1), _holds,
        f"equivalent {_ALONE} {{net_file}}"),
    Job("largest_gap", Plane, 3_000, "regions",
        lambda net, roof, box: xn.largest_gap(net, roof, box, workers=1),
        _is_widest, f"gap {_ALONE} {{roof_file}}"),
    Job("span", Plane, 3_000, "regions",
        lambda net, twin, box: xn.span(net, [twin], box, workers=1),
        lambda found: tuple(found.coefficients) == (1,), f"span {_ALONE} --of={{net_file}}"),
    Job("class_distance", Classifier, 1_000, "regions",
        lambda net, point, box: xn.class_distance(net, point, box, workers=1),
        lambda found, net: len(set(net(found.point))) == 1, f"distance {_ALONE} --at={{at}}"),
    Job("class_distance: the 2-norm", Classifier, 1_000, "regions",
        lambda net, point, box: xn.class_distance(net, point, box, norm=2, workers=1),
        lambda found, net: len(set(net(found.point))) == 1,
        f"distance {_ALONE} --at={{at}} --norm=2"),
    Job("lipschitz", Plane, 2_000, "regions_by_width", _alone(xn.lipschitz), _is_steepest,
        f"lipschitz {_ALONE}"),
    Job("is_convex", Bowl, 1_000, "regions_by_width", _alone(xn.is_convex), _holds,
        f"convex {_ALONE}"),
    Job("is_concave", Bowl, 1_000, "regions_by_width",
        lambda net, box: xn.is_concave(-1 * net, box, workers=1), _holds),
    Job("is_monotone", Bowl, 1_000, "regions_by_width", _alone(xn.is_monotone), _holds,
        f"monotone {_ALONE}"),
    Job("local_extrema", Plane, 1_000, "regions_by_width", _alone(xn.local_extrema),
        lambda found, best: max(each.value for each in found.maxima) == best.value,
        f"extrema --list {_ALONE}"),
    Job("stable_units", Plane, 1_000, "regions_by_width", _alone(xn.stable_units),
        lambda stable, found: len(stable.always_on) == found.patterns.all(axis=0).sum(),
        f"stable-units {_ALONE}"),
    Job("simplify", Plane, 1_000, "regions_by_width", _alone(xn.simplify),
        lambda smaller, net, point: smaller(point) == net(point), f"simplify {_ALONE}"),
    Job("certify", Plane, 100, "regions", lambda best: xn.certify(best),
        lambda made, net: xn.check(made, network=net), f"max {_BOX} --certificate={{out}}",
        lambda _, out, net: xn.check(out, network=net)),
    Job("certify_bounds", Plane, 100, "regions",
        lambda net, box, ceiling: xn.certify_bounds(net, box, high=ceiling),
        lambda made, net: xn.check(made, network=net),
        f"certify-bounds {_BOX} --high={{ceiling}} --certificate={{out}}",
        lambda _, out, net: xn.check(out, network=net)),
    Job("check: a maximum", Plane, 100, "certificate_bytes",
        lambda certificate: xn.check(certificate),
        lambda proved: "maximum" in proved.statement, "check {certificate_file} --json"),
    _picture("plot.regions, plot.save", Plane, 1_000, lambda s: xn.plot.regions(s.net, s.box),
             f"regions {_BOX}"),
    _picture("plot.optimum", Plane, 500, lambda s: xn.plot.optimum(s.best)),
    _picture("plot.level_set", Plane, 500, lambda s: xn.plot.level_set(s.area)),
    _picture("plot.graph", Plane, 200, lambda s: xn.plot.graph(s.net, s.box), f"graph {_BOX}"),
    _picture("plot.level_surface", Space, 200,
             lambda s: xn.plot.level_surface(s.net, s.level, s.box)),
]
# fmt: on
