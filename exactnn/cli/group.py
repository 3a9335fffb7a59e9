"""The ``exactnn`` program, which imports only the topic of the command that is asked for."""

import functools
import importlib
import re
from pathlib import Path

import click

from exactnn.cli import topics
from exactnn.cli.command import Commands

_DEFINITION = re.compile(r'\n@topic\.(?:.*\n)+?def (\w+?)(?:_command)?\([^"]*"""([^"\n]*)')
"""A command's function in its topic's source, with the first line of its docstring."""


@functools.cache
def summaries(module: str) -> dict[str, str]:
    """A topic's commands and their summaries. Reading the source is far quicker than importing."""
    source = Path(topics.__file__).with_name(f"{module}.py").read_text("utf-8")
    return {name.replace("_", "-"): summary for name, summary in _DEFINITION.findall(source)}


class _Program(Commands):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for module in topics.TITLES for name in summaries(module)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in topics.TITLES:
            if cmd_name in summaries(module):
                topic = importlib.import_module(f"{topics.__name__}.{module}").topic
                return topic.commands[cmd_name]
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = 15  # A longer name widens only its own topic.
        for module, title in topics.TITLES.items():
            with formatter.section(title):
                formatter.write_dl([(k.ljust(width), v) for k, v in summaries(module).items()])


def _show_version(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        try:
            click.echo(f"exactnn {metadata.version('exactnn')}")
        except metadata.PackageNotFoundError:
            click.echo("exactnn, run from its source")
        context.exit()


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"]})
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
