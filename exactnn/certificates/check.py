"""Confirming a certificate. The checker shares no code with the solvers, on purpose."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from exactnn.base.arguments import read_listener
from exactnn.base.budget import Budget, Listener
from exactnn.base.errors import InputError
from exactnn.base.files import PathLike, read_json
from exactnn.base.numerals import excerpt
from exactnn.base.result import Json, Result
from exactnn.certificates import fences, fits, planes, polynomials
from exactnn.certificates.classes import printable
from exactnn.certificates.fields import FORMAT, VERSION, demand, field
from exactnn.certificates.networks.claims import CLAIMS, check_claim
from exactnn.certificates.networks.subjects import about_networks, about_property, refuse_table
from exactnn.certificates.tables import renumbered


def _check_all(certificate: Json, budget: Budget) -> str:
    parts = field(certificate, "parts", list)
    demand(parts, "there are no parts")
    demand(all(field(part, "kind") != "all" for part in parts), "a part cannot have parts")
    return "\n".join(_statement(part, budget) for part in parts)


_ABOUT_POINTS: dict[str, Callable[[Json], str]] = {
    "separable": planes.check_separable,
    "inseparable": planes.check_inseparable,
    "margin": planes.check_margin,
    "weak_separation": planes.check_weak_separation,
    "polynomial": polynomials.check_polynomial,
    "no_polynomial": polynomials.check_no_polynomial,
    "linear_fit": fits.check_linear_fit,
    "fence": fences.check_fence,
}
"""For each kind, a function that returns what is proved or raises InvalidCertificate."""

KINDS = (*_ABOUT_POINTS, *CLAIMS, "all")


@dataclass(frozen=True, repr=False)
class Proved(Result):
    """What a valid certificate proves, in words that the checker chose."""

    kind: str
    statement: str

    def __str__(self) -> str:
        return self.statement

    def to_json(self) -> Json:
        return {"valid": True, "kind": self.kind, "statement": self.statement}


def check(
    certificate: Json | PathLike,
    table: Any = None,
    *,
    network: Any = None,
    property: Any = None,
    timeout: float | None = None,
    progress: Listener | None = None,
) -> Proved:
    """Confirm a certificate, given as a dict or a path, or raise InvalidCertificate.

    With a ``table`` (a Table), also confirm that the proof is about that table's rows and labels.
    Likewise with a ``network`` (for a comparison, a list of two) and with a ``property``.
    Past the ``timeout`` it raises OutOfTime, and the certificate is neither confirmed nor refuted.
    ``progress`` is a function of (done, note): the checker loads no library to draw a bar with.

    >>> import exactnn as xn
    >>> check(xn.separate([(1, 1)], [(0, 0), (0, 1), (1, 0)]).certificate)
    Separable: 2*x1 + 2*x2 - 3 is > 0 on 1 positive point and < 0 on 3 negative points.
    """
    budget = Budget(timeout, read_listener(progress, "a function of (done, note)"))
    data = read_certificate(certificate)
    statement = _statement(data, budget)
    if table is not None:
        refuse_table(data)
        matched, left_out = renumbered(data, table)
        if matched == data:
            statement += "\nThe proof is about this table."
        else:
            statement = _statement(matched, budget)
            statement += (
                "\nThe proof is about this table, whose names and row numbers are used here."
            )
        if left_out:
            labels = ", ".join(map(printable, left_out))
            statement += f"\nIt says nothing of the rows labelled {labels}."
    if network is not None:
        statement += "\n" + about_networks(data, network)
    if property is not None:
        statement += "\n" + about_property(data, property)
    return Proved(data["kind"], statement)


def read_certificate(certificate: Json | PathLike) -> Json:
    is_path = isinstance(certificate, str | os.PathLike)
    data = read_json(certificate) if is_path else certificate  # type: ignore[arg-type]
    if hasattr(type(data), "certificate") or "certificate" in getattr(data, "__dict__", ()):
        raise InputError(f"this {type(data).__name__} is an answer: give its .certificate")
    if not isinstance(data, dict) or "format" not in data or "layers" in data:
        name = certificate if is_path else f"this {type(data).__name__}"
        raise InputError(f'{name} is not a certificate: it has no "format": "{FORMAT}"')
    return data


def _statement(data: Json, budget: Budget) -> str:
    form, version, kind = field(data, "format"), field(data, "version"), field(data, "kind", str)
    demand(form == FORMAT, f"the format is {excerpt(form)}, not {FORMAT!r}")
    demand(version == VERSION, f"the version is {excerpt(version)}, and this reads {VERSION}")
    demand(kind in KINDS, f"there is no kind of certificate {excerpt(kind)}")
    if kind in CLAIMS:
        return check_claim(data, budget)
    budget.check()
    return _check_all(data, budget) if kind == "all" else _ABOUT_POINTS[kind](data)
