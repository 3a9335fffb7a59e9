"""The star."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import exactnn as xn
from exactnn.base.numerals import format_numbers, format_point
from exactnn.cli.demos.step import Step
from exactnn.cli.networks import save_network

TITLE = "The star, by Moritz Grillo and Martin Skutella. Its second layer is a reconstruction."

_OTHER_LAYERS = [
    ([[-1] * 8, [1, -1, -1, 1, -1, -1, -1, -1]], [2, 5]),
    ([[-1] * 8, [-1] * 8], [-1, 6]),
    ([[-1] * 8, [1, 1, 1, 1, -1, -1, -1, 1]], [2, 5]),
]


def steps() -> Iterator[Step]:
    net = xn.puzzles.star()
    yield Step("What is the network?", net)
    count, linear = xn.count_regions(net), len(xn.linear_regions(net))
    yield Step(
        "Into how many pieces does it cut the plane?",
        f"{count} activation regions, which join into {linear} linear regions",
        activation_regions=count,
        linear_regions=linear,
    )
    yield Step(
        "Where is each unit of the second layer positive?",
        *(f"{unit} > 0 on a {xn.level_set(net.unit(unit), '>', 0).outline()}" for unit in "ab"),
    )
    yield _shape(net)
    best = xn.maximize(net)
    alone = [part.dimension for part in best.argmax] == [0]
    yield Step(
        "What is the largest z, and where is it?",
        f"{best}, and {'nowhere else' if alone else 'elsewhere too'}",
        maximum=best.to_json() | {"unique": alone},
    )
    least = xn.minimize(net)
    bounded = all(part.is_bounded for part in least.argmin)
    yield Step(
        "And the smallest?",
        f"minimum {least.value}, on {'a bounded' if bounded else 'an unbounded'} set",
        minimum=least.to_json() | {"argmin_bounded": bounded},
    )
    yield _other_layers()


def _shape(net: xn.Network) -> Step:
    area = xn.level_set(net, ">", 0)
    edges = area.outline().edges
    tips = xn.Polyhedron.from_vertices([edge.start for edge in edges]).vertices
    is_open = not any(edge.closed or edge.has_start for edge in edges)
    return Step(
        "What does {z > 0} look like?",
        f"{'An open' if is_open else 'A'} polygon of {len(edges)} sides and area {area.volume}, "
        f"with Betti numbers {area.betti}. Its {len(tips)} tips are",
        " ".join(map(format_point, tips)),
        positive_set=area.to_json() | {"open": is_open, "tips": list(map(format_numbers, tips))},
    )


def _other_layers() -> Step:
    optima = [xn.maximize(xn.puzzles.star(layer)) for layer in _OTHER_LAYERS]
    return Step(
        "What if the true second layer is another?",
        "Every unit of the first layer is 0 at (-1, 2) and grows in proportion along each ray from "
        "there. So z is convex on each ray, and never rises if it is bounded: a finite maximum is "
        "relu(b1) + relu(b2), at (-1, 2). Some other layers, put in with xn.puzzles.star(layer):",
        *(f"  {_signs(*layer)}\n    {best}" for layer, best in zip(_OTHER_LAYERS, optima)),
        other_layers=[{"bias": b, **best.to_json()} for (_, b), best in zip(_OTHER_LAYERS, optima)],
    )


def _signs(weights: list[list[int]], biases: list[int]) -> str:
    rows = ("".join("+" if weight > 0 else "-" for weight in row) for row in weights)
    return f"weights {' and '.join(rows)}, biases {format_point(biases)}:"


def draw(figure: Any) -> Any:
    net = xn.puzzles.star()
    figure.set(size_inches=(10.5, 5.2), layout_engine="compressed")
    left, right = figure.subplots(1, 2, gridspec_kw={"wspace": 0.1})
    xn.plot.regions(net, color="none", ax=right)
    xn.plot.level_set(xn.level_set(net, ">", 0), label="z > 0", ax=right)
    return xn.plot.optimum(xn.maximize(net), ax=left)


def save(path: Path) -> None:
    save_network(xn.puzzles.star(), path)
