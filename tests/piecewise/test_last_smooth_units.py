"""Questions about networks that end in sigmoid or tanh, against mpmath and brute force."""

import pickle
import random
from fractions import Fraction
from itertools import pairwise

import mpmath
import pytest

import exactnn as xn
from exactnn.network.squashing import atanh_bracket

read = xn.Network.from_expression
HILL, SQUARE = read("sigmoid(3 - abs(x - 1) - abs(y))"), [(-4, 4)] * 2
FUNCTIONS = {"sigmoid": mpmath.sigmoid, "tanh": mpmath.tanh}


def real(number):
    return mpmath.mpf(number.numerator) / number.denominator


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(800):
        yield


def random_curve(seed):
    """A formula in x whose kinks are whole numbers, and its value by mpmath."""
    draw = random.Random(seed)
    kind, scale, shift = draw.choice(list(FUNCTIONS)), draw.choice([1, -1, 3]), draw.randint(-1, 1)
    terms = [(draw.randint(-2, 2), draw.randint(-3, 3)) for _ in range(3)]
    total = " + ".join(f"({weight})*abs(x - ({kink}))/4" for weight, kink in terms)

    def value(x):
        z = real(sum(weight * abs(Fraction(x) - kink) / 4 for weight, kink in terms))
        return scale * FUNCTIONS[kind](z) + shift

    return read(f"({scale})*{kind}({total}) + ({shift})", ["x"]), value, draw


@pytest.mark.parametrize("seed", range(30))
def test_optima_enclose_the_best_value_at_a_kink(seed):
    net, value, _ = random_curve(seed)
    for optimize, pick in ((xn.maximize, max), (xn.minimize, min)):
        best, expected = optimize(net, [(-4, 4)]), pick(map(value, range(-4, 5)))
        low, high = best.bounds
        assert real(low) <= expected <= real(high) and high - low <= Fraction(2, 10**20)
        assert best.status == "attained" and value(best.point[0]) == expected
        assert all(value(part.interior_point[0]) == expected for part in best.argmax)


@pytest.mark.parametrize("seed", range(60))
def test_a_band_is_met_just_where_the_range_of_values_meets_it(seed):
    net, value, draw = random_curve(seed)
    values = list(map(value, range(-4, 5)))
    near = draw.choice([min(values), max(values), draw.choice(values)])
    places = draw.choice([1, 6, 40])
    low = Fraction(int(near * 10**places) + draw.randint(-2, 1), 10**places)
    high = low + Fraction(1, 10**places)
    claim = xn.Property.never(f"{low} < y0 < {high}", [(-4, 4)])
    verdict = xn.verify(net, claim)
    assert verdict.holds == (max(values) <= real(low) or min(values) >= real(high))
    if not verdict.holds:
        assert real(low) < value(verdict.counterexample[0]) < real(high)
        assert claim.is_counterexample(net, verdict.counterexample)


@pytest.mark.parametrize("level", ["1/2", "-1/3", "1e-300", "0." + "9" * 300])
def test_a_bracket_holds_the_threshold_strictly_and_is_short(level):
    low, high = atanh_bracket(Fraction(level), 64)
    assert real(low) < mpmath.atanh(real(Fraction(level))) < real(high)
    assert high - low <= Fraction(2, 2**64)


def test_the_optimum_says_what_is_exact():
    best = xn.maximize(HILL)
    assert str(best) == "maximum sigmoid(3) (about 0.9525741268) at (1, 0)"
    assert best.value == xn.enclose(HILL, best.point).output[0]
    assert best.to_json()["value"] == best.to_json()["bounds"]
    assert "is 3, at (1, 0)" in str(xn.check(best.inner.certificate))
    assert str(pickle.loads(pickle.dumps(best))) == str(best)
    assert xn.maximize(read("sigmoid(-abs(x))")).value == Fraction(1, 2)
    assert "(about 0)" in str(xn.maximize(read("sigmoid(x - 100)"), [(0, 1)]))
    assert xn.maximize(HILL, xn.Grid([(2, 4)] * 2)).point == (2, 2)


def test_a_limit_is_approached_and_never_attained():
    worst = xn.minimize(1 + 2 * HILL)
    assert (worst.status, worst.value, worst.argmin) == ("approached", 1, ())
    assert str(xn.output_ranges(read("tanh(x)"))) == "f ranges over (-1, 1)"
    assert xn.verify(HILL, xn.Property.always("0 < y0 < 1", 2)).holds


def test_an_output_beside_a_smooth_one_keeps_its_own_optimum():
    net = read("sigmoid(x), 1 - abs(x - 2)")
    assert xn.maximize(net, output=1).value == 1
    assert xn.minimize(net, output=1).status == "unbounded"
    assert xn.verify(net, xn.Property.never("y0 < 0.7 and y1 >= 0", 1)).holds
    assert not xn.verify(net, xn.Property.never("y0 < 0.74 and y1 >= 0", 1)).holds


def test_a_timeout_keeps_proved_bounds():
    net = read("sigmoid(x)") @ xn.Network.random([10, 20, 20, 1])
    best = xn.maximize(net, [(-1, 1)] * 10, timeout=0)
    assert best.status == "timeout" and best.value is None and "out of time" in str(best)
    assert 0 <= best.bounds[0] < best.bounds[1] <= 1
    assert xn.verify(HILL, xn.Property.always("y0 < 0.96", SQUARE), timeout=0).holds is None


