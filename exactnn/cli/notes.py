"""The notes of the networks that a command reads or makes. Each is shown once, with the answer."""

import sys
from dataclasses import dataclass
from functools import partial

import click

import exactnn as xn
from exactnn.base.result import Json

_KEY = "exactnn.notes"


@dataclass
class _Note:
    text: str
    file: str | None
    is_shown: bool = False

    def __str__(self) -> str:
        return self.text if self.file is None else f"{self.file}: {self.text}"


def keep(net: "xn.Network", file: str | None = None) -> None:
    """Have a network's notes shown as the command ends. ``file`` tells several networks apart."""
    context = click.get_current_context()
    if _KEY not in context.meta:
        context.meta[_KEY] = []
        context.call_on_close(partial(_show_rest, context))
    kept = context.meta[_KEY]
    for text in net.notes:
        if not any(note.text == text and file in (None, note.file) for note in kept):
            kept.append(_Note(text, file))


def added_to(data: Json) -> Json:
    """The JSON of an answer, with the key "notes" if there are any."""
    own = data.get("notes", [])
    added = [str(note) for note in _kept() if note.text not in own]
    for note in _kept():
        note.is_shown = True
    return data | {"notes": [*own, *added]} if added else data


def mark_shown(text: str) -> None:
    """Take it that the notes in this text, of a printed network, have been shown."""
    for note in _kept():
        note.is_shown |= f"note: {note.text}\n" in f"{text}\n"


def _kept() -> list[_Note]:
    context = click.get_current_context(silent=True)
    return [] if context is None else context.meta.get(_KEY, [])


def _show_rest(context: click.Context) -> None:
    """They follow the answer. They go to stderr if there is none, or if it is JSON or LaTeX."""
    error = sys.exception()
    if error is None or isinstance(error, xn.LimitError | xn.InvalidCertificate):
        is_aside = bool(error or context.params.get("as_json") or context.params.get("latex"))
        for note in context.meta[_KEY]:
            if not note.is_shown:
                click.echo(f"note: {note}", err=is_aside)
