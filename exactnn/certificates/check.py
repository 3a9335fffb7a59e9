"""Confirming a certificate. The checker shares no code with the solvers, on purpose."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeAlias

from exactnn.base.arguments import read_listener
from exactnn.base.budget import Budget, Listener
from exactnn.base.decimals import for_people
from exactnn.base.errors import InputError
from exactnn.base.files import PathLike
from exactnn.base.numerals import excerpt, format_label
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.certificates import fits, planes, polynomials
from exactnn.certificates.fields import FORMAT, VERSIONS, demand, field
from exactnn.certificates.networks.claims import CLAIMS, check_claim
from exactnn.certificates.networks.spans import check_span, match_span
from exactnn.certificates.networks.subjects import match_subjects, refuse_table
from exactnn.certificates.networks.workers import worker_count
from exactnn.certificates.streams import read_file
from exactnn.certificates.tables import match_table

Subject: TypeAlias = object
"""A table, network, property or domain. The checker may not import their classes."""

_ABOUT_POINTS: dict[str, Callable[[Json], str]] = {
    "separable": planes.check_separable,
    "inseparable": planes.check_inseparable,
    "margin": planes.check_margin,
    "weak_separation": planes.check_weak_separation,
    "polynomial": polynomials.check_polynomial,
    "no_polynomial": polynomials.check_no_polynomial,
    "linear_fit": fits.check_linear_fit,
    "fence": planes.check_fence,
}
"""For each kind, a function that returns what is proved or raises InvalidCertificate."""

KINDS = (*_ABOUT_POINTS, *CLAIMS, "span", "all")


@dataclass(frozen=True, repr=False)
class Proved(Result):
    """What a valid certificate proves, in words that the checker chose.

    Attributes
    ----------
    kind : str
        The form of the proof. That alone is no verdict.
    statement : str
        The whole claim, with its conditions.
    holds : bool or None
        For a comparison, a property or a span, whether it is proved true or false. Otherwise None.
    partial : bool
        Whether the claim is made without some rows: those dropped, or those of labels left out.
    valid : bool
        Always True, since `check` raises for an invalid certificate.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.check(xn.separate([0, 2], [1]).certificate).kind
    'inseparable'
    """

    kind: str
    statement: str
    holds: bool | None = None
    partial: bool = False
    valid: ClassVar[bool] = True

    _JSON = ("valid", "kind", "statement", "holds", "partial")

    def __str__(self) -> str:
        return self.statement


class Confirmed(NamedTuple):
    """A valid certificate, in the names of the subjects that it was held against."""

    kind: str
    parts: list[Json]
    statements: list[str]
    """One for each part."""
    notes: list[str]
    """What was confirmed of the subjects."""
    leaves_out_labels: bool = False


@public
def check(
    certificate: dict | PathLike,
    table: Subject = None,
    *,
    network: Subject = None,
    property: Subject = None,
    domain: Subject = None,
    timeout: float | None = None,
    progress: Listener | None = None,
    workers: int | None = None,
) -> Proved:
    """Confirm a certificate, with code that shares nothing with the solvers.

    A certificate holds its own data, so an edited one may be a valid proof of something else. Read
    the statement, or give the subjects that the proof must be about. The statement then uses their
    names.

    Parameters
    ----------
    certificate : dict or path
        The ``certificate`` of a result, or a JSON file that holds one, gzipped if its name ends in
        ``.gz``. The trees of a file that exactnn wrote are checked as they are read.
    table : Table, optional
        The table that it must be about. Rows are matched by their cells and labels, so the table
        may have been sorted or saved in another way.
    network : Network, optional
        The network that it must be about. For a comparison or a gap, a list of two.
    property : Property, optional
        The property that it must be about.
    domain : Polyhedron, Grid, Points or list, optional
        The domain that it must be about. A list is a range for each input or, in any other shape,
        a list of points.
    timeout : float, optional
        Seconds after which `OutOfTime` is raised, with the proof neither confirmed nor refuted.
    progress : callable, optional
        Is called with the share that is done and a note. The checker draws no bar.
    workers : int, optional
        How many processes may share a long proof. By default, one for each core, up to 8.

    Returns
    -------
    Proved
        The ``statement`` that is proved, its ``kind``, whether a claim ``holds``, and whether it
        is ``partial``.

    Raises
    ------
    InvalidCertificate
        If it does not prove its claim, or is about other subjects.

    See Also
    --------
    proof : The same check, with the argument written out.

    Examples
    --------
    >>> import exactnn as xn
    >>> check(xn.separate([(1, 1)], [(0, 0), (0, 1), (1, 0)]).certificate)
    Separable: 2*x1 + 2*x2 - 3 is > 0 on 1 positive point and < 0 on 3 negative points.
    """
    budget = budget_of(timeout, progress)
    subjects = {"network": network, "property": property, "domain": domain}
    found = confirm(certificate, budget, workers, table, **subjects)
    is_verdict = found.kind in ("comparison", "property", "span")
    refutation = "witness" if found.kind == "span" else "counterexample"
    drops = any(part["kind"] == "separable" and part.get("dropped") for part in found.parts)
    return Proved(
        found.kind,
        "\n".join(found.statements + found.notes),
        refutation not in found.parts[0] if is_verdict else None,
        drops or found.leaves_out_labels,
    )


def budget_of(timeout: float | None, progress: Listener | None) -> Budget:
    return Budget(timeout, read_listener(progress, "a function of (done, note)"))


def confirm(
    certificate: Json | PathLike, budget: Budget, workers: int | None, table: Any, **subjects: Any
) -> Confirmed:
    """``subjects`` are the network, the property and the domain, each of which may be None."""
    count = worker_count(workers)
    with budget.enforced():
        data = read_certificate(certificate)
        parts = _parts(data)
        said = [_statement(part, budget, count) for part in parts]
        found = Confirmed(data["kind"], parts, said, [])
        if table is not None:
            found = _about_table(found, table, budget)
        if any(given is not None for given in subjects.values()):
            match = match_span if found.kind == "span" else match_subjects
            matched, notes = match(data, **subjects)
            # Neither other names nor the order of an equation's sides need another proof.
            said = found.statements if matched is data else [CLAIMS[found.kind](matched).statement]
            found = Confirmed(found.kind, [matched], said, notes)
    return found


def _about_table(found: Confirmed, table: Any, budget: Budget) -> Confirmed:
    for part in found.parts:
        refuse_table(part)
    parts, left_out, gaps = match_table(found.parts, table)
    said, notes = found.statements, ["The proof is about this table."]
    if parts != found.parts:
        said = [_statement(part, budget) for part in parts]
        notes = ["The proof is about this table, whose names and row numbers are used here."]
    said = [f"{text} This part {_omission(gap)}" if gap else text for text, gap in zip(said, gaps)]
    notes += [f"It {_omission(left_out)}"] if left_out else []
    return Confirmed(found.kind, parts, said, notes, bool(left_out) or any(gaps))


def _omission(labels: list[str]) -> str:
    return f"says nothing of the rows labelled {', '.join(map(format_label, labels))}."


def read_certificate(certificate: Json | PathLike) -> Json:
    is_path = isinstance(certificate, str | os.PathLike)
    data = read_file(certificate) if is_path else certificate  # type: ignore[arg-type]
    if hasattr(type(data), "certificate") or "certificate" in getattr(data, "__dict__", ()):
        raise InputError(f"this {type(data).__name__} is an answer: give its .certificate")
    if not isinstance(data, dict) or "format" not in data or "layers" in data:
        name = certificate if is_path else f"this {type(data).__name__}"
        raise InputError(f'{name} is not a certificate: it has no "format": "{FORMAT}"')
    return data


def _parts(data: Json) -> list[Json]:
    if _kind(data) != "all":
        return [data]
    parts = field(data, "parts", list)
    demand(parts, "there are no parts")
    demand(all(_kind(part) != "all" for part in parts), "a part cannot have parts")
    return parts


def _kind(data: Json) -> str:
    form, version, kind = field(data, "format"), field(data, "version"), field(data, "kind", str)
    demand(form == FORMAT, f"the format is {excerpt(form)}, not {FORMAT!r}")
    demand(version in VERSIONS, f"the version is {excerpt(version)}, and this reads 1 and 2")
    demand(kind in KINDS, f"there is no kind of certificate {excerpt(kind)}")
    return kind


@for_people()
def _statement(part: Json, budget: Budget, workers: int = 1) -> str:
    budget.check()
    if part["kind"] == "span":
        return check_span(part, budget, workers)
    if part["kind"] in CLAIMS:
        return check_claim(part, budget, workers)
    return _ABOUT_POINTS[part["kind"]](part)
