"""A float means the same whatever stands beside it, and whichever call it goes to."""

import tracemalloc
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactnn as xn
from exactnn.exact import lazy, rationals
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import read_array

DECIMALS = st.builds(
    lambda n, e: float(f"{n}e{e}"), st.integers(-(10**13), 10**13), st.integers(-24, 9)
)
RATIOS = st.builds(lambda p, q: p / q, st.integers(-10_050, 10_050), st.integers(1, 10_050))
NEIGHBOURS = (DECIMALS | RATIOS).map(lambda x: float(np.nextafter(x, np.inf)))
ORDINARY = DECIMALS | RATIOS | NEIGHBOURS | st.floats(-9, 9, allow_subnormal=False)
FLOATS = ORDINARY | st.floats(allow_nan=False, allow_infinity=False)


def meaning(x):
    """By the definition: Python's shortest decimal, or else a search over all denominators."""
    if len(Decimal(repr(x)).normalize().as_tuple().digits) <= 12:
        return Fraction(repr(x))
    denominators = np.arange(1, 10_001)
    numerators = np.rint(np.clip(x, -1e5, 1e5) * denominators)
    for k in np.flatnonzero((numerators / denominators == x) & (abs(numerators) <= 10_000)):
        return Fraction(int(numerators[k]), int(denominators[k]))
    return Fraction(x)


def ratios_of_counts(count, width, seed=0):
    rng = np.random.default_rng(seed)
    totals = rng.integers(1, 9_000, (count, width))
    counts = rng.integers(0, totals + 1)
    exact = [list(map(Fraction, *row)) for row in zip(counts.tolist(), totals.tolist())]
    return counts / totals, exact


@settings(max_examples=300)
@given(st.lists(FLOATS, min_size=1, max_size=12), st.sampled_from([1, 40]))
def test_each_float_has_its_own_meaning_in_every_form_of_an_array(floats, copies):
    array, expected = read_array(np.array(floats * copies), "x"), [*map(meaning, floats)] * copies
    numerators, denominator = array.integers
    assert array.fractions().tolist() == expected
    assert [Fraction(n, denominator) for n in numerators.tolist()] == expected
    assert array.floats().tolist() == floats * copies
    assert (-array[::-1]).fractions().tolist() == [-x for x in reversed(expected)]
    for other in (Rationals.of([1, 2]), Rationals.of([Fraction(1, 3)]), Rationals(np.array([0.1]))):
        joined = Rationals.concatenate([other, array]).fractions().tolist()
        assert joined == [*other.fractions(), *expected]
    assert read_array([*floats, "1/3", 2], "x").fractions().tolist()[:-2] == expected[: len(floats)]


def test_many_ratios_are_all_found():
    floats, exact = ratios_of_counts(30_000, 1)
    assert read_array(floats, "x").fractions().tolist() == exact
    assert read_array(1 / floats[floats > 0], "x").floats().tolist() == list(1 / floats[floats > 0])


@given(ORDINARY, ORDINARY, st.sampled_from([1, 40]))
def test_every_call_reads_a_float_alike(x, beside, copies):
    first, exact = xn.Network.from_expression("x", inputs=["x", "y"]), meaning(x)
    rows = np.array([[x, beside]] * copies)
    assert first([x, beside]) == first.evaluate(rows)[0] == (exact,)
    assert xn.Points(rows).to_list()[0][0] == exact
    assert xn.Table.of(rows, [beside] * copies).inputs.fractions()[0, 0] == exact
    assert xn.maximize(first, [(None, x), (beside, beside)]).value == exact
    assert xn.lp.maximize([1, 0], [[1, 0], [0, 1]], [x, beside]).value == exact
    assert first.slice([x, beside], [beside, x + 1])([0]) == (exact,)
    assert [x, beside] in xn.level_set(first, "==", x) and [x, beside] in xn.Points(rows)


@given(st.integers(0, 10**6), st.sampled_from([6, 60, 600]))
def test_a_separators_unit_is_right_on_its_own_rows(seed, count):
    rng = np.random.default_rng(seed)
    points = rng.integers(0, 60, (count, 2)) / 10
    points[0, 0] = points[1:, 0].mean()
    labels = points @ [1, 2] > 8.05
    labels[:2], points[1] = [labels[0], not labels[0]], 0 if labels[0] else 6
    unit = xn.separate(points[labels], points[~labels]).to_network()
    assert [y for (y,) in unit.evaluate(points)] == [unit(row)[0] for row in points] == list(labels)


