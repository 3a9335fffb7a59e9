"""The proof that no single hidden layer computes a function: it bends unequally along a line.

Take a line p + t*u and a direction v. The *bend* at a point is the slope along v plus the slope
along -v. At all but finitely many points of the line, a ReLU of an affine form adds to it only if
the form is zero on the whole line, and it then adds the same everywhere. So a sum of such ReLUs and
an affine function cannot have two different bends on two segments of the line.
"""

from collections.abc import Sequence
from fractions import Fraction

from exactnn.base.numerals import format_point, format_readable
from exactnn.base.result import Json
from exactnn.certificates.fields import Number, demand, field, in_time, items, vector
from exactnn.certificates.networks.circuit import Circuit, Position
from exactnn.certificates.networks.reading import Constraint

_LONGEST_SHOWN = 200


def bend(
    circuit: Circuit,
    weights: Sequence[Number],
    line: Sequence[Sequence[Number]],
    segment: Sequence[Number],
) -> Fraction | None:
    """The bend of the weighted outputs along a segment; None if the triangles do not show it.

    ``line`` is (p, u, v), and ``segment`` is (start, end, height). A triangle stands on each side
    of the segment, with its apex at ``height`` times v from the middle. If no gate takes both signs
    at the corners of a triangle, then each gate in turn is affine on it.
    """
    start, end, height = segment
    middle, corners = Fraction(start + end, 2), []
    for t, s in in_time([(start, 0), (end, 0), (middle, height), (middle, -height)]):
        point = [p + t * u + s * v for p, u, v in zip(*line)]
        corners.append(Position(circuit, [1, *point], [0] * circuit.first_gate))
    for form in in_time(circuit.sums[circuit.first_gate :]):
        *base, above, below = (corner.leading(form) for corner in corners)
        if any(min(*base, apex) < 0 < max(*base, apex) for apex in (above, below)):
            return None
    output = circuit.form(Constraint({}, dict(enumerate(weights)), 0, False))
    first, second, above, below = (corner.leading(output) for corner in corners)
    return (above + below - first - second) / height


def check_no_shallow(certificate: Json, circuit: Circuit, subject: str) -> str:
    """The statement, for the circuit of the certificate's network and the name of its output."""
    demand(field(certificate, "domain") == {}, "the domain must be all of space")
    demand(not circuit.steps, "the network has a step")
    weights = vector(field(certificate, "weights"), len(circuit.outputs), "the weights")
    keys = ("point", "along", "across")
    line = [vector(field(certificate, key), circuit.first_gate - 1, repr(key)) for key in keys]
    bends, places = [], []
    for given in items(field(certificate, "segments"), 2, "'segments'"):
        start, end, height = segment = vector(given, 3, "a segment")
        demand(start < end and height > 0, "a segment needs a length and a height")
        found = bend(circuit, weights, line, segment)
        demand(found is not None, "a unit changes its state within a triangle")
        bends.append(found)
        ends = f"{format_readable(start)} < t < {format_readable(end)}"
        places.append(f"by {format_readable(found or 0)} for {ends}")
    demand(bends[0] != bends[1], "the two bends are equal")
    point, along, across = map(format_point, line)
    reason = f"crossing the line {point} + t*{along} in the direction {across}, its slope changes "
    reason += " but ".join(places)
    return (
        f"No single hidden layer of ReLUs, of any width, computes {subject} on all of "
        f"R^{len(line[0])}: "
        + (reason if len(reason) <= _LONGEST_SHOWN else "it bends unequally along the given line")
        + "."
    )
