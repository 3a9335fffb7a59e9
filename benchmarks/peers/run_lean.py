"""Having Lean check a theorem. Needs --path=lean=FOLDER, an installation with bin/lean."""

import subprocess
import tempfile
import time
from pathlib import Path


def run_lean(context, text):
    """Whether Lean accepts the file, on its standard axioms alone, and the seconds it takes."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "Claim.lean")).write_text(text, encoding="utf-8")
        start = time.perf_counter()
        done = subprocess.run([context.path("lean") / "bin" / "lean", path], capture_output=True)
    assert done.returncode == 0 or b"error" in done.stdout, done.stderr
    is_accepted = done.returncode == 0 and b"[propext, Classical.choice, Quot.sound]" in done.stdout
    return is_accepted, time.perf_counter() - start
