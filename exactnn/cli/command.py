"""What a command is, and a group of commands."""

from collections.abc import Iterator, Sequence
from typing import Any

import click

from exactnn.base.decimals import print_decimals

TYPED_WORDS = "exactnn.typed"
"""The key in ``context.meta`` of the words after the command's name."""

_DECIMALS = click.Option(
    ["--as-decimals"], is_flag=True, help="Print 3/8 as 0.375. A number like 1/3 stays as it is."
)


class Command(click.Command):
    """A command, made by ``@topic.command(python=..., guesses=...)``.

    ``python`` lists the names in ``xn`` that do the same, which ``--help`` shows. ``guesses`` lists
    other words that a user might type for it. Both are words between spaces, and a user who types
    one of them is pointed to this command.
    """

    def __init__(self, *arguments: Any, python: str, guesses: str = "", **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.functions, self.guesses = python.split(), guesses.split()
        self.epilog = _in_python(self.functions)
        self.params.append(_DECIMALS)

    def invoke(self, ctx: click.Context) -> Any:
        wanted = ctx.params.pop("as_decimals")
        if wanted and ctx.meta.get("--json"):
            ctx.fail("--as-decimals is for text: JSON always holds fractions")
        if ctx.meta.get("--title") is not None and ctx.params.get("plot") is None:
            ctx.fail("--title goes with --plot")
        with print_decimals(wanted):
            return super().invoke(ctx)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Refuse an option that is given twice, of which click would silently keep the last."""
        ctx.meta[TYPED_WORDS], seen = list(args), set()
        for option, _ in self.typed_options(args):
            if option in seen and not option.multiple:
                name = "/".join([*option.opts, *option.secondary_opts])
                ctx.fail(f"{name} is given twice: give it once, or run the command twice")
            seen.add(option)
        return super().parse_args(ctx, args)

    def typed_options(self, words: Sequence[str]) -> Iterator[tuple[click.Option, str | None]]:
        """Each known option among the words in turn, with its text if it takes one."""
        options = {
            spelling: option
            for option in self.params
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


class Commands(click.Group):
    """A topic of ``--help``, a command with subcommands, or the whole program."""

    command_class = Command
    group_class = type

    def add_command(self, cmd: click.Command, name: str | None = None) -> None:
        super().add_command(cmd, name)
        self.epilog = _in_python([f for _, each in every_command(self) for f in each.functions])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if self.get_command(ctx, args[0]) is None and not args[0].startswith("-"):
            from exactnn.cli.suggestions import advice

            program = ctx.find_root().command
            commands = _members(program) | dict(every_command(program))
            ctx.fail(f"No such command {args[0]!r}.{advice(args[0], commands, ctx)}")
        return super().resolve_command(ctx, args)


def _in_python(functions: Sequence[str]) -> str:
    return "In Python: " + ", ".join(f"xn.{name}" for name in functions)


def _members(group: Any) -> dict[str, Any]:
    context = click.Context(group)
    return {name: group.get_command(context, name) for name in group.list_commands(context)}


def every_command(group: Any, prefix: str = "") -> Iterator[tuple[str, Command]]:
    """Each command that does work, with the words that run it, such as ``"build add"``."""
    for name, command in _members(group).items():
        if isinstance(command, Commands):
            yield from every_command(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command
