"""Each edit makes a certificate of a span false or unfounded, and names the check that finds it."""

import pytest

import exactnn as xn
from tests.certificates.editing import GONE, edited

read = xn.Network.from_expression
XY = ["x", "y"]
LARGER, SMALLER = read("max(x, y)"), read("min(x, y)")
HIDDEN = read("max(x, y) + abs(x) - max(abs(x), x/2)")


def proved(first, others, domain=None, **options):
    return xn.span(first, others, domain, **options).certificate


def replaced(*formulas):
    return {"networks": [read(text).to_json() for text in formulas]}


PROOFS = {
    "plain": lambda: proved(read("abs(x)"), [read("x"), read("relu(x)")]),
    "summed": lambda: proved(LARGER, [LARGER], symmetry="all"),
    "hidden": lambda: proved(HIDDEN, [LARGER], symmetry="all"),
    "boxed": lambda: proved(read("relu(x)"), [read("x")], [(0, 1)]),
    "listed": lambda: proved(read("relu(x)"), [read("x")], xn.Points([(0,), (1,)])),
    "no": lambda: proved(LARGER, [SMALLER], symmetry="all"),
    "no, listed": lambda: proved(read("relu(x)"), [read("x")], xn.Points([(-1,), (1,)])),
}
SORTED = {"where": [{"x": {"0": "1", "1": "-1"}, "bias": "0", "strict": False}]}
BELOW = {"box": [["0", "1"], ["2", "3"]]}


@pytest.mark.parametrize(
    ("name", "edits", "complaint"),
    [
        ("plain", {"coefficients.0": "1"}, "'remainder' is missing"),
        ("plain", {"coefficients.1": GONE}, "a list of 2"),
        ("plain", {"networks": []}, "no network"),
        ("plain", {"inputs": ["x", "y"]}, "'inputs' are not"),
        ("plain", {"networks.1": read("x, x").to_json()}, "differ in their outputs"),
        ("plain", {"symmetry": "some"}, "must be one of"),
        ("plain", {"counterexample": ["0"]}, "has a witness"),
        ("summed", {"symmetry": None}, "'remainder' is missing"),
        ("summed", {"inputs": ["y", "x"]}, "'inputs' are not"),
        ("summed", {"networks.0": read("x", XY).to_json()}, "'remainder' is missing"),
        ("summed", {"networks.1": read("max(x, 2*y)").to_json()}, "'remainder' is missing"),
        ("summed", {"networks.1": read("max(x, y + 1)").to_json()}, "'remainder' is missing"),
        ("summed", {"networks.1": read("max(x, y + abs(y))").to_json()}, "'remainder' is missing"),
        (
            "summed",
            {"symmetry": None, "networks.1": read("x", XY).to_json(), "coefficients.0": "1"},
            "is missing",
        ),
        ("summed", replaced("max(x, y) + 1/2", "max(x, y + 1)"), "is missing"),
        ("summed", replaced("max(x, y) + relu(max(x, y))/2", "max(x, y + relu(y))"), "is missing"),
        ("hidden", {"coefficients.0": "1"}, ""),
        ("hidden", {"remainder.domain.box": [["0", "1"], ["0", "1"]]}, "another domain"),
        ("hidden", {"domain": BELOW, "remainder.domain": BELOW | SORTED}, "another domain"),
        ("hidden", {"remainder.version": 0}, "must be one of"),
        ("boxed", {"domain.box.0.0": "-1"}, "another domain"),
        ("boxed", {"domain.box.0.0": "-1", "remainder.domain.box.0.0": "-1"}, ""),
        ("boxed", {"remainder.counterexample": ["0"]}, "is not 0"),
        ("listed", {"domain.points.0": ["-1"]}, "another domain"),
        ("no", {"witness": []}, "for the first network too"),
        ("no", {"networks.0": SMALLER.to_json()}, "for the first network too"),
        ("no", {"networks.1": LARGER.to_json()}, "not 0 for each"),
        ("no", {"domain": {"box": [["100", None], ["100", None]]}}, "leaves the domain"),
        ("no", {"witness.0.output": 1}, "an output must be"),
        ("no, listed", {"domain.points.0": ["0"]}, "leaves the domain"),
    ],
)
def test_an_edit_is_refused(name, edits, complaint):
    certificate = PROOFS[name]()
    assert xn.check(certificate).holds is (not name.startswith("no"))
    with pytest.raises(xn.InvalidCertificate, match=complaint or None):
        xn.check(edited(certificate, edits))


@pytest.mark.parametrize(
    "domain",
    [
        xn.Box([(0, None), (0, None), (None, None)]),
        xn.Polyhedron.from_matrices([[-2, -1, 0], [0, -2, -1], [-1, 0, -2]], [0, 0, 0]),
        xn.Points([(2, 1, -9)]),
    ],
)
def test_a_domain_that_lacks_a_symmetry_is_not_sorted(domain):
    """On its sorted part the ReLU is on under some order, so no proof could be given there."""
    first = read("x + y + z + relu(-2*x - y)")
    assert xn.check(proved(first, [read("x")], domain, symmetry="all")).holds


def test_a_witness_may_have_points_in_any_order():
    certificate = PROOFS["no"]()
    certificate["witness"][0]["point"].reverse()
    assert xn.check(certificate).holds is False


def test_statements_and_subjects():
    certificate = PROOFS["summed"]()
    assert str(xn.check(certificate, network=LARGER, domain=[(None, None)] * 2)).splitlines() == [
        "In the span: on all of R^2, the first network, f (2 inputs, 1 unit), equals 1/2*S[g1], "
        "of the networks after it. S sums over all orders of the inputs.",
        "The proof's first network is this one. The others were not confirmed.",
        "The proof is about this domain.",
    ]
    turned = xn.Polyhedron.space(2).with_names(["y", "x"])
    for subjects in ({"network": [LARGER, SMALLER]}, {"domain": [(0, 1)] * 2}, {"domain": turned}):
        with pytest.raises(xn.InvalidCertificate, match=r"about (an)?other"):
            xn.check(certificate, **subjects)
    with pytest.raises(xn.InvalidCertificate, match="not about a property"):
        xn.check(certificate, property={})


def test_too_many_orders_are_refused():
    names = [f"x{k}" for k in range(1, 11)]
    total = read(" + ".join(names)).to_json()
    edits = {"inputs": names, "networks": [total, total], "domain": {}}
    with pytest.raises(xn.LimitError, match="orders"):
        xn.check(edited(PROOFS["summed"](), edits))
