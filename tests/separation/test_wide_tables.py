"""Far more columns than rows: nothing may take room for every pair of columns."""

import numpy as np
import pytest

import exactnn as xn


def wide(columns):
    return xn.Table.of(np.random.default_rng(0).integers(0, 100, (3, columns)), [0, 1, 0])


def test_a_wide_table_is_separated():
    table = wide(30_000)
    cut = xn.separate(table)
    sums = table.inputs.floats() @ np.array(cut.weights, float) + float(cut.bias)
    assert (sums > 0).tolist() == [False, True, False]
    assert max(map(abs, cut.weights)) < 1000  # Also in the columns that happen to be constant.


def test_a_wide_table_has_its_witness_and_its_row_to_drop():
    points = np.random.default_rng(0).normal(size=(6, 400))
    points[3] = points[0]
    table = xn.Table.of(points, [0, 1] * 3)
    assert xn.check(xn.separate(table).certificate, table).kind == "inseparable"
    assert xn.fewest_to_drop(table).count == 1


def test_a_wide_table_is_fitted_with_its_first_columns():
    table = wide(30_000)
    fit = xn.linear_fit(table)
    assert fit.exact and fit.rank == 3 and not any(fit.weights[2:])
    assert fit.to_network().evaluate(table.inputs) == [(0,), (1,), (0,)]


@pytest.mark.parametrize(
    "ask",
    [xn.separate, xn.lowest_degree, xn.linear_machine, xn.linear_fit, xn.weight_space, xn.learn],
)
def test_too_many_columns_are_refused(ask):
    with pytest.raises(xn.LimitError, match="200,001 unknowns"):
        ask(wide(200_000))


def test_programs_with_a_row_for_each_column_are_refused():
    bits = np.random.default_rng(0).integers(0, 2, (2, 8_000))
    for ask in (
        lambda: xn.max_margin(bits[:1], bits[1:], "inf"),
        lambda: xn.weak_separation(bits[:1], bits),
        lambda: xn.synthesize(xn.Table.of(bits, [0, 1])),
        lambda: xn.threshold_function(xn.Table.of(bits, [0, 1]), smallest=True),
    ):
        with pytest.raises(xn.LimitError, match="working set"):
            ask()


def test_a_fit_or_a_descent_of_too_much_work_is_refused():
    points = np.random.default_rng(0).integers(0, 2**60, (700, 700))
    with pytest.raises(xn.LimitError, match="exact fit"):
        xn.linear_fit(points, range(700))
    with pytest.raises(xn.LimitError, match="number of weights"):
        xn.backpropagate("0110", hidden=[1000] * 10)
