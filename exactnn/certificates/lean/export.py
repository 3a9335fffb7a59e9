"""A certificate as one file of Lean 4."""

from __future__ import annotations

from collections.abc import Iterator
from importlib.resources import files

from exactnn.base.budget import Listener
from exactnn.base.errors import Unsupported
from exactnn.base.files import PathLike
from exactnn.base.public import public
from exactnn.certificates.check import Confirmed, Subject, budget_of, confirm
from exactnn.certificates.lean import claims, units

_WRITERS = {kind: module.theorem for module in (units, claims) for kind in module.KINDS}

_PREFACE = """\
-- This file needs Lean 4 alone, and was written for version 4.33. To check it: lean FILE
-- Read the definitions down to `namespace Proof`, and the theorem `claim` at the end.
-- The rest is the proof, which Lean's kernel checks.
--
-- The certificate that it comes from says:"""


@public
def to_lean(
    certificate: dict | PathLike,
    table: Subject = None,
    *,
    network: Subject = None,
    property: Subject = None,
    domain: Subject = None,
    timeout: float | None = None,
    progress: Listener | None = None,
    workers: int | None = None,
) -> str:
    """Check a certificate, and write it as a theorem that plain Lean 4 checks.

    The theorem is named ``claim``, and holds over every linearly ordered field, so for the reals
    too. It has the network as a definition with its own names and weights. The file needs no
    Mathlib, and adds no axiom. Lean is not needed to write it.

    Parameters
    ----------
    certificate : dict or path
        One of the kind ``separable``, ``inseparable``, ``linear_fit``, ``optimum``, ``bounds``,
        ``comparison`` or ``property``, or an ``all`` of these.
    table, network, property, domain, timeout, progress, workers
        As for `check`.

    Returns
    -------
    str
        The text of the file, to be saved as UTF-8.

    Raises
    ------
    InvalidCertificate
        If `check` refuses it.
    Unsupported
        If it is of another kind.

    See Also
    --------
    check : Confirms a certificate in Python.
    proof : Writes its argument for a person.

    Examples
    --------
    >>> import exactnn as xn
    >>> text = to_lean(xn.separate([(0, 1), (1, 0)], [(0, 0), (1, 1)]).certificate)
    >>> print(text[text.index("theorem claim") : text.rindex(" :=")])
    theorem claim (K : Type) [OrderedField K] :
        ∀ «w x1» «w x2» b : K, ¬ meets «w x1» «w x2» b
    """
    budget = budget_of(timeout, progress)
    subjects = {"network": network, "property": property, "domain": domain}
    found = confirm(certificate, budget, workers, table, **subjects)
    with budget.enforced():
        return "\n".join(_lines(found)) + "\n"


def _lines(found: Confirmed) -> Iterator[str]:
    for part in found.parts:
        if part["kind"] not in _WRITERS:
            kinds = ", ".join(_WRITERS)
            raise Unsupported(f"Lean is written for the kinds {kinds}, and this is {part['kind']}")
    theorems = [
        _WRITERS[part["kind"]](part, f"_{k}" if found.parts[1:] else "")
        for k, part in enumerate(found.parts, 1)
    ]
    yield _PREFACE
    for statement in found.statements:
        yield "-- " + "".join(letter if letter.isprintable() else " " for letter in statement)
    yield "\n" + source("vocabulary")
    yield from (text + "\n" for theorem in theorems for text in theorem.definitions)
    yield "namespace Proof\n"
    yield library()
    pieces = [piece for theorem in theorems for piece in theorem.pieces]
    for k, piece in enumerate(pieces):
        yield f"namespace Piece{k}"
        yield from piece.proof
        yield f"end Piece{k}\n"
    yield "end Proof\n"
    said = [f"({piece.statement})" if pieces[1:] else piece.statement for piece in pieces]
    proofs = ", ".join(f"Proof.Piece{k}.holds K" for k in range(len(pieces)))
    yield "theorem claim (K : Type) [OrderedField K] :"
    yield "    " + (" ∧\n    ".join(said) or "True") + " :="
    yield f"  {proofs}\n" if len(pieces) == 1 else f"  ⟨{proofs}⟩\n"
    yield "#print axioms claim"


def library() -> str:
    """The checker in Lean with the proof that it is sound, which is the same in every file."""
    return "section\n" + "\n".join(map(source, ("packing", "steps", "formulas"))) + "end\n"


def source(name: str) -> str:
    return files(__package__).joinpath(f"{name}.lean").read_text(encoding="utf-8")
