"""The answer to a claim about every point of a domain."""

from dataclasses import dataclass
from functools import cached_property

from exactnn.base.errors import OutOfTime
from exactnn.base.numerals import format_numbers, format_point
from exactnn.base.result import Json, Result
from exactnn.exact.rationals import Vector


@dataclass(frozen=True, repr=False, eq=False)
class Verdict(Result):
    """A claim that is proved, or refuted by an exact point. It is true just when it holds."""

    holds: bool | None
    """None if time ran out, in which case the verdict has no truth value."""
    counterexample: Vector | None
    claim: str

    def __bool__(self) -> bool:
        if self.holds is None:
            raise OutOfTime(f"time ran out before it was decided whether {self.claim}")
        return self.holds

    @cached_property
    def certificate(self) -> Json | None:
        """A proof for ``check``, built on first use. None if time ran out or the claim has none."""
        from exactnn.piecewise.certify import certify, has_certificate

        return certify(self) if has_certificate(self) else None

    def evidence(self) -> str:
        """Why the claim is false."""
        return f"it fails at {format_point(self.counterexample or ())}"

    def __str__(self) -> str:
        if self.holds is None:
            return f"out of time: it is not decided whether {self.claim}"
        if self.holds:
            return f"proved: {self.claim}"
        return f"false that {self.claim}: {self.evidence()}"

    def to_json(self) -> Json:
        point = self.counterexample
        return {
            "holds": self.holds,
            "counterexample": None if point is None else format_numbers(point),
        }
