"""An integer network's maximum by CP-SAT, apart from highspy, whose HiGHS clashes with its own.

The arguments are the layers, the largest value of each input and unit, and the time limit.
"""

import json
import sys

from ortools.sat.python import cp_model

layers, highs, limit = json.loads(sys.argv[1])
model, highs = cp_model.CpModel(), map(int, highs)
values = [model.new_int_var(0, next(highs), "") for _ in layers[0][0][0]]
for depth, (weights, biases) in enumerate(layers, 1):
    sums = [cp_model.LinearExpr.weighted_sum(values, row) + b for row, b in zip(weights, biases)]
    if depth < len(layers):
        values = [model.new_int_var(0, next(highs), "") for _ in sums]
        for value, total in zip(values, sums):
            model.add_max_equality(value, [total, 0])
model.maximize(sums[0])
solver = cp_model.CpSolver()
solver.parameters.num_workers = 1
solver.parameters.linearization_level = 2
solver.parameters.max_time_in_seconds = limit
finished = solver.solve(model) == cp_model.OPTIMAL
print(json.dumps([solver.wall_time, round(solver.objective_value) if finished else None]))