def test_a_computed_cell_changes_no_other():
    assert xn.separate([1.6, 2**0.5 + 1], [1.5]).to_network()([1.6]) == (1,)
    assert not xn.separate([(0.1, 0.2), (0.3, 0.4), (0.1 * 3, 5.0)], [(0.2, 0.3)])
    assert len(xn.Grid([(0, 0.3), (0, 0.1 * 3)], 0.1).to_list()) == 16
    net = xn.Network.from_expression("step(x + y > 0.3)")
    for low in (0, 0.3 - 0.2):
        assert xn.verify(net, xn.Property.always("y0 <= 0", [(0, 0.1), (low, 0.2)]))


def test_the_weights_of_a_network_are_judged_together():
    assert xn.Network.from_layers([([[0.1]], [0.5])])([1]) == (Fraction(3, 5),)
    computed = xn.Network.from_layers([([[0.1]], [0.1 + 0.2])])
    assert computed([1]) == (Fraction(0.1) + Fraction(0.1 + 0.2),)


def test_a_tensor_is_a_point_like_any_other_but_keeps_its_bits_as_weights():
    torch = pytest.importorskip("torch")
    tenth = torch.tensor([[0.1]], dtype=torch.float64)
    assert xn.Network.from_expression("x").evaluate(tenth) == [(Fraction(1, 10),)]
    assert xn.Network.from_layers([(tenth, None)])([1]) == (Fraction(0.1),)


@pytest.mark.parametrize("as_floats", [True, False])
def test_rows_with_denominators_of_their_own_are_evaluated_like_single_points(as_floats):
    net = xn.Network.from_expression(
        "a = clip(3*x - y, 1/3, 3/2); b = step(a > y); max(a, b/2, 1 - y) + abs(x - 1/7), b"
    )
    floats, exact = ratios_of_counts(200, 2)
    assert net.evaluate(floats if as_floats else exact) == [net(point) for point in exact]


def test_ratios_of_counts_need_no_common_denominator():
    net, (floats, _) = xn.Network.random([2, 16, 1]), ratios_of_counts(2_000, 2)
    peaks = []
    for rule in ("auto", "binary"):
        tracemalloc.start()
        net.evaluate(floats, floats=rule)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[0] < 2 * peaks[1]


@pytest.mark.parametrize("separable", [True, False])
def test_ratios_of_counts_are_separated_as_ratios(separable):
    floats, exact = ratios_of_counts(400, 3)
    labels = floats @ [1, -2, 3] > 1 if separable else np.arange(400) % 2 == 0
    cut = xn.separate(floats[labels], floats[~labels])
    assert bool(cut) == separable and xn.check(cut.certificate)
    listed = {tuple(map(Fraction, p)) for c in cut.certificate["classes"] for p in c["points"]}
    assert listed <= set(map(tuple, exact))


def test_a_common_denominator_past_the_limit_is_refused():
    array = lazy.LazyRationals(np.resize(ratios_of_counts(20_000, 1)[0], 1_500_000))
    with pytest.raises(xn.LimitError, match="floats='binary'"):
        _ = array.integers


def test_fractions_are_made_the_public_way_if_their_private_fields_change(monkeypatch):
    monkeypatch.setattr(rationals, "_fraction_by_fields", lambda *_: object.__new__(Fraction))
    assert rationals.fraction_maker() is Fraction


def test_binary_floats_reach_the_domain_of_the_same_call():
    net, ends, tenth = xn.Network.from_expression("relu(x)"), [(0, 0.1)], Fraction(0.1)
    assert (tenth,) in xn.region_at(net, [0.1], ends, floats="binary").vertices
    assert xn.level_set(net, ">=", 0, ends, floats="binary").volume == tenth
    assert xn.quadratic_error(net, [(0.1, 0.1)], floats="binary").value == tenth - tenth**2
    assert xn.class_distance(net, [0.1], ends, floats="binary").point == (0,)
