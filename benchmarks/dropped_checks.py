"""Each check of the trees of version 2 is dropped in turn, in a copy, and a test must then fail."""

import ast
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Case, Measured

_ROOT = Path(__file__).parents[1]
_FILES = ("steps", "branch", "bounds", "trees")
_TESTS = ("test_bad_proofs_of_version_2.py", "test_bad_proofs_about_networks.py")


def cases(_):
    yield Case("checks of proof trees", "those whose loss fails a test", 1.0, _count)


def _without_each_check(text):
    """Passing on an error with its place is no check."""
    for node in ast.walk(ast.parse(text)):
        is_demand = isinstance(node, ast.Expr) and ast.unparse(node).startswith("demand(")
        if is_demand or (isinstance(node, ast.Raise) and node.cause is None):
            lines = text.splitlines()
            lines[node.lineno - 1 : node.end_lineno] = [" " * node.col_offset + "pass"]
            yield node.lineno, "\n".join(lines)


def _passes(folder):
    """Only tests that judge a proof are run, not the one that lists the checks."""
    files = [f"tests/certificates/{name}" for name in _TESTS]
    chosen = "refused or good"
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-xq",
        "-p",
        "no:cacheprovider",
        "-k",
        chosen,
        *files,
    ]
    environment = os.environ | {"PYTHONPATH": folder}
    status = subprocess.run(command, cwd=folder, env=environment, capture_output=True).returncode
    assert status in (0, 1)
    return status == 0


def _count():
    with tempfile.TemporaryDirectory() as folder:
        for name in ("exactnn", "tests"):
            shutil.copytree(_ROOT / name, Path(folder, name))
        shutil.copy(_ROOT / "pyproject.toml", folder)
        assert _passes(folder)
        count, unnoticed = 0, []
        for name in _FILES:
            path = Path(folder, "exactnn", "certificates", "networks", f"{name}.py")
            for line, changed in _without_each_check(text := path.read_text()):
                path.write_text(changed)
                count += 1
                unnoticed += [f"{name}.py:{line}"] if _passes(folder) else []
            path.write_text(text)
    assert not unnoticed, unnoticed
    return Measured(count, count - len(unnoticed), "checks")
