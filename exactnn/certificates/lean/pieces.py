"""The two ways to prove a statement: by evaluating it at points, or by refuting its negation."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from exactnn.certificates.fields import Number, in_time
from exactnn.certificates.lean.encoding import Encoding
from exactnn.certificates.lean.networks import Hints, Program
from exactnn.certificates.lean.refutations import Refutation
from exactnn.certificates.lean.terms import Term, listing, numeral
from exactnn.certificates.networks.circuit import Circuit
from exactnn.certificates.networks.reading import Case

_LINKED = 20
"""Units that one tactic names."""
_PART_WEIGHTS = 1000
"""That one theorem lowers or evaluates. The kernel keeps about 300 kB for each until it is done."""


class Piece(NamedTuple):
    """A statement, and lines that prove it as the theorem ``holds``."""

    statement: str
    proof: Iterable[str]


class Theorem(NamedTuple):
    """Definitions for the reader, and the pieces that together are the claim."""

    definitions: list[str]
    pieces: list[Piece]


def at_points(
    statement: str,
    points: list[list[Number]],
    program: Program,
    goal: Term,
    variables: list[str] | None = None,
) -> Piece:
    """The statement is about the only point, or binds ``variables`` that are among the points."""

    def lines() -> Iterator[str]:
        yield from _data(program, goal)
        size = max(1, _PART_WEIGHTS // (goal.data.count("Expr") + sum(program.sizes) + 1))
        starts = range(0, len(points) or 1, size)
        for k in starts:
            listed = [listing([numeral(x).data for x in point]) for point in points[k : k + size]]
            yield f"noncomputable def points{k} : List (List Num) := {listing(listed)}"
            proof = "at_points _ (by decide +kernel)"
            yield f"theorem part{k} : HoldsAt K units goal points{k} := {proof}"
        general = _appended([f"(part{k} (K := K))" for k in starts]) + ".after"
        if variables is None:
            point = f"[{', '.join(numeral(x).text for x in points[0])}]"
            member = f"(@List.Mem.head (List K) {point} [])"
            yield holds(statement, *_linking(program, general, [], point), f"exact _h {member}")
        else:
            inputs = f"[{', '.join(variables)}]"
            yield holds(statement, *_linking(program, general, variables, inputs), "exact _h")

    return Piece(statement, lines())


def everywhere(
    statement: str,
    variables: list[str],
    program: Program,
    formulas: Callable[[Hints, Hints], tuple[Term, Term]],
    circuit: Circuit,
    case: Case,
    steps: Iterable[Any],
) -> Piece:
    """``formulas`` gives the domain and the goal, from the hints of the root and of the clauses."""
    refutation = Refutation(circuit, case, steps)

    def lines() -> Iterator[str]:
        encoding = Encoding(refutation)
        root = (encoding.code(fact.says) for fact in refutation.root)
        clauses = (encoding.code(says) for clause in refutation.clauses for says in clause)
        domain, goal = formulas(root, clauses)
        yield from _data(program, goal)
        yield f"noncomputable def given : Formula := {domain.data}"
        yield from encoding.lines()
        yield from _lowering(program)
        count = len(program.units)
        yield f"theorem fits : system.Fits units forms {count} given goal root := by decide +kernel"
        general = f"System.everywhere (K := K) sound0 lowered{count} fits done0"
        inputs = f"[{', '.join(variables)}] rfl"
        yield holds(statement, *_linking(program, general, variables, inputs), "exact _h")

    return Piece(statement, lines())


def _lowering(program: Program) -> Iterator[str]:
    forms = []
    for weights, denominator in in_time(reversed(program.forms)):
        falling = sorted(weights.items(), reverse=True)
        pairs = [f"Prod.mk {v} {numeral(Fraction(w, denominator)).data}.rat" for v, w in falling]
        forms.append(f"@some Form {listing(pairs)}")
    yield f"noncomputable def forms : List (Option Form) := {listing(forms)}"
    yield "theorem lowered0 : system.LoweredUpTo units forms 0 := by decide +kernel"
    done = work = 0
    for k, size in enumerate(program.sizes, 1):
        work += size + 1
        if work > _PART_WEIGHTS or k == len(program.sizes):
            proof = f"lowered{done}.more {k} (by decide +kernel)"
            yield f"theorem lowered{k} : system.LoweredUpTo units forms {k} := {proof}"
            done, work = k, 0


def holds(statement: str, *tactics: str) -> str:
    return "\n  ".join([f"theorem holds (K : Type) [OrderedField K] : {statement} := by", *tactics])


def _linking(program: Program, general: str, variables: list[str], inputs: str) -> Iterator[str]:
    """Tactics that leave as ``_h`` what is proved of the data, in the statement's own values."""
    yield f"have _h := {general}"
    yield from [f"intro {' '.join(variables)}"] if variables else []
    yield f"replace _h := _h {inputs}"
    values = ["_"] * len(program.units)
    for name, call, lets in program.calls:
        yield f"generalize _same : {call} = _outputs"
        yield f"delta {name} at _same"
        if lets:
            names = " ".join("_" if k is None else f"_v{k}" for k in lets)
            yield f"extract_lets -merge {names} at _same"
        yield "subst _same"
        for k in lets:
            if k is not None:
                values[k] = f"_v{k}"
    for k in range(0, len(values), _LINKED):
        yield "replace _h := _h" + "".join(f" |>.next {x} rfl" for x in values[k : k + _LINKED])


def _appended(proofs: list[str]) -> str:
    half = len(proofs) // 2
    return f"({_appended(proofs[:half])}.append {_appended(proofs[half:])})" if half else proofs[0]


def _data(program: Program, goal: Term) -> Iterator[str]:
    units = program.units
    for k, unit in enumerate(units):
        yield f"noncomputable def u{k} : Expr := {unit}"
    yield f"noncomputable def units : List Expr := {listing([f'u{k}' for k in range(len(units))])}"
    yield f"noncomputable def goal : Formula := {goal.data}"
