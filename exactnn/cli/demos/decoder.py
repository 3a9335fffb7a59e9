"""The binary decoder."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import exactnn as xn
from exactnn.cli.demos.step import Step, listed
from exactnn.cli.networks import save_network

TITLE = (
    "The binary decoder, from Quanta Magazine. Three bits spell k, from 1 to 7, and of seven "
    "threshold units with weights in [-1, 1], unit k alone must fire."
)

_LIMITS: dict[str, Any] = {"clip": (-1, 1), "passes": 10}


def steps() -> Iterator[Step]:
    table = xn.puzzles.decoder_table()
    yield _published(table)
    own = xn.separate_layer(table, bounds=(-1, 1), best=True)
    yield Step("Which weights leave the widest margin?", own, widest=own.to_json())
    shared = xn.separate_layer(table, bounds=(-1, 1), best=True, threshold="shared")
    yield Step("And with one threshold for all units?", shared, one_threshold=shared.to_json())
    direct, layered = _runs()
    yield Step(
        "Does one general rule get there in ten passes, from weights 1/2 and thresholds 1?",
        "The perceptron rule: where a unit fails to fire, add 1/5 to the weights of the inputs "
        "that are on and take 1/5 from its threshold; where it fires wrongly, do the reverse.",
        direct,
        learned=_summary(direct, table),
    )
    yield _other_tables()
    yield Step("And with five hidden units?", layered, learned_hidden=_summary(layered, table))
    yield Step("What do those units detect?", xn.detectors(layered.network, table))
    yield _hidden_by_lp(layered.network, table)
    crossed = xn.fence([(0, 1), (1, 0)], [(0, 0), (1, 1)])
    yield Step(
        "Why does XOR need two lines?",
        xn.separate(xn.puzzles.xor_table()),
        crossed,
        xor_lines=crossed.count,
    )
    fence = xn.fence(*xn.puzzles.surrounded())
    yield Step("How is a group fenced off from one around it?", fence, fence_lines=fence.count)


def _published(table: xn.Table) -> Step:
    wrong = {
        answer: {rule: _wrong_inputs(answer, rule, table) for rule in (">", ">=")}
        for answer in xn.puzzles.DECODER_ANSWERS
    }
    rows = [(answer, *map(listed, inputs.values())) for answer, inputs in wrong.items()]
    rounded = _wrong_in_floats(xn.puzzles.decoder("tenths", ">="), table)
    return Step(
        "The puzzle has a unit fire when its sum exceeds its threshold. On which inputs are the "
        "published answers wrong?",
        *(f"{a:22}{b:22}{c}" for a, b, c in [("answer", "firing on >", "firing on >="), *rows]),
        f"In float64, tenths with >= is wrong on: {listed(rounded)}.",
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
    direct = xn.learn(table, xn.puzzles.decoder_start(), **_LIMITS)
    return direct, xn.learn(table, hidden=5, weight="1/2", threshold=1, **_LIMITS)


def _summary(run: xn.LearningRun, table: xn.Table) -> dict[str, Any]:
    right = xn.implements(run.network, table).holds
    return {"status": run.status, "passes": run.passes, "right": right}


def _other_tables() -> Step:
    tables = {"and": "00000001", "or": "01111111", "majority": "00010111", "not x1": "11110000"}
    runs = {name: xn.learn(t, weight="1/2", threshold=1, **_LIMITS) for name, t in tables.items()}
    return Step(
        "Does the same rule learn other tables of three bits?",
        *(f"{name}: {run.status}; passes: {run.passes}" for name, run in runs.items()),
        other_tables={name: run.status for name, run in runs.items()},
    )


def _hidden_by_lp(learned: xn.Network, table: xn.Table) -> Step:
    features = learned.up_to(1).evaluate(table.inputs)
    hidden = learned.up_to(1).output_names
    first = _widest_layer(table.inputs.fractions(), table.columns, features, hidden)
    second = _widest_layer(features, hidden, table.outputs.fractions(), table.label_columns)
    check = xn.implements(second.to_network() @ first.to_network(), table)
    return Step(
        "For the same five features, which weights leave the widest margin in each layer?",
        first,
        second,
        f"Together the two layers are {check}.",
        widest_hidden={"layers": [first.to_json(), second.to_json()], "right": check.holds},
    )


def _widest_layer(
    points: Any, inputs: tuple[str, ...], values: Any, units: tuple[str, ...]
) -> xn.Units:
    rows = [(*point, *wanted) for point, wanted in zip(points, values)]
    table = xn.Table.of(rows, columns=inputs + units, label=list(units))
    return xn.separate_layer(table, bounds=(-1, 1), best=True)


def draw(figure: Any) -> Any:
    return xn.plot.learning(dict(zip(["no hidden units", "five hidden units"], _runs())), ax=figure)


def save(path: Path) -> None:
    save_network(xn.puzzles.decoder(), path)
