"""The competition's instances that we solve, against alpha-beta-CROWN on the same two cores.

It needs the rows of the topic ``competition``, and ``--path=abcrown=CHECKOUT`` with an environment
in CHECKOUT/.venv. The peer has its authors' settings for each family, except that its own branch
and bound stands in for every MIP solver, with batches that suit a CPU. Imports count for neither
side. A peer that is stopped counts with the time that it had, so the row is a lower bound. The
note then has the ratio on what both solved. With ``--patient``, the row is of those alone.
"""

from functools import partial

from benchmarks.competition import CORES, FAMILIES, SECONDS, solved
from benchmarks.harness import Case, Measured, Skipped, in_process, runs_of

_TARGET = 2
_ON_UNITS = ["--complete_verifier=bab", "--batch_size=64", "--branching_method=kfsb"]
_SETTINGS = {
    "safenlp": ("vnncomp24/safenlp", [*_ON_UNITS, "--pgd_restarts=100"]),
    "sat_relu": ("vnncomp25/sat_relu", _ON_UNITS),
    "mnist_fc": ("vnncomp22/mnistfc", _ON_UNITS),
    "oval21": ("vnncomp22/oval22", _ON_UNITS),
    "tll": ("vnncomp23/tllVerifyBench", []),
    "collins": ("vnncomp23/collins-rul-cnn", []),
    "linearizenn": ("vnncomp24/linearizenn", ["--batch_size=1024", "--pgd_restarts=100"]),
    "metaroom": ("vnncomp23/metaroom", _ON_UNITS),
    "malbeware": ("vnncomp25/malbeware", [*_ON_UNITS, "--pgd_restarts=100"]),
    "reach": ("vnncomp22/reach_probability", []),
}


def cases(context):
    peer = "alpha-beta-CROWN, CPU"
    for family in FAMILIES:
        yield Case(_work(family), peer, None, partial(race, context, family))
    yield Case(_work("all"), peer, _TARGET, in_all)


def _work(family):
    return f"competition, {family}: total time"


def race(context, family):
    checkout, (settings, options) = context.path("abcrown"), _SETTINGS[family]
    chosen, ours = solved(context, family)
    jobs = [
        (str(network), str(claim), context.peer_seconds(ours[name]["seconds"], _TARGET, SECONDS))
        for name, (network, claim, _) in chosen.items()
    ]
    arguments = [str(checkout / "complete_verifier"), settings, options, jobs]
    threads = {f"{name}_NUM_THREADS": str(CORES) for name in ("OMP", "MKL", "OPENBLAS")}
    found = in_process("verify_in_crown", arguments, checkout / ".venv/bin/python", **threads)
    runs = {}
    for (name, (*_, verdict)), (answer, seconds) in zip(chosen.items(), found, strict=True):
        print(f"  {family}, {name}: {answer} in {seconds:.3g} s", flush=True)
        is_right = answer == verdict
        if is_right or (answer == "stopped" and not context.patient):
            runs[name] = {"ours": ours[name]["seconds"], "peer": seconds, "finished": is_right}
    return _total(runs, runs=runs)


def in_all():
    runs, lacking = {}, []
    for family in FAMILIES:
        try:
            runs |= runs_of(_work(family))
        except Skipped:
            lacking.append(family)
    return _total(runs, f", without {', '.join(lacking)}" * bool(lacking))


def _total(found, remark="", **more):
    if not found:
        raise Skipped("there is no instance to compare")
    both = [run for run in found.values() if run["finished"]]
    note = f"{len(found)} instances{remark}"
    if stopped := len(both) < len(found):
        note += f"; the peer finished {len(both)}"
    if stopped and both:
        note += f", at a ratio of {_sum(both, 'peer') / _sum(both, 'ours'):.3g}"
    totals = (_sum(found.values(), side) for side in ("ours", "peer"))
    return Measured(*totals, peer_stopped=stopped, note=note, **more)


def _sum(runs, side):
    return sum(run[side] for run in runs)
