"""Run the benchmarks: ``python -m benchmarks [TOPIC ...]``."""

import os

# One thread for both sides. This must be set before numpy is imported.
for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[_name] = "1"

import importlib  # noqa: E402
import pkgutil  # noqa: E402
import traceback  # noqa: E402
from contextlib import suppress  # noqa: E402
from dataclasses import asdict  # noqa: E402
from pathlib import Path  # noqa: E402

import click  # noqa: E402

from benchmarks import report  # noqa: E402
from benchmarks.harness import RUNS, Context, PeerCrashed, Skipped, ratio  # noqa: E402
from exactnn.runtime.kernels import Kernel  # noqa: E402

_SEEDS = 4


@click.command()
@click.argument("topics", nargs=-1)
@click.option("--only", default="", help="Run the cases whose description holds this text.")
@click.option("--seed", default=1, show_default=True, help="Seed 0 was used for tuning.")
@click.option("--path", "paths", multiple=True, metavar="NAME=FOLDER", help="A peer, or data.")
@click.option("--limit", type=click.FloatRange(0, min_open=True), help="Seconds for one search.")
@click.option("--every", default=1, type=click.IntRange(1), help="Take each Nth instance.")
@click.option("--patient", is_flag=True, help="Let a peer go on once the target is shown.")
@click.option("--write", is_flag=True, help="Put the results into docs/performance.md.")
def main(topics, only, seed, paths, write, **options):
    Kernel.mode = "compiled"
    folders = {name: Path(path).resolve() for name, _, path in (p.partition("=") for p in paths)}
    known = [m.name for m in pkgutil.iter_modules([str(Path(__file__).parent)]) if m.name[0] != "_"]
    failed = []
    for topic in topics or known:
        cases = getattr(importlib.import_module(f"benchmarks.{topic}"), "cases", lambda _: ())
        listed = list(zip(*(cases(Context(seed + k, folders, **options)) for k in range(_SEEDS))))
        if write:
            report.keep_only(topic, {(case.work, case.peer) for case, *_ in listed})
        for tries in listed:
            case, name = tries[0], f"{tries[0].work} | {tries[0].peer}"
            if only not in name:
                continue
            try:
                used, found = _measure(tries, seed)
            except Skipped as reason:
                click.echo(f"{name}: skipped, {reason}")
            except Exception:  # An hour's run goes on, and fails at its end.
                failed.append(name)
                click.echo(f"{name}: FAILED\n{traceback.format_exc()}")
            else:
                if found.runs:
                    RUNS[case.work] = found.runs
                row = {"topic": topic, "work": case.work, "peer_name": case.peer, "seed": used}
                row |= asdict(found) | {"target": found.target or case.target}
                click.echo(
                    f"{name}: {'over ' * found.ours_stopped}{found.ours:.4g} against "
                    f"{'over ' * found.peer_stopped}{found.peer:.4g} {found.unit}, "
                    f"ratio {ratio(found.ours, found.peer, found.unit):.3g}, "
                    f"target {row['target']}. {found.note}"
                )
                if write:
                    report.record(row)
    if write:
        report.draw_chart()
    if failed:
        raise click.ClickException("these cases failed:\n" + "\n".join(failed))


def _measure(tries, seed):
    """The first seed on which the peer runs, and the result. There is one try for each seed."""
    for used, case in enumerate(tries[:-1], seed):
        with suppress(PeerCrashed):
            return used, case.measure()
    return seed + len(tries) - 1, tries[-1].measure()


if __name__ == "__main__":
    main()
