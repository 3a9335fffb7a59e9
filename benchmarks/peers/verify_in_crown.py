"""alpha-beta-CROWN's answer and time for each instance, in a fork that has its imports done."""

import gzip
import json
import multiprocessing
import os
import sys
import tempfile
import time
from pathlib import Path

folder, settings, options, jobs = json.loads(sys.argv[1])
sys.path.insert(0, folder)

import abcrown  # noqa: E402
import torch._dynamo  # noqa: E402, F401 (its optimizers would import this under the clock)


def verify(limit):
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    files = ["--onnx_path=net.onnx", "--vnnlib_path=claim.vnnlib", "--results_file=result.txt"]
    config = f"--config={folder}/exp_configs/{settings}.yaml"
    verifier = abcrown.ABCROWN([config, "--device=cpu", f"--timeout={limit}", *files, *options])
    abcrown.arguments.Config["bab"]["cut"].update(enabled=False, cplex_cuts=False, bab_cut=False)
    verifier.main()
    os._exit(0)


def run(network, claim, limit):
    for source, name in ((network, "net.onnx"), (claim, "claim.vnnlib")):
        data = Path(source).read_bytes()
        Path(name).write_bytes(gzip.decompress(data) if source.endswith(".gz") else data)
    # It plans by its timeout, so it is told of the whole one, and stopped from outside.
    child = multiprocessing.get_context("fork").Process(target=verify, args=[max(limit, 60)])
    start = time.perf_counter()
    child.start()
    child.join(limit)
    seconds = round(time.perf_counter() - start, 3)
    if child.is_alive():
        child.kill()
        child.join()
        return "stopped", seconds
    assert child.exitcode == 0, f"it failed on {network} and {claim}"
    return Path("result.txt").read_text().split()[0], seconds


found = []
for job in jobs:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        found.append(run(*job))
print(json.dumps(found))
