"""Work through a built-in puzzle, or take a short tour."""

import importlib
from pathlib import Path

import click

import exactnn as xn
from exactnn.cli import notes
from exactnn.cli.demos.step import Step
from exactnn.cli.networks import save_options
from exactnn.cli.options import json_option, plot_option
from exactnn.cli.parameters import output_file
from exactnn.cli.printing import save_drawing, show_json, show_text

_PUZZLES = click.Choice(["star", "xor", "decoder", "tetris"], case_sensitive=False)


@click.command()
@click.argument("puzzle", type=_PUZZLES, required=False)
@click.option("--out", type=output_file(), help="Save the puzzle's network, or the Tetris table.")
@save_options
@plot_option
@json_option
def command(puzzle: str | None, out: Path | None, plot: Path | None, as_json: bool) -> None:
    """Answer every question of a puzzle, computing each figure. With no name, a short tour.

    \b
    exactnn demo star --plot=star.png --out=star.json
    """
    demo = importlib.import_module(f"exactnn.cli.demos.{puzzle or 'tour'}")
    if puzzle not in (None, "tetris"):
        notes.keep(getattr(xn.puzzles, str(puzzle))())
    if out is not None:
        demo.save(out)
    if as_json:
        show_json({key: value for step in demo.steps() for key, value in step.figures.items()})
    else:
        click.echo(str(Step(demo.TITLE)))
        for step in demo.steps():
            show_text(f"\n{step}")
    save_drawing(plot, demo.draw)
