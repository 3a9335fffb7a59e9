"""The ``console`` blocks of the README and the manual print what they show.

A page's blocks run in order in one empty folder, so a command can read what an earlier command or
Python block has saved. A ``console`` block may hold these lines, each followed by its output, in
which ``...`` stands for any text:

    $ exactnn ...    its output is stdout and stderr together, as on a terminal
    $ cat FILE       if there is no such file yet, it is made from the lines shown
    $ echo $?        the exit status of the command before
"""

import doctest
import io
import re
import shlex
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from exactnn.cli.main import main
from exactnn.cli.status import ExitStatus

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^( *)```(python|pycon|console)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
PROMPT = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)


def run_page(text):
    """Run a page's blocks up to its last ``console`` block, and list the outputs that differ."""
    blocks = [
        (language, re.sub(f"(?m)^{indent}", "", source))
        for indent, language, source in BLOCK.findall(text)
    ]
    while blocks and blocks[-1][0] != "console":
        blocks.pop()
    names, faults = {"__name__": "example"}, []
    for language, source in blocks:
        if language == "console":
            faults += run_session(source)
        elif language == "python":
            exec(source, names)
        else:  # Its output is for tests/test_manual.py to compare.
            for example in doctest.DocTestParser().get_examples(source):
                if example.exc_msg is None:
                    exec(example.source, names)
    return faults


def run_session(source):
    before, *parts = PROMPT.split(source)
    assert not before, "a console block starts with '$ '"
    status = 0
    for line, shown in zip(parts[::2], parts[1::2]):
        status, printed = run_line(line.replace("\\\n", ""), shown, status)
        is_shown = doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)
        hides_an_error = status >= ExitStatus.BAD_INPUT and shown.strip() == "..."
        if hides_an_error or not is_shown:
            yield f"$ {line}\n--- shown\n{shown}--- printed\n{printed}"


def run_line(line, shown, last_status):
    """The exit status and the output."""
    if line == "echo $?":
        return 0, f"{last_status}\n"
    unquoted = re.sub(r"""'[^']*'|"[^"$`]*"|\s#.*""", "", line)
    assert not re.search(r"[|&;<>()$`*?]", unquoted), f"a shell would read this otherwise: {line}"
    match shlex.split(line, comments=True):
        case ["cat", name]:
            if not Path(name).exists():
                Path(name).write_text(shown, "utf-8")
            return 0, Path(name).read_text("utf-8")
        case ["exactnn", *words] | ["python", "-m", "exactnn", *words]:
            with redirect_stdout(io.StringIO()) as terminal, redirect_stderr(terminal):
                return main(words), terminal.getvalue()
    pytest.fail(f"only exactnn, cat and echo $? can be run: {line}")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "```console" in page.read_text("utf-8")],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_a_page_shows_what_its_commands_print(page):
    faults = run_page(page.read_text("utf-8"))
    assert not faults, "\n".join(faults)


SAMPLE = """
```pycon
>>> import exactnn as xn
>>> xn.save(xn.Network.from_expression("step(x + y > 1)"), "and.json")
```
- In a list:

  ```console
  $ cat or.csv
  0,0,0
  0,1,1
  $ exactnn eval and.json \\
      --table=or.csv  # One row is wrong.
  wrong on 1 of 2 rows
  ...
  $ echo $?
  1
  ```
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [("1 of 2", "2 of 2"), ("  1\n  ```", "  0\n  ```"), ("0,1,1", "1,1,1"), ("  ...\n", "")],
)
def test_a_wrong_output_is_found(old, new):
    assert run_page(SAMPLE) == []
    Path("or.csv").unlink()
    assert run_page(SAMPLE.replace(old, new))


def test_an_ellipsis_hides_no_error_and_a_file_that_exists_is_compared():
    assert list(run_session("$ exactnn show missing.json\n...\n"))
    assert list(run_session("$ cat a.csv\n1,2\n$ cat a.csv\n1,3\n"))


def test_what_a_shell_would_read_otherwise_is_refused():
    with pytest.raises(AssertionError, match="a shell would"):
        list(run_session("$ exactnn max --expr=relu(x)\n"))
