"""What was proved when time ran out is returned, and is true."""

import itertools

import numpy as np
import pytest

import exactnn as xn

CUBE = list(itertools.product((0, 1), repeat=3))
PARITY = xn.Table.of(CUBE, [sum(row) % 2 for row in CUBE])


def stopped_answers(call):
    """The answers at ever longer timeouts, up to the first that is whole, which comes last."""
    for ticks in itertools.count():
        try:
            answer = call(timeout=ticks / 1000)
        except xn.OutOfTime:
            continue
        assert answer.to_json()["status"] == answer.status
        yield answer
        if answer.status != "timeout":
            return


def test_a_degree_that_was_ruled_out_comes_with_its_proof(ticking):
    *stopped, whole = stopped_answers(lambda timeout: xn.lowest_degree(PARITY, timeout=timeout))
    assert whole.degree == 3 and {found.ruled_out for found in stopped} == {0, 1, 2}
    for found in stopped:
        assert found.degree is None and "Out of time" in str(found)
        assert f"degree {found.ruled_out} or less" in xn.check(found.certificate, PARITY).statement
        with pytest.raises(xn.OutOfTime):
            bool(found)


def test_the_classes_that_were_decided_are_kept(ticking):
    table = xn.Table.of([(0, "a"), (1, "b"), (2, "c")])
    *stopped, whole = stopped_answers(lambda timeout: xn.separate_from_rest(table, timeout=timeout))
    assert {(len(cuts), cuts.separable) for cuts in stopped} == {(1, None), (2, False)}
    assert all(cuts[label] == whole[label] for cuts in stopped for label in cuts)
    assert "Out of time" in str(stopped[0]) and not stopped[-1]
    with pytest.raises(xn.OutOfTime):
        bool(stopped[0])


def test_weights_that_are_not_proved_smallest_are_still_right(ticking):
    text = "00000111"
    *stopped, whole = stopped_answers(
        lambda timeout: xn.threshold_function(text, smallest=True, timeout=timeout)
    )
    assert stopped and whole.smallest
    for found in stopped:
        assert not found.smallest and "Out of time" in str(found)
        assert [str(int(np.dot(found.weights, x) >= found.fires_at)) for x in CUBE] == list(text)


def test_the_points_to_drop_are_bounded_on_both_sides(ticking):
    stopped, whole = xn.fewest_to_drop(PARITY, timeout=0), xn.fewest_to_drop(PARITY)
    assert (stopped.status, whole.status) == ("timeout", "finished")
    assert stopped.at_least <= whole.count <= stopped.count and xn.check(stopped.certificate)