def test_the_centre_tells_strict_from_weak():
    net = read("sigmoid(-abs(x - 1/3))")
    assert xn.verify(net, xn.Property.always("y0 <= 1/2", 1)).holds
    verdict = xn.verify(net, xn.Property.always("y0 < 1/2", 1))
    assert (verdict.counterexample, verdict.outputs) == ((Fraction(1, 3),), (Fraction(1, 2),))


def test_outputs_are_compared_exactly_where_they_saturate():
    net = read("sigmoid(x), sigmoid(x + 1/1000)")
    assert xn.verify(net, xn.Property.wins(1, [(10**6, 10**7)], classes=2)).holds
    assert xn.Property.wins(0, 1, classes=2).is_counterexample(net, [10**6])
    assert xn.verify(read("sigmoid(2*x), tanh(x)"), xn.Property.always("2*y0 - 1 == y1", 1)).holds


def test_the_probabilities_of_two_classes_are_one_unit():
    net = read("sigmoid(-x), sigmoid(x)")
    assert xn.verify(net, xn.Property.always("y0 + y1 == 1", 1)).holds
    assert xn.verify(net, xn.Property.always("y1 - y0 < 0.47", [(0, 1)])).holds
    assert not xn.verify(net, xn.Property.always("y1 - y0 < 0.46", [(0, 1)])).holds


def test_two_equal_outputs_fall_on_the_same_side_of_an_irrational_threshold():
    net = read("sigmoid(x), sigmoid(relu(x) - relu(-x))")
    assert xn.verify(net, xn.Property.never("y0 > 0.7 and y1 <= 0.7", [(-4, 4)])).holds


def test_a_counterexample_has_enclosed_outputs_and_a_float32_point():
    verdict = xn.verify(HILL, xn.Property.always("y0 < 0.95", SQUARE))
    assert verdict.outputs == xn.enclose(HILL, verdict.counterexample).output
    x, y = map(float, verdict.float32_point)
    assert mpmath.sigmoid(3 - abs(x - 1) - abs(y)) >= 0.95
    assert "about (0.95" in str(verdict) and len(verdict.to_json()["outputs"][0]) == 2


def test_a_search_with_several_brackets_resumes_from_its_checkpoints(tmp_path):
    claim = xn.Property.always("y0 < 0.95257412682243321912115184822825", SQUARE)
    for _ in range(2):
        assert xn.verify(HILL, claim, checkpoint=tmp_path / "state.json").holds


def test_sets_at_the_centre_are_those_of_the_pre_activation():
    inside = xn.level_set(HILL, ">", "1/2")
    assert (inside.volume, (1, 0) in inside, (4, 0) in inside) == (18, True, False)
    assert (4, 0) in xn.level_set(1 - 2 * HILL, "==", 0)
    assert xn.level_set(HILL, ">=", 1).is_empty
    assert [each.volume for each in xn.decision_regions(HILL, SQUARE)] == [46, 18]
    assert xn.class_distance(HILL, [1, 0]).value == Fraction(3, 2)


@pytest.mark.parametrize("kind", FUNCTIONS)
def test_the_winners_are_those_of_the_scores(kind):
    scores = ["x", "1 - relu(y)", "-x"]
    plain, net = read(", ".join(scores)), read(", ".join(f"{kind}({z})" for z in scores))
    for ours, expected in zip(*(xn.decision_regions(each, SQUARE) for each in (net, plain))):
        assert ours.volume == expected.volume
    for point in pairwise(range(-3, 4)):
        assert xn.class_distance(net, point).value == xn.class_distance(plain, point).value
        assert xn.class_distance(-net, point).value == xn.class_distance(-plain, point).value


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda: xn.maximize(read("h = tanh(x); sigmoid(h)")), "h is a tanh that is not last"),
        (lambda: xn.maximize(read("h = tanh(x); 2*relu(h)")), "h is a tanh that is not last"),
        (lambda: xn.maximize(read("tanh(x) - x")), "nothing that varies"),
        (lambda: xn.verify(HILL, xn.Property.always("y0 > x_0", 2)), "anything that varies"),
        (lambda: xn.level_set(HILL, ">", 0.7), "must be 1/2"),
        (lambda: xn.class_distance(read("sigmoid(x), x"), [0]), "the same sigmoid"),
        (lambda: xn.maximize(HILL).certificate, "inner.certificate"),
        (lambda: xn.verify(HILL, xn.Property.always("y0 > 0", 2)).certificate, "is a sigmoid"),
    ],
)
def test_what_monotonicity_does_not_settle_is_refused(ask, words):
    with pytest.raises(xn.Unsupported, match=words):
        ask()


def test_an_equation_with_only_irrational_solutions_gets_no_verdict():
    with pytest.raises(xn.LimitError, match=r"near \(0.847297860"):
        xn.verify(read("sigmoid(x)"), xn.Property.never("y0 == 0.7", [(0, 1)]))
    assert xn.verify(read("sigmoid(x)"), xn.Property.never("y0 == 0.8", [(0, 1)])).holds
