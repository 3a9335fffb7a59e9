"""What to suggest in place of a command that does not exist."""

from difflib import get_close_matches
from typing import Any

import click

import exactnn as xn

_MOST_SUGGESTED = 4


def advice(typed: str, commands: dict[str, Any], context: click.Context) -> str:
    """What the user may have meant, as text to follow the error. ``commands`` are all, by name."""
    word = _normalized(typed).removeprefix("xn.").removesuffix("()")
    if word in ("help", "list", "commands", "version"):
        return f" Did you mean '--{'version' if word == 'version' else 'help'}'?"
    index = _index(commands)
    if word not in index and (python_name := typed.replace("-", "_")) in dir(xn):
        return f" Only Python has it, as xn.{python_name}."
    if word not in index and "." in word:
        return " A command comes before the file, as in `exactnn show FILE`."
    subcommands = {k: each for k, each in commands.items() if k.startswith(f"{context.info_name} ")}
    meant = (_meant(word, _index(subcommands)) or _meant(word, index))[:_MOST_SUGGESTED]
    if not meant:
        return ""
    formatter = context.make_formatter()
    with formatter.indentation():
        formatter.write_dl([_example(word, name, commands[name]) for name in meant])
    *others, last = map(repr, meant)
    listed = f"{', '.join(others)} or {last}" if others else last
    return f" Did you mean {listed}?\n\n{formatter.getvalue().rstrip()}"


def _normalized(word: str) -> str:
    return word.lower().replace("_", "-")


def _index(commands: dict[str, Any]) -> dict[str, list[str]]:
    """For each word that leads to commands, their names.

    The words are the commands' names, functions and guesses. After those come their flags and the
    choices of their arguments, unless many commands share them.
    """
    index: dict[str, list[str]] = {}
    by_parameter: dict[str, list[str]] = {}
    for name, command in commands.items():
        words = [name.split()[-1]]
        if not isinstance(command, click.Group):
            methods = [each.removeprefix("Network.") for each in command.functions]
            words += [*command.functions, *methods, *command.guesses]
        for word in dict.fromkeys(map(_normalized, words)):
            index.setdefault(word, []).append(name)
        for word in _parameter_words(command):
            by_parameter.setdefault(word, []).append(name)
    return {word: names for word, names in by_parameter.items() if len(names) <= 2} | index


def _parameter_words(command: click.Command) -> dict[str, str]:
    """The flags of a command and the choices of its arguments, each with how it is typed."""
    words: dict[str, str] = {}
    for parameter in command.params:
        if isinstance(parameter, click.Argument):
            words |= {choice: choice for choice in getattr(parameter.type, "choices", ())}
        elif getattr(parameter, "is_flag", False):
            words[parameter.opts[0].removeprefix("--")] = parameter.opts[0]
    return words


def _meant(word: str, index: dict[str, list[str]]) -> list[str]:
    """The commands of a word in the index, or else those of the words that it is most like."""
    contained = [each for each in index if f"-{each}-" in f"-{word}-"]
    known = (
        [word] * (word in index)
        or get_close_matches(word, index, n=1, cutoff=0.85)
        or [each for each in index if len(word) > 2 and each.startswith(word)]
        or sorted(contained, key=len)[-1:]
        or get_close_matches(word, index, n=2, cutoff=0.7)
    )
    return list(dict.fromkeys(name for each in known for name in index[each]))


def _example(word: str, name: str, command: click.Command) -> tuple[str, str]:
    """A command with the options that the typed word names, and its summary."""
    parts = {word, *word.split("-")}
    spellings = _parameter_words(command)
    if any(parameter.name == "plot" for parameter in command.params):
        spellings["plot"] = "--plot=FILE"
    added = [spelling for each, spelling in spellings.items() if each in parts]
    return " ".join([name, *added]), str(command.help).partition("\n")[0]
