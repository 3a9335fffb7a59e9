"""Certificates, written and checked, against Marabou with proofs.

Needs --path=marabou=VENV, an environment with maraboupy, and --path=data=FOLDER with acasxu/.
Both sides are whole commands on one core, so their times include starting and reading the files.
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.harness import Case, Measured, timed

_PEER_SECONDS = 50
_INSTANCES = [("3_7", 3, 2.0), ("2_9", 3, None), ("1_1", 4, None)]


def cases(context):
    for network, number, target in _INSTANCES:
        work = f"ACAS Xu property {number} on network {network}: prove, write and check"
        yield Case(work, "Marabou with proofs", target, partial(_race, context, network, number))


def _output(*command, timeout=None):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=timeout)
    assert done.returncode == 0, done.stderr
    return done.stdout


def _ours(network, specification):
    exactnn = sys.executable, "-m", "exactnn"
    with tempfile.TemporaryDirectory() as folder:
        proof = Path(folder, "proof.json")
        _output(*exactnn, "verify", network, specification, "--workers=1", f"--certificate={proof}")
        said = _output(*exactnn, "check", proof, "--network", network, "--property", specification)
    assert said.startswith("True") and "about this network" in said and "this property" in said


def _race(context, name, number):
    marabou, folder = context.path("marabou") / "bin" / "Marabou", context.path("data") / "acasxu"
    files = folder / f"ACASXU_run2a_{name}_batch_2000.onnx", folder / f"prop_{number}.vnnlib"
    _ours(*files)  # Kernels are compiled once for each installation.
    ours, _ = timed(partial(_ours, *files))
    start = time.perf_counter()
    try:
        said = _output(marabou, *files, "--prove-unsat", "--verbosity=0", timeout=_PEER_SECONDS)
    except subprocess.TimeoutExpired:
        return Measured(ours, _PEER_SECONDS, peer_stopped=True)
    assert {"Certified", "unsat"} <= set(said.split())
    return Measured(ours, time.perf_counter() - start)
