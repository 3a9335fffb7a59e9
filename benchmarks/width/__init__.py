"""How the time of every public function and command grows with its input.

Each runs on a small input, a large one and ten times that. Its peer is its own time on the large
one, scaled by the growth that its job needs, so a ratio well under 1 means that it grows too fast.
``python -m benchmarks.width [TEXT]`` prints all three times.
"""

from functools import partial

from benchmarks.harness import Case, Measured
from benchmarks.width import fixed, networks, polytopes, regions, sets, tables
from benchmarks.width.timing import Trial, measure

JOBS = [*networks.JOBS, *sets.JOBS, *polytopes.JOBS, *regions.JOBS, *tables.JOBS, *fixed.JOBS]
TRIALS = [trial for job in JOBS for trial in job.trials()]


def cases(context):
    for trial in TRIALS:
        peer = f"a tenth of the input, scaled by {trial.job.growth.replace('_', ' ')}"
        yield Case(trial.title, peer, 1 / 2, partial(_grown, trial, context.seed))


def _grown(trial: Trial, seed: int) -> Measured:
    _, large, tenfold = measure(trial, seed)
    return Measured(tenfold.seconds, large.seconds * tenfold.need / large.need)
