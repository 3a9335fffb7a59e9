"""What a command puts out: its answer, its networks' notes, its certificate and its picture."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.base.files import write_json
from exactnn.base.result import Json
from exactnn.cli.options import context_value
from exactnn.cli.status import ExitStatus

_NOTES = "exactnn.notes"


def wants_json() -> bool:
    return bool(context_value("--json"))


def show(result: Any, text: Callable[[Any], str] = str) -> ExitStatus:
    """Print ``result.to_json()`` if ``--json`` was given, and else ``text(result)``."""
    if wants_json():
        show_json(result.to_json())
    else:
        show_text(text(result))
    return status_of(result)


def show_verdict(verdict: Any) -> ExitStatus:
    """The same for a claim that the user asked about, where a false one has its own exit status."""
    return show(verdict) or (ExitStatus.ANSWERED if verdict else ExitStatus.CLAIM_FALSE)


def status_of(result: Any) -> ExitStatus:
    """The exit status of a result, which may hold only what was proved before the timeout."""
    return (
        ExitStatus.PAST_LIMIT
        if getattr(result, "status", None) == "timeout"
        else ExitStatus.ANSWERED
    )


def show_either(data: Json, text: str) -> None:
    """Print an answer that has no result class, and is quick to give in both forms."""
    if wants_json():
        show_json(data)
    else:
        show_text(text)


def show_json(data: Json) -> None:
    """Print one line of JSON, with the notes of the command's networks if there are any."""
    click.echo(json.dumps(with_notes(data)))


def show_text(text: str) -> None:
    """Print text. If it holds a network's notes, they are not shown again."""
    for kept in _kept_notes():
        kept.is_shown |= f"note: {kept.text}\n" in f"{text}\n"
    click.echo(text)


def note(message: str) -> None:
    """Tell the user something that is no part of the answer."""
    bars = sys.modules.get("tqdm")  # A progress bar on the screen must make way.
    with bars.tqdm.external_write_mode(sys.stderr) if bars else nullcontext():
        click.echo(message if message.startswith("exactnn ") else f"exactnn: {message}", err=True)


@dataclass
class _Note:
    text: str
    file: str | None
    is_shown: bool = False

    def __str__(self) -> str:
        return self.text if self.file is None else f"{self.file}: {self.text}"


def keep_notes(net: xn.Network, file: str | None = None) -> None:
    """Have each note of a network shown once, with the answer. ``file`` tells networks apart."""
    context = click.get_current_context()
    if _NOTES not in context.meta:
        context.meta[_NOTES] = []
        context.call_on_close(partial(_show_remaining_notes, context))
    notes = context.meta[_NOTES]
    for text in net.notes:
        if not any(kept.text == text and file in (None, kept.file) for kept in notes):
            notes.append(_Note(text, file))


def with_notes(data: Json) -> Json:
    """The JSON of an answer, with the key "notes" if there are any. They then count as shown."""
    own = data.get("notes", [])
    added = [str(kept) for kept in _kept_notes() if kept.text not in own]
    for kept in _kept_notes():
        kept.is_shown = True
    return data | {"notes": [*own, *added]} if added else data


def _kept_notes() -> list[_Note]:
    return click.get_current_context().meta.get(_NOTES, [])


def _show_remaining_notes(context: click.Context) -> None:
    """They follow the answer. They go to stderr if there is none, or if it is JSON or LaTeX."""
    error = sys.exception()
    if error is None or isinstance(error, xn.LimitError | xn.InvalidCertificate):
        to_stderr = bool(error or context.meta.get("--json") or context.params.get("latex"))
        for kept in context.meta[_NOTES]:
            if not kept.is_shown:
                click.echo(f"note: {kept}", err=to_stderr)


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

        given = click.get_current_context().params
        options = {"workers": given.get("workers")}
        if has_certificate(result):
            xn.certify(result, path=path, timeout=budget.remaining, progress=True, **options)
        else:
            save_certificate(result, path)


def show_and_prove(
    question: Callable[..., Any], *subjects: Any, certificate: Path | None, **given: Any
) -> ExitStatus:
    """Ask a question about networks, show its answer, and write a proof if one is wanted."""
    budget = Budget(given["timeout"])
    status = show(result := question(*subjects, progress=True, **given))
    save_proof(result, certificate, budget)
    return status


def save_plot(path: Path | None, picture: str, *subject: Any, **style: Any) -> None:
    """Write the picture ``xn.plot.<picture>(*subject, **style)`` if ``--plot`` was given."""
    save_drawing(path, lambda ax: getattr(xn.plot, picture)(*subject, ax=ax, **style))


def save_drawing(path: Path | None, draw: Callable[[Any], Any]) -> None:
    """The same for any function that draws on a blank figure and returns its axes."""
    if path is not None:
        from matplotlib.figure import Figure

        # A figure that pyplot does not know needs no display.
        xn.plot.save(draw(Figure()), path, title=context_value("--title"))
