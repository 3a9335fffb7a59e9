"""The commands, in one module for each topic of ``exactnn --help``.

A command is a function under ``@topic.command(...)``, whose parameters ``exactnn.cli.command``
describes. It has the function's name, with hyphens and without a last ``_command``. The first
line of its docstring is its line in ``--help``. It returns an ``ExitStatus``, or None for 0.
"""

TITLES = {
    "first_steps": "First steps",
    "making": "Making networks",
    "regions": "Regions",
    "optima": "Optima and properties",
    "finding": "Solving puzzles",
    "level_sets": "Level sets",
    "comparing": "Comparing networks",
    "shape": "The shape of a function",
    "polytopes": "Polytopes and functional dimension",
    "separating": "Separating points",
    "threshold": "Threshold logic",
    "learning": "Learning",
    "certificates": "Certificates",
}
"""The heading of each module in ``--help``, in order."""
