"""The tables and the chart of docs/performance.md, from the results on record.

``python -m benchmarks.report`` writes them again without measuring anything.
"""

import json
import re
from pathlib import Path

import matplotlib.figure
import matplotlib.ticker

from benchmarks.harness import RESULTS, ratio, recorded

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
MARK = "<!-- python -m benchmarks --write rewrites everything below. -->"

AGAINST_PEERS = {
    "Regions and level sets": [
        r"regions, floats (2-64x3|2-128x4|2-256x4|3-48-40-24|3-64x3)-1",
        r"regions, floats (4-20x3|6-16-16|8-10-10)-1",
        r"peak memory of regions, floats 3-64x3-1",
        r"count_regions, 60 planes",
        r"Betti numbers of f = 0",
        r"bars from the (complex|weights)",
    ],
    "Optima, verification and comparison": [
        r"maximize, floats (2-64x3|5-24-24)-1",
        r"maximize, floats .* \(SCIP",
        r"maximize, integers 4-12-12-1",
        r"maximize on \{",
        r"verify ACAS Xu, all 186",
        r"competition, (mnist_fc|oval21|all): .* \(alpha-beta-CROWN",
        r"equivalent: the maximum of 5 in two layers of ReLUs",
        r"equivalent: floats 784-25-25-10 on a small box.* \(z3",
    ],
    "Proofs": [r"prove, write and check", r"ACAS Xu property 3 on network 3_7"],
    "Polytopes": [
        r"Newton polytopes and f-vectors, both parts of the maximum",
        r"(vertices|volume), [0-9,]+ halfspaces",
    ],
    "Tables and linear programs": [
        r"separate with certificate, (500 x 20|2,000 x 50).* \(pycddlib",
        r"separate with certificate, 100,000 x 20, separable",
        r"lp.maximize, 300 x 40",
        r"lp.maximize, 2,000 x 2,000 .* sparse matrix",
        r"max_margin with the kernel poly:2, 2,000",
        r"separate with quadratic features and certificate, 20,000",
        r"shatter, 12 points in R\^6",
        r"smallest weights of 10 random functions",
        r"fewest hidden units",
        r"fewest ReLUs",
        r"solve_weights: (4-3-1 ReLUs from -2|2-4-1 free)",
    ],
    "Learning and loading": [
        r"learn: perceptron rule, 20,000",
        r"backpropagate: 10-32-32-1",
        r"load a (784-256-256-10|convolution|classifier)",
        r"read a 20,000 x 20 table from .csv.gz",
        r"read a VNN-LIB 2.0 query of 30,000",
    ],
}
"""The rows that the page shows and the chart draws, as patterns for the start of ``_title``.

They span the sizes that are within reach, and include the work at which a peer is faster.
"""
WITHIN_LIMITS = [
    r"competition, \w+: verdicts",
    r"competition, all: peak memory",
    r"open a lock",
    r"ACAS Xu, all: certified and checked",
    r"certify and check",
]
CERTIFICATE_COSTS = [
    r"maximum of floats (2|10|20|200)-.*: (answer and certificate|checking)",
    r"(ACAS Xu|competition), all: (answer and certificate|checking)",
]
OTHER_COSTS = [
    r"(cell complex of the units|persistence), floats (2-64x3|3-32x3)-1 \(xn",
    r"from_pieces: integers 2-12-12-1",
    r"exactnn max on the star",
    r"a warm exactnn verify, ACAS Xu property 3 on 3_3",
    r"first compile",
    r"orbits and symmetric span, the maximum of 7",
    r"(to_shapely|all exact vertices), floats 2-128x4-1",
    r"maximize on two threads",
    r"the caller's time for one task on Dask",
]
"""Rows that the page shows too, although they measure against no competing program."""
_OPTIONAL = {"ours_stopped", "note", "runs"}


def record(row):
    """Put a result in the place of any earlier one for its case, and write the page again."""
    row = {name: value for name, value in row.items() if value or name not in _OPTIONAL}
    row |= {side: float(f"{row[side]:.4g}") for side in ("ours", "peer")}
    cases = {(each["topic"], each["work"], each["peer_name"]): each for each in [*recorded(), row]}
    _save(sorted(cases.values(), key=lambda each: each["topic"]))


