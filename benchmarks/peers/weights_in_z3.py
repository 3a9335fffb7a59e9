"""Questions about weights, as a user of z3 would put them. The tests use these too."""

import z3

UNITS = {
    "relu": lambda s: z3.If(s > 0, s, 0),
    "abs": lambda s: z3.If(s > 0, s, -s),
    "max": lambda s, t: z3.If(s > t, s, t),
    "min": lambda s, t: z3.If(s < t, s, t),
    "clip": lambda s, low, high: z3.If(s < low, low, z3.If(s > high, high, s)),
    "step": lambda test: z3.If(test, z3.RealVal(1), z3.RealVal(0)),
    "sign": lambda test: z3.If(test, z3.RealVal(1), z3.RealVal(-1)),
}


def meets(formula, points, values, unknowns):
    """The constraints on the unknowns. The formula is one expression in x1, x2, ....

    Where every unknown is from a set of integers, they are integers to z3 too.
    """
    are_whole = all(
        isinstance(allowed, set) and all(isinstance(x, int) for x in allowed)
        for allowed in unknowns.values()
    )
    symbols = {name: (z3.Int if are_whole else z3.Real)(name) for name in unknowns}
    number = z3.RealVal if not are_whole else int
    constraints = []
    for name, allowed in unknowns.items():
        if isinstance(allowed, set):
            constraints.append(z3.Or([symbols[name] == number(x) for x in sorted(allowed)]))
        elif allowed is not None:
            constraints += [symbols[name] >= allowed[0], symbols[name] <= allowed[1]]
    for point, value in zip(points, values):
        inputs = {f"x{k}": z3.IntVal(x) for k, x in enumerate(point, 1)}
        constraints.append(eval(formula, UNITS | symbols | inputs) == value)
    return constraints


def form(name, point):
    return sum(z3.Real(f"{name}_{index}") * x for index, x in enumerate([1, *point]))


def relus_fit(points, values, count, skips):
    """Each output weight is scaled into its unit, which leaves a sign, so all is linear."""

    def output(point):
        units = [UNITS["relu"](form(f"h{j}", point)) for j in range(count)]
        signed = (z3.If(z3.Bool(f"up{j}"), unit, -unit) for j, unit in enumerate(units))
        return form("out", point if skips else []) + sum(signed)

    return [output(point) == value for point, value in zip(points, values)]


def verdict(constraints, seconds=None):
    solver = z3.Solver()
    if seconds is not None:
        solver.set(timeout=max(1, int(1000 * seconds)))
    solver.add(constraints)
    return {"sat": True, "unsat": False, "unknown": None}[str(solver.check())]
