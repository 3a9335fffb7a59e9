"""Instances of VNN-COMP, each in a fresh process with two threads and 60 seconds.

It needs ``--path=data=FOLDER``, with competition/instances.csv. That has the columns network,
property and verdict, and a path's first folder names its family. The time is from reading the
files to the verdict, without imports. Choose a part with ``--only=FAMILY``, ``--every`` and
``--limit``. The rows for "all" sum up the families' rows, which may be from earlier runs.
"""

import csv
from functools import partial

from benchmarks.harness import Case, Measured, in_process, runs_of
from benchmarks.warming import warm

SECONDS, CORES = 60, 2
FAMILIES = (
    *("safenlp", "sat_relu", "mnist_fc", "oval21", "tll"),
    *("collins", "linearizenn", "metaroom", "malbeware", "reach"),
)
_SHARES = {"mnist_fc": 0.85, "oval21": 0.85}
_MEGABYTES = 1024


def cases(context):
    for family in FAMILIES:
        measure = partial(verdicts, context, family)
        yield Case(_work(family), "the instances", _SHARES.get(family, 1), measure)
    yield Case("competition, all: peak memory", "a limit", 1, memory)


def _work(family):
    return f"competition, {family}: verdicts"


def instances(context, family):
    """The network, the property and the published verdict, by the line of instances.csv."""
    folder = context.path("data") / "competition"
    with open(folder / "instances.csv", newline="") as file:
        return {
            f"line {line}": (folder / row["network"], folder / row["property"], row["verdict"])
            for line, row in enumerate(csv.DictReader(file), 2)
            if row["network"].startswith(f"{family}/")
        }


def solved(context, family):
    """The chosen instances among those that the family's row has as solved, and our runs."""
    runs = runs_of(_work(family))
    names = [name for name, run in runs.items() if run["solved"]][:: context.every]
    every = instances(context, family)
    return {name: every[name] for name in names}, runs


def verdicts(context, family):
    chosen = list(instances(context, family).items())[:: context.every]
    limit, runs = context.seconds(SECONDS), {}
    warm()
    for name, (network, claim, verdict) in chosen:
        run = in_process("verify_files", [str(network), str(claim), limit, CORES])
        answer = run.pop("answer")
        assert answer in (verdict, "timeout"), f"{name}: {answer}, but {verdict} is published"
        runs[name] = run | {"solved": answer == verdict and run["seconds"] <= limit}
        print(f"  {family}, {name}: {answer}, {run}", flush=True)
    note = f"{limit:g} s each" + f", one instance in {context.every}" * (context.every > 1)
    count = sum(run["solved"] for run in runs.values())
    return Measured(count, len(runs), "solved", note=note, runs=runs)


def memory():
    peaks = {f: max(run["megabytes"] for run in runs_of(_work(f)).values()) for f in FAMILIES}
    return Measured(max(peaks.values()), _MEGABYTES, "MB", note=f"in {max(peaks, key=peaks.get)}")