def keep_only(topic, cases):
    """Drop the topic's rows that none of these pairs of a work and a peer would write."""
    _save([r for r in recorded() if r["topic"] != topic or (r["work"], r["peer_name"]) in cases])


def _save(rows):
    RESULTS.write_text("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n")
    PAGE.write_text(page_text())


def chosen(patterns):
    """The recorded rows that these patterns match, in the patterns' order."""
    rows = recorded()
    return [row for pattern in patterns for row in rows if re.match(pattern, _title(row))]


def page_text():
    """The page as it stands down to its mark, and then the tables."""
    sections = AGAINST_PEERS | {
        "What finishes within a limit": WITHIN_LIMITS,
        "The cost of certificates": CERTIFICATE_COSTS,
        "Start-up, exact output and more cores": OTHER_COSTS,
    }
    text = f"{PAGE.read_text().partition(MARK)[0]}{MARK}\n"
    for heading, patterns in sections.items():
        if rows := chosen(patterns):
            text += f"\n### {heading}\n\n{_table(rows)}"
    aimed = [row for row in recorded() if row["target"] is not None]
    missed = [row for row in aimed if _ratio(row) < row["target"] or row.get("ours_stopped")]
    text += f"\n### Missed targets\n\n{len(aimed)} cases have a target ratio, "
    text += f"and {len(aimed) - len(missed)} meet it.\n"
    return text + (f"\n{_table(missed, with_targets=True)}" if missed else "")


def _title(row):
    return f"{row['work']} ({row['peer_name']})"


def _ratio(row):
    return ratio(row["ours"], row["peer"], row["unit"])


def _amount(value, unit):
    if unit == "s" and value < 1:
        value, unit = (value * 1e6, "us") if value < 1e-3 else (value * 1e3, "ms")
    return f"{_digits(value)} {unit}"


def _digits(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _ratio_text(row):
    if row.get("ours_stopped"):
        return "unknown" if row["peer_stopped"] else f"under {_digits(_ratio(row))}"
    return "over " * row["peer_stopped"] + _digits(_ratio(row))


def _table(rows, with_targets=False):
    head = ["Work", "Against", "exactnn", "Peer", "Ratio"] + ["Target"] * with_targets
    lines = [head, ["---"] * 2 + ["--:"] * (len(head) - 2)]
    for row in rows:
        ours, peer = (_amount(row[side], row["unit"]) for side in ("ours", "peer"))
        work = row["work"] + (f" ({row['note']})" if "note" in row else "")
        ours = "over " * row.get("ours_stopped", False) + ours
        peer = f"{row['peer']:g}" if row["unit"] == "solved" else peer
        cells = [work, row["peer_name"], ours, "over " * row["peer_stopped"] + peer]
        lines.append([*cells, _ratio_text(row), *([f"{row['target']:g}"] if with_targets else [])])
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def draw_chart():
    """A bar for each time that the page sets against a peer's."""
    patterns = [pattern for section in AGAINST_PEERS.values() for pattern in section]
    rows = [row for row in chosen(patterns) if row["unit"] == "s"]
    figure = matplotlib.figure.Figure(figsize=(11, 0.8 + 0.22 * len(rows)), layout="constrained")
    axes = figure.subplots()
    places, ratios = range(len(rows)), [_ratio(row) for row in rows]
    colors = ["#56B4E9" if ratio >= 1 else "#E69F00" for ratio in ratios]
    bars = axes.barh(places, [ratio - 1 for ratio in ratios], 0.7, left=1, color=colors)
    axes.bar_label(bars, [_ratio_text(row) for row in rows], padding=3, fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(places, [_title(row) for row in rows], fontsize=8)
    axes.set(xscale="log", xlim=(min(*ratios, 1) / 10, max(*ratios, 1) * 15))
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel="the peer's time over exactnn's")
    axes.xaxis.set_major_formatter(matplotlib.ticker.StrMethodFormatter("{x:,g}"))
    figure.savefig(PAGE.parent / "images" / "performance.png", dpi=100)


if __name__ == "__main__":
    PAGE.write_text(page_text())
    draw_chart()
