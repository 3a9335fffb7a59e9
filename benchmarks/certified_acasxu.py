"""Every verdict on ACAS Xu, certified and checked on two cores, with 116 seconds for each step.

It needs ``--path=data=FOLDER``. Reading the files is not counted. Choose a part with
``--only="property 3"``, ``--every`` and ``--limit``. The rows for "all" sum up the parts' rows.
"""

from functools import partial

from benchmarks.certifying import cost_cases, prove_instances, runs_in_all, seconds_of
from benchmarks.competition import CORES
from benchmarks.harness import Case, Measured
from benchmarks.verification import TIME_LIMIT, instances

_PARTS = {f"ACAS Xu, property {n}": [n] for n in range(1, 5)}
_PARTS["ACAS Xu, properties 5 to 10"] = range(5, 11)


def cases(context):
    for name, properties in _PARTS.items():
        yield from cost_cases(name, partial(runs, context, properties))
    yield from cost_cases("ACAS Xu, all", partial(runs_in_all, _PARTS), keep=False)
    work = f"ACAS Xu, all: certified and checked within {TIME_LIMIT} s"
    yield Case(work, "the instances", 1, partial(in_time, context))


def runs(context, properties):
    chosen = [item for item in instances(context).items() if item[0][0] in properties]
    named = {"property {} on {}".format(*key): files for key, files in chosen[:: context.every]}
    return prove_instances(named, context.seconds(TIME_LIMIT), CORES)


def in_time(context):
    """Answering, writing and checking share the limit. An instance that was left out fails."""
    tried = runs_in_all(_PARTS).values()
    times = [seconds_of(run) for run in tried if "stopped" not in run]
    note = f"{len(tried)} tried, with at least {min(run['limit'] for run in tried):g} s a step"
    note += f"; the slowest that finished took {max(times, default=0):.3g} s"
    count = sum(seconds <= TIME_LIMIT for seconds in times)
    return Measured(count, len(instances(context)), "solved", note=note)
