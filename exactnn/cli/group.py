"""The ``exactnn`` group, which imports only the command that is asked for."""

import ast
import difflib
import importlib
import pkgutil
from importlib import resources

import click

from exactnn.cli import commands
from exactnn.cli.topics import TOPICS
from exactnn.cli.typed import refuse_repeats, withdraw_results


class LazyGroup(click.Group):
    """A group whose commands are the modules of ``exactnn.cli.commands``."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (module.name for module in pkgutil.iter_modules(commands.__path__))
        return sorted(name.replace("_", "-") for name in modules if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command = importlib.import_module(f"{commands.__name__}.{_module(cmd_name)}").command
        command.name = cmd_name
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names, typed = self.list_commands(ctx), args[0]
        if typed not in names and not typed.startswith("-"):
            # Python's names begin or end with the command's, as maximize and count_regions do.
            near = [name for name in names if typed.startswith(name) or typed.endswith(name)]
            near = near or difflib.get_close_matches(typed, names, n=1, cutoff=0.7)
            hint = f" Did you mean {near[0]!r}?" if near else ""
            ctx.fail(f"No such command {typed!r}.{hint}")
        ctx.meta["typed"] = args[1:]
        name, command, words = super().resolve_command(ctx, args)
        if command is not None:
            withdraw_results(command, ctx, words)
            refuse_repeats(command, ctx, words)
        return name, command, words

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for topic, names in TOPICS.items():
            with formatter.section(topic):
                formatter.write_dl([(name.ljust(width), _summary(name)) for name in names.split()])


def _module(command: str) -> str:
    return command.replace("-", "_")


def _summary(command: str) -> str:
    """The first line of a command's module docstring, read without importing the module."""
    source = (resources.files(commands) / f"{_module(command)}.py").read_bytes()
    return (ast.get_docstring(ast.parse(source)) or "").partition("\n")[0]


def _show_version(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        try:
            click.echo(f"exactnn {metadata.version('exactnn')}")
        except metadata.PackageNotFoundError:
            click.echo("exactnn, run from its source")
        context.exit()


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version and exit.",
)
def exactnn() -> None:
    """Exact, provable answers about small neural networks.

    Start with `exactnn demo`. Exit status: 0 answered; 1 a claim that you asked to have checked is
    false; 2 bad input; 3 out of time or past a limit; 4 an unexpected failure.
    """
