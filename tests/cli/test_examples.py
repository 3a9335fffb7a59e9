"""Each command line in the manual and in ``--help`` names a command, and options that it has."""

import re
from pathlib import Path

import click

from exactnn.cli.group import exactnn

ROOT = Path(__file__).parents[2]
SOURCES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("exactnn/cli/**/*.py")]
LINE = re.compile(r"(?:`|^ *|^\$ )exactnn ([a-z][-a-z]*(?: [^`\n]*)?)(?:`|$)", re.MULTILINE)


def unknown_words(line):
    command, words = exactnn, line.split()
    while isinstance(command, click.Group) and words and words[0].islower():
        name = words.pop(0)
        command = command.get_command(click.Context(command), name)
        if command is None:
            return [name]
    options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
    typed = re.findall(r"(?<= )--[-a-z]+", line)
    return [option for option in typed if option not in {*options, "--help"}]


def test_an_unknown_command_or_option_is_found():
    assert unknown_words("build scale f.json --by=2 --shift=1") == ["--by"]
    assert unknown_words("maximum f.json") == ["maximum"]


def test_every_example_could_be_typed():
    lines = [line for path in SOURCES for line in LINE.findall(path.read_text("utf-8"))]
    assert len(lines) > 150
    assert {line: wrong for line in lines if (wrong := unknown_words(line))} == {}
