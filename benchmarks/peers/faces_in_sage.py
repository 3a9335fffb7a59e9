"""Time Sage's hulls and f-vectors of the points in a file. It runs in Sage's own environment."""

import json
import sys
import time
from pathlib import Path

import sage.all__sagemath_polyhedra as sage

listed = json.loads(Path(json.loads(sys.argv[1])).read_text())
sets = [[list(map(sage.QQ, point)) for point in points] for points in listed]
times = []
for _ in range(3):  # The first run also pays for imports.
    start = time.perf_counter()
    counts = [list(map(int, sage.Polyhedron(vertices=each).f_vector()))[1:-1] for each in sets]
    times.append(time.perf_counter() - start)
print(json.dumps({"f_vectors": counts, "seconds": min(times)}))
