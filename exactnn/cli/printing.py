"""What a command puts out: its answer, its certificate and its picture."""

import json
import sys
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.base.files import write_json
from exactnn.base.result import Json, Result
from exactnn.cli import notes
from exactnn.cli.status import Status


def show(result: Result, as_json: bool) -> None:
    """Print a result for people, or as one line of JSON."""
    if as_json:
        show_json(result.to_json())
    else:
        show_text(str(result))


def announce(verdict: Any, as_json: bool) -> Status:
    """Print a verdict, and give the exit status that goes with it."""
    show(verdict, as_json)
    return Status.ANSWERED if verdict else Status.CLAIM_FALSE


def show_json(data: Json) -> None:
    """Print one line of JSON, with the notes of the command's networks if there are any."""
    click.echo(json.dumps(notes.added_to(data)))


def show_text(text: str) -> None:
    """Print text that may hold a network. The notes printed with it are not shown again."""
    notes.mark_shown(text)
    click.echo(text)


def note(message: str) -> None:
    """Tell the user something that is no part of the answer."""
    bars = sys.modules.get("tqdm")  # A progress bar on the screen must make way.
    with bars.tqdm.external_write_mode(sys.stderr) if bars else nullcontext():
        click.echo(message if message.startswith("exactnn ") else f"exactnn: {message}", err=True)


def save_certificate(result: Any, path: Path | None) -> None:
    """Write ``result.certificate`` if ``--certificate`` was given. Only then is it built."""
    if path is None:
        return
    certificate = result.certificate
    if certificate is None:
        note(f"this answer has no certificate, so {path} was not written")
    else:
        write_json(certificate, path)


def save_proof(result: Any, path: Path | None, budget: Budget) -> None:
    """The same for an answer about networks, whose proof is built in the time that is left."""
    if path is not None:
        from exactnn.piecewise.certify import has_certificate

        if has_certificate(result):
            xn.certify(result, timeout=budget.remaining, progress=True)
        save_certificate(result, path)


def save_plot(path: Path | None, picture: str, *subject: Any, **style: Any) -> None:
    """Write the picture ``xn.plot.<picture>(*subject, **style)`` if ``--plot`` was given."""
    save_drawing(path, lambda ax: getattr(xn.plot, picture)(*subject, ax=ax, **style))


def save_drawing(path: Path | None, draw: Callable[[Any], Any]) -> None:
    """The same for any function that draws on a blank figure and returns its axes."""
    if path is not None:
        from matplotlib.figure import Figure

        xn.plot.save(draw(Figure()), path)  # A figure that pyplot does not know needs no display.
