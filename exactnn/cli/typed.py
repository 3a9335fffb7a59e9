"""The options of a command line as they were typed. click keeps only the last of each."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

import click

_VERDICTS = (b"sat", b"unsat", b"timeout")


def typed_options(
    command: click.Command, context: click.Context, words: Sequence[str]
) -> Iterator[tuple[click.Option, str | None]]:
    """Each known option in turn, with its text if it takes one, and those of a subcommand."""
    options = {
        spelling: option
        for option in command.params
        if isinstance(option, click.Option)
        for spelling in (*option.opts, *option.secondary_opts)
    }
    unread = iter(words)
    for word in unread:
        spelling, equals, text = word.partition("=")
        if word == "--":
            return
        if (option := options.get(spelling)) is not None:
            yield option, None if option.is_flag else text if equals else next(unread, None)
        elif isinstance(command, click.Group) and (inner := command.get_command(context, word)):
            yield from typed_options(inner, context, list(unread))


def refuse_repeats(command: click.Command, context: click.Context, words: Sequence[str]) -> None:
    """Only an option that collects all of its values may be given twice."""
    seen = set()
    for option, _ in typed_options(command, context, words):
        if option in seen and not option.multiple:
            name = "/".join([*option.opts, *option.secondary_opts])
            raise click.UsageError(f"{name} is given twice: give it once, or run the command twice")
        seen.add(option)


def withdraw_results(command: click.Command, context: click.Context, words: Sequence[str]) -> None:
    """Put "error" in place of an earlier verdict in ``--result``, before anything can fail.

    Any other file is left alone, since its name may be a slip. The file is written in place, so
    that a full disk leaves it empty.
    """
    if {"-h", "--help"} & set(words):
        return
    for option, path in typed_options(command, context, words):
        if "--result" in option.opts and path and os.path.isfile(path):
            with suppress(OSError):
                with open(path, "rb") as file:
                    is_verdict = file.readline(16).strip() in _VERDICTS
                if is_verdict:
                    with open(path, "wb") as file:
                        file.write(b"error\n")
