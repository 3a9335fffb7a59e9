"""The engine's arrays are read only within it. lint-imports guards its modules likewise."""

import ast
from pathlib import Path

import exactnn

PRIVATE = {"sign_bits", "generator_arrays", "batch", "program", "shift", "kernel_bans"}


def test_no_user_of_the_engine_reads_its_arrays():
    root, users = Path(exactnn.__file__).parent, {}
    for path in root.rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        if not path.is_relative_to(root / "cells") and "exactnn.cells" in text:
            nodes = ast.walk(ast.parse(text))
            users[path] = PRIVATE & {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    assert users and not {path: names for path, names in users.items() if names}
