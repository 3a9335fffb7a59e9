"""What certificates cost for the instances that the topic ``competition`` has on record as solved.

Each step has two cores and 60 seconds. Reading the files is not counted. Choose a part as there.
"""

from functools import partial

from benchmarks.certifying import cost_cases, prove_instances, runs_in_all
from benchmarks.competition import CORES, FAMILIES, SECONDS, solved


def cases(context):
    names = [f"competition, {family}" for family in FAMILIES]
    for name, family in zip(names, FAMILIES):
        yield from cost_cases(name, partial(runs, context, family))
    yield from cost_cases("competition, all", partial(runs_in_all, names), keep=False)


def runs(context, family):
    return prove_instances(solved(context, family)[0], context.seconds(SECONDS), CORES)
