"""From ``--help`` to a command, from a command to Python, and from a guess to a command."""

import re
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

import exactnn as xn
from exactnn.cli.command import every_command
from exactnn.cli.group import exactnn, summaries
from exactnn.cli.topics import TITLES
from tests.cli.running import run
from tests.hardening.commands import command_lines, write_files

TOP_LEVEL = {name: exactnn.get_command(None, name) for name in exactnn.list_commands(None)}
COMMANDS = TOP_LEVEL | dict(every_command(exactnn))


def functions_in_help(*words):
    _, _, epilog = run(*words, "--help").out.partition("In Python:")
    return re.findall(r"xn\.([\w.]+)", epilog)


def suggested(*words):
    result = run(*words)
    assert (result.status, result.out) == (2, "")
    question = re.search(r"Did you mean (.*)\?", result.err)
    return re.findall(r"'(.*?)'", question[1]) if question else []


def test_what_is_read_from_the_sources_is_what_they_define():
    folder = Path(xn.__file__).parent / "cli" / "topics"
    assert {path.stem for path in folder.glob("[a-z]*.py")} == TITLES.keys()
    for module in TITLES:
        defined = import_module(f"exactnn.cli.topics.{module}").topic.commands
        assert summaries(module) == {k: each.help.partition("\n")[0] for k, each in defined.items()}


def test_help_lists_each_command_once_with_its_whole_summary():
    lines = run("--help").out.splitlines()
    for name in exactnn.list_commands(None):
        (line,) = [line for line in lines if line.startswith(f"  {name}  ")]
        assert re.fullmatch(r" +\S+ +[A-Z].*\w\.", line) and len(line) <= 80


@pytest.mark.parametrize("name", COMMANDS)
def test_the_help_of_a_command_names_functions_that_exist(name):
    assert f"exactnn {name}" in run(*name.split(), "--help").out
    functions = functions_in_help(*name.split())
    assert functions and all(callable(attrgetter(each)(xn)) for each in functions)


def test_each_command_calls_a_function_that_its_help_names(tmp_path, monkeypatch):
    def reached(*_, **__):
        raise xn.InputError("reached")

    import_module("exactnn.cli.demos")  # It keeps the puzzles' functions, so it must see no patch.
    monkeypatch.chdir(tmp_path)
    write_files()
    run("separate", "xor.csv", "--certificate=proof.json")
    for line in command_lines():
        words = line[:2] if " ".join(line[:2]) in COMMANDS else line[:1]
        with monkeypatch.context() as patch:
            for function in functions_in_help(*words):
                patch.setattr(f"exactnn.{function}", reached)
            assert "reached" in run(*line).err, line


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("plot", ["show", "graph", "regions"]),
        ("train", ["learn", "backpropagate"]),
        ("svm", ["margin"]),
        ("truth-table", ["eval"]),
        ("robustness", ["verify", "distance"]),
        ("seperate", ["separate"]),
        ("regoins", ["regions"]),
        ("biuld", ["build"]),
        ("MAX", ["max"]),
        ("xn.maximize()", ["max"]),
        ("lip", ["lipschitz"]),
        ("levelset", ["level-set"]),
        ("count-linear-regions", ["linear-regions"]),
        ("argmin", ["min"]),
        ("compose", ["build compose"]),
        ("maximum", ["max", "construct maximum"]),
        ("build rund", ["build round"]),
        ("construct max", ["construct maximum"]),
        ("construct star", ["demo"]),
        ("help", ["--help"]),
        ("xyzzy", []),
    ],
)
def test_a_mistyped_or_guessed_command_gets_a_suggestion(typed, meant):
    assert suggested(*typed.split()) == meant


def test_every_function_and_guess_leads_to_its_command():
    for name, command in every_command(exactnn):
        for word in {*command.functions, *command.guesses} - TOP_LEVEL.keys():
            assert name in suggested(word), word


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("truth-table", "eval --truth-table"),
        ("count_regions", "regions --count"),
        ("is_concave", "convex --concave"),
        ("plot", "graph --plot=FILE"),
        ("star", "demo star"),
        ("cover_count", "Only Python has it, as xn.cover_count"),
        ("net.onnx", "exactnn show FILE"),
    ],
)
def test_a_suggestion_shows_what_to_type(typed, advice):
    assert advice in run(typed).err
