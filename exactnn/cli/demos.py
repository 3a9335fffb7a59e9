"""The puzzles of ``exactnn demo``, worked through the public interface. No answer is stored."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import exactnn as xn
from exactnn.base.numerals import format_number, format_numbers, format_point, format_readable
from exactnn.base.result import Json
from exactnn.puzzles.pieces import SIDE

_WIDTH = 100


class Demo(NamedTuple):
    title: str
    questions: Callable[[], Iterator[Question]]
    draw: Callable[[Any], Any]
    """Draws on a blank figure, and returns its axes."""
    subject: Callable[[], Any]
    """Gives the network or the table that ``--out`` saves."""


class Question:
    """A question, its answer for people (texts or results), and its figures for ``--json``."""

    def __init__(self, question: str, *answer: object, **figures: object) -> None:
        self.question, self.answer = question, answer
        self.figures: Json = figures

    def __str__(self) -> str:
        lines = [textwrap.fill(self.question, _WIDTH)]
        for line in "\n".join(map(str, self.answer)).splitlines():
            indent = " " * (2 + len(line) - len(line.lstrip()))
            hanging = {"initial_indent": indent, "subsequent_indent": indent}
            lines.append(textwrap.fill(line.lstrip(), _WIDTH, **hanging))  # type: ignore[arg-type]
        return "\n".join(lines)


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items)) or "none"


# The tour.

_STAR = "relu(3 - abs(x + 1) - abs(y - 2)) + relu(4 - abs(y - x - 3) - abs(x + y - 1))"


def _tour() -> Iterator[Question]:
    net = xn.Network.from_expression(_STAR)
    count, best = xn.count_regions(net), xn.maximize(net)
    yield Question(
        "The star (a reconstruction) is a ReLU network. What are its pieces, and its maximum?",
        f"z = {_STAR}",
        f"{count} activation regions",
        best,
        activation_regions=count,
        maximum=best.to_json(),
    )
    yield _no_perceptron()
    yield Question(
        "What next?",
        "exactnn demo star|xor|decoder|tetris     a puzzle in full",
        'exactnn max --expr="relu(1 - abs(x))"    a network of your own',
        "exactnn --help                           every command",
    )


# The star.

_OTHER_LAYERS = [
    ([[-1] * 8, [1, -1, -1, 1, -1, -1, -1, -1]], [2, 5]),
    ([[-1] * 8, [-1] * 8], [-1, 6]),
    ([[-1] * 8, [1, 1, 1, 1, -1, -1, -1, 1]], [2, 5]),
]


def _star() -> Iterator[Question]:
    net = xn.puzzles.star()
    yield Question("What is the network?", net)
    count, linear = xn.count_regions(net), len(xn.linear_regions(net))
    yield Question(
        "Into how many pieces does it cut the plane?",
        f"{count} activation regions, which join into {linear} linear regions",
        activation_regions=count,
        linear_regions=linear,
    )
    yield Question(
        "Where is each unit of the second layer positive?",
        *(f"{unit} > 0 on a {xn.level_set(net.unit(unit), '>', 0).outline()}" for unit in "ab"),
    )
    yield _shape(net)
    best = xn.maximize(net)
    alone = [part.dimension for part in best.argmax] == [0]
    yield Question(
        "What is the largest z, and where is it?",
        f"{best}, and {'nowhere else' if alone else 'elsewhere too'}",
        maximum=best.to_json() | {"unique": alone},
    )
    least = xn.minimize(net)
    bounded = all(part.is_bounded for part in least.argmin)
    yield Question(
        "And the smallest?",
        f"minimum {least.value}, on {'a bounded' if bounded else 'an unbounded'} set",
        minimum=least.to_json() | {"argmin_bounded": bounded},
    )
    yield _other_layers()


def _shape(net: xn.Network) -> Question:
    area = xn.level_set(net, ">", 0)
    edges = area.outline().edges
    tips = xn.Polyhedron.from_vertices([edge.start for edge in edges]).vertices
    is_open = not any(edge.closed or edge.has_start for edge in edges)
    return Question(
        "What does {z > 0} look like?",
        f"{'An open' if is_open else 'A'} polygon of {len(edges)} sides and area {area.volume}, "
        f"with Betti numbers {area.betti}. Its {len(tips)} tips are",
        " ".join(map(format_point, tips)),
        positive_set=area.to_json() | {"open": is_open, "tips": list(map(format_numbers, tips))},
    )


def _other_layers() -> Question:
    optima = [xn.maximize(xn.puzzles.star(layer)) for layer in _OTHER_LAYERS]
    return Question(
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


def _draw_star(figure: Any) -> Any:
    net = xn.puzzles.star()
    figure.set(size_inches=(10.5, 5.2), layout_engine="compressed")
    left, right = figure.subplots(1, 2, gridspec_kw={"wspace": 0.1})
    xn.plot.regions(net, color="none", ax=right)
    xn.plot.level_set(xn.level_set(net, ">", 0), label="z > 0", ax=right)
    return xn.plot.optimum(xn.maximize(net), ax=left)


# XOR with one hidden unit.


def _xor() -> Iterator[Question]:
    net, table = xn.puzzles.xor(), xn.puzzles.xor_table()
    yield _no_perceptron()
    run = xn.learn(table)
    yield Question(
        "What does the perceptron rule do, then?",
        str(run).partition("\n")[0],
        perceptron_rule=run.status,
    )
    check = xn.implements(net, table)
    yield Question(
        "Do five weights compute it, if both inputs also reach the output directly?",
        net,
        f"It is {check}.",
        five_weights=check.holds,
    )
    fewest = [xn.synthesize(table, skips=skips).hidden for skips in (True, False)]
    yield Question(
        "How many hidden units does it take?",
        f"{fewest[0]} with skip connections, and {fewest[1]} without",
        hidden_units=dict(zip(["with_skips", "without_skips"], fewest)),
    )
    curve = xn.error_curve(net, table, "x->xor")
    yield Question("How does the error depend on one weight?", curve, error_curve=curve.to_json())
    fit = xn.linear_fit(table)
    yield Question(
        "How near can the delta rule bring a linear unit?",
        "No nearer than the least-squares fit.",
        fit,
        mean_squared_error=format_number(fit.mean_squared_error),
    )
    descent = xn.backpropagate(table, hidden=2, seed=0)
    yield Question(
        "Does backpropagation learn it, with the logistic function in place of the step?",
        descent,
        descent.simplest(),
        backpropagation=xn.implements(descent.network, table).to_json(),
    )


def _no_perceptron() -> Question:
    cut = xn.separate(xn.puzzles.xor_table())
    proved = xn.check(cut.certificate)
    return Question(
        "Can one perceptron compute XOR?",
        cut,
        f"A checker that shares no code with the solver accepts this proof ({proved.kind}).",
        xor=cut.to_json(),
    )


def _draw_xor(figure: Any) -> Any:
    return xn.plot.network(xn.puzzles.xor(), ax=figure)


# The binary decoder.

_LEARNING: dict[str, Any] = {"clip": (-1, 1), "passes": 10}


def _decoder() -> Iterator[Question]:
    table = xn.puzzles.decoder_table()
    yield _published(table)
    own = xn.separate_layer(table, bounds=(-1, 1), best=True)
    yield Question("Which weights leave the widest margin?", own, widest=own.to_json())
    shared = xn.separate_layer(table, bounds=(-1, 1), best=True, threshold="shared")
    yield Question("And with one threshold for all units?", shared, one_threshold=shared.to_json())
    direct, layered = _runs()
    yield Question(
        "Does one general rule get there in ten passes, from weights 1/2 and thresholds 1?",
        "The perceptron rule: where a unit fails to fire, add 1/5 to the weights of the inputs "
        "that are on and take 1/5 from its threshold; where it fires wrongly, do the reverse.",
        direct,
        learned=_summary(direct, table),
    )
    yield _other_tables()
    yield Question("And with five hidden units?", layered, learned_hidden=_summary(layered, table))
    yield Question("What do those units detect?", xn.detectors(layered.network, table))
    yield _hidden_by_lp(layered.network, table)
    crossed = xn.fence([(0, 1), (1, 0)], [(0, 0), (1, 1)])
    yield Question(
        "Why does XOR need two lines?",
        xn.separate(xn.puzzles.xor_table()),
        crossed,
        xor_lines=crossed.count,
    )
    fence = xn.fence(*xn.puzzles.surrounded())
    yield Question("How is a group fenced off from one around it?", fence, fence_lines=fence.count)


def _published(table: xn.Table) -> Question:
    wrong = {
        answer: {rule: _wrong_inputs(answer, rule, table) for rule in (">", ">=")}
        for answer in xn.puzzles.DECODER_ANSWERS
    }
    rows = [(answer, *map(_listed, inputs.values())) for answer, inputs in wrong.items()]
    rounded = _wrong_in_floats(xn.puzzles.decoder("tenths", ">="), table)
    return Question(
        "The puzzle has a unit fire when its sum exceeds its threshold. On which inputs are the "
        "published answers wrong?",
        *(f"{a:22}{b:22}{c}" for a, b, c in [("answer", "firing on >", "firing on >="), *rows]),
        f"In float64, tenths with >= is wrong on: {_listed(rounded)}.",
        "The matrix of the last answer is a reconstruction.",
        wrong_inputs=wrong,
        tenths_in_float64=rounded,
    )


def _wrong_inputs(answer: str, rule: Any, table: xn.Table) -> list[int]:
    return [each.row + 1 for each in xn.implements(xn.puzzles.decoder(answer, rule), table).wrong]


def _wrong_in_floats(net: xn.Network, table: xn.Table) -> list[int]:
    (layer,) = net.layers
    sums = table.inputs.floats() @ layer.dense_weights().floats().T
    mistaken = (sums >= -layer.bias.floats()) != table.fires
    return [k for k, units in enumerate(mistaken, 1) if units.any()]


def _runs() -> tuple[xn.LearningRun, xn.LearningRun]:
    table = xn.puzzles.decoder_table()
    direct = xn.learn(table, xn.puzzles.decoder_start(), **_LEARNING)
    return direct, xn.learn(table, hidden=5, weight="1/2", threshold=1, **_LEARNING)


def _summary(run: xn.LearningRun, table: xn.Table) -> dict[str, Any]:
    check = xn.implements(run.network, table)
    return {"status": run.status, "passes": run.passes, **_verdict(check)}


def _verdict(check: xn.TableCheck) -> Json:
    return dict.fromkeys(["right", "holds"], check.holds)


def _other_tables() -> Question:
    tables = {"and": "00000001", "or": "01111111", "majority": "00010111", "not x1": "11110000"}
    runs = {name: xn.learn(t, weight="1/2", threshold=1, **_LEARNING) for name, t in tables.items()}
    return Question(
        "Does the same rule learn other tables of three bits?",
        *(f"{name}: {run.status}; passes: {run.passes}" for name, run in runs.items()),
        other_tables={name: run.status for name, run in runs.items()},
    )


def _hidden_by_lp(learned: xn.Network, table: xn.Table) -> Question:
    features = learned.up_to(1).evaluate(table.inputs)
    hidden = learned.up_to(1).output_names
    first = _widest_layer(table.inputs.fractions(), table.columns, features, hidden)
    second = _widest_layer(features, hidden, table.outputs.fractions(), table.label_columns)
    check = xn.implements(second.to_network() @ first.to_network(), table)
    return Question(
        "For the same five features, which weights leave the widest margin in each layer?",
        first,
        second,
        f"Together the two layers are {check}.",
        widest_hidden={"layers": [first.to_json(), second.to_json()], **_verdict(check)},
    )


def _widest_layer(
    points: Any, inputs: tuple[str, ...], values: Any, units: tuple[str, ...]
) -> xn.Units:
    rows = [(*point, *wanted) for point, wanted in zip(points, values)]
    table = xn.Table.of(rows, columns=inputs + units, label=list(units))
    return xn.separate_layer(table, bounds=(-1, 1), best=True)


def _draw_decoder(figure: Any) -> Any:
    return xn.plot.learning(dict(zip(["no hidden units", "five hidden units"], _runs())), ax=figure)


# Tetris pieces on a small screen.


def _tetris() -> Iterator[Question]:
    pieces = xn.puzzles.tetris()
    counts = {piece: len(pictures) for piece, pictures in pieces.items()}
    yield Question(
        "How many pictures are there, turned, mirrored and moved?",
        f"{_listed(f'{piece}: {n}' for piece, n in counts.items())}; {sum(counts.values())} in all",
        pictures=counts,
    )
    fit = xn.linear_fit(xn.puzzles.tetris_table(), bias=False)
    ranks = [fit.rank, fit.rank + (not fit.exact)]
    yield Question(
        "Is there such a unit?",
        f"{'Yes' if fit.exact else 'No'}: the equations have rank {ranks[0]}, "
        f"and {ranks[1]} with their right side.",
        ranks=ranks,
    )
    cells = [f"{format_number(weight):>16}" for weight in fit.weights]
    yield Question(
        "What is the best that training can reach?",
        "The least-squares fit, whose weights on the screen are",
        *("".join(cells[start : start + SIDE]) for start in range(0, len(cells), SIDE)),
        f"with the mean squared error {format_readable(fit.mean_squared_error)}.",
        least_squares=fit.to_json(),
    )
    yield _pairs(pieces)
    spreads = {piece: sorted(set(map(_spread, pictures))) for piece, pictures in pieces.items()}
    yield Question(
        "Is degree two enough?",
        "The sum of the squared distances between a piece's pixels is a polynomial of degree two. "
        "On all the pictures of each piece it is",
        _listed(f"{piece}: {_listed(values)}" for piece, values in spreads.items()),
        squared_distances=spreads,
    )


def _pairs(pieces: dict[str, Any]) -> Question:
    lines, figures, separable = [], {}, 0
    for first, second in combinations(pieces, 2):
        cut = xn.separate(pieces[first], pieces[second])
        figures[first + second] = cut.to_json() | {"proved": xn.check(cut.certificate).kind}
        if cut.witness is None:
            separable += 1
            continue
        sides = {first: cut.witness.positive, second: cut.witness.negative}
        unit = min(weight for side in sides.values() for weight in side.values())
        sums = (
            " + ".join(_term(w / unit, piece, pieces[piece][k]) for k, w in side.items())
            for piece, side in sides.items()
        )
        lines.append(" = ".join(sums))
    return Question(
        "Can a hyperplane at least tell two pieces apart?",
        f"{separable} of the {len(figures)} pairs are separable. "
        "Pictures with equal sums, given by their pixels, prove it:",
        *lines,
        pairs=figures,
    )


def _lit(picture: Sequence[int]) -> list[int]:
    return [pixel for pixel, bit in enumerate(picture) if bit]


def _term(weight: Any, piece: str, picture: Sequence[int]) -> str:
    factor = "" if weight == 1 else f"{weight} "
    return f"{factor}{piece}{{{','.join(map(str, _lit(picture)))}}}"


def _spread(picture: Sequence[int]) -> int:
    cells = [divmod(pixel, SIDE) for pixel in _lit(picture)]
    return sum((a - c) ** 2 + (b - d) ** 2 for (a, b), (c, d) in combinations(cells, 2))


def _draw_tetris(figure: Any) -> Any:
    pieces = xn.puzzles.tetris()
    table = xn.Table.of([(*p, name) for name in "OS" for p in pieces[name]])
    return xn.plot.separation(table, ax=figure)


DEMOS = {
    "tour": Demo(
        "Exact, provable answers about small neural networks: a short tour.",
        _tour,
        _draw_star,
        xn.puzzles.star,
    ),
    "star": Demo(
        "The star, by Moritz Grillo and Martin Skutella. Its second layer is a reconstruction.",
        _star,
        _draw_star,
        xn.puzzles.star,
    ),
    "xor": Demo(
        "XOR with one hidden unit, after Simon Levy. The thresholds are a reconstruction.",
        _xor,
        _draw_xor,
        xn.puzzles.xor,
    ),
    "decoder": Demo(
        "The binary decoder, from Quanta Magazine. Three bits spell k, from 1 to 7, and of seven "
        "threshold units with weights in [-1, 1], unit k alone must fire.",
        _decoder,
        _draw_decoder,
        xn.puzzles.decoder,
    ),
    "tetris": Demo(
        "Tetris pieces on a 5 x 5 screen. A tutorial proposes to train one linear unit "
        "f = a1 x1 + ... + a25 x25 to return the piece's number, 1 to 5.",
        _tetris,
        _draw_tetris,
        xn.puzzles.tetris_table,
    ),
}
