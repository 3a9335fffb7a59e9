"""XOR with one hidden unit."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import exactnn as xn
from exactnn.base.numerals import format_number
from exactnn.cli.demos.step import Step
from exactnn.cli.networks import save_network

TITLE = "XOR with one hidden unit, after Simon Levy. The thresholds are a reconstruction."


def steps() -> Iterator[Step]:
    net, table = xn.puzzles.xor(), xn.puzzles.xor_table()
    yield no_perceptron()
    run = xn.learn(table)
    yield Step(
        "What does the perceptron rule do, then?",
        str(run).partition("\n")[0],
        perceptron_rule=run.status,
    )
    check = xn.implements(net, table)
    yield Step(
        "Do five weights compute it, if both inputs also reach the output directly?",
        net,
        f"It is {check}.",
        five_weights=check.holds,
    )
    fewest = [xn.synthesize(table, skips=skips).hidden for skips in (True, False)]
    yield Step(
        "How many hidden units does it take?",
        f"{fewest[0]} with skip connections, and {fewest[1]} without",
        hidden_units=dict(zip(["with_skips", "without_skips"], fewest)),
    )
    curve = xn.error_curve(net, table, "x->xor")
    yield Step("How does the error depend on one weight?", curve, error_curve=curve.to_json())
    fit = xn.linear_fit(table)
    yield Step(
        "How near can the delta rule bring a linear unit?",
        "No nearer than the least-squares fit.",
        fit,
        mean_squared_error=format_number(fit.mean_squared_error),
    )
    descent = xn.backpropagate(table, hidden=2, seed=0)
    yield Step(
        "Does backpropagation learn it, with the logistic function in place of the step?",
        descent,
        descent.simplest(),
        backpropagation=xn.implements(descent.network, table).to_json(),
    )


def no_perceptron() -> Step:
    cut = xn.separate(xn.puzzles.xor_table())
    proved = xn.check(cut.certificate)
    return Step(
        "Can one perceptron compute XOR?",
        cut,
        f"A checker that shares no code with the solver accepts this proof ({proved.kind}).",
        xor=cut.to_json(),
    )


def draw(figure: Any) -> Any:
    return xn.plot.network(xn.puzzles.xor(), ax=figure)


def save(path: Path) -> None:
    save_network(xn.puzzles.xor(), path)
