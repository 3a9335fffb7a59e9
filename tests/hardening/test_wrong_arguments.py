"""A wrong argument gives an answer or an ExactNNError, never another exception."""

import inspect
import os
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest

import exactnn as xn
from tests.hardening.calls import FAMILIES, draws, every_call, parse
from tests.hardening.mistakes import spoilt, with_wrong_options

SHARED = ("timeout", "progress", "workers", "executor", "floats", "ax")
"""Read in one place for all functions, so they are spoilt for one function only."""


def text_of(answer):
    return repr(list(answer) if isinstance(answer, Iterator) else answer)


def faults_of(call):
    for mistake, wrong in spoilt(call, () if call.func is xn.maximize else SHARED):
        try:
            assert text_of(wrong())
        except xn.ExactNNError:
            pass
        except Exception as error:
            yield f"{call.func.__qualname__}, {mistake}: {error!r}"


@pytest.mark.filterwarnings("ignore::exactnn.RoundingWarning")
@pytest.mark.parametrize("family", FAMILIES)
def test_no_mistake_gives_a_bare_exception(family):
    faults = []
    for call in family(Fraction(1)):
        if not draws(call):
            call()
            faults += faults_of(call)
    assert faults == []


@pytest.mark.parametrize("family", FAMILIES)
def test_a_wrong_flag_word_or_progress_is_refused(family):
    taken = []
    for call in family(Fraction(1)):
        if not draws(call):
            call()
        for mistake, wrong in with_wrong_options(call):
            with suppress(xn.InputError):
                taken.append(f"{call.func.__qualname__}, {mistake}: {text_of(wrong())[:20]}")
    assert taken == []


def test_flags_take_the_truth_values_of_numpy_and_progress_any_function_of_two():
    assert [xn.Inequality([1], 0, flag).strict for flag in (np.True_, 1, 0)] == [True, True, False]
    xn.count_regions(parse("abs(x)"), progress=print)
    with pytest.raises(xn.InputError, match="strict must be True or False, not 'False'"):
        xn.Inequality([1], 0, "False")


def test_the_options_of_a_format_are_checked_too():
    xn.save(xn.Network.random([1, 2, 1]), "net.npz")
    with pytest.raises(xn.InputError, match="transposed must be True or False"):
        xn.load("net.npz", transposed="no")


def test_every_public_function_is_tried():
    spaces = (xn, xn.lp, xn.constructions, xn.plot)
    public = {getattr(space, name) for space in spaces for name in space.__all__}
    untried = set(filter(inspect.isfunction, public)) - {call.func for call in every_call()}
    assert untried == {xn.from_torch, xn.to_torch, xn.from_sklearn}  # These need extras.


def test_a_number_is_not_taken_for_an_open_file():
    with open("table.csv", "w") as file:
        with pytest.raises(xn.InputError, match="path must be text"):
            xn.load_table(file.fileno())
        assert os.write(file.fileno(), b"still open") == 10


def test_a_wrong_argument_that_holds_a_long_number_is_quoted():
    with pytest.raises(xn.InputError, match="expected a Network, not a large list"):
        xn.regions([10**5000])


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: xn.plot.network("net.json"), "expected a Network"),
        (lambda: xn.plot.separation([[0]], [[1]], cut=(1, 0)), "cut must be an answer"),
        (lambda: xn.plot.separation([[0]], [[1]], names=["a", "b", "c"]), "list of 1 names"),
        (lambda: xn.plot.fence([[0, 0]], [[1, 1]], found=3), "found must be an answer"),
        (lambda: xn.plot.level_set(xn.Box([(0, 1)] * 2), names="xyz"), "list of 2 names"),
        (lambda: xn.plot.level_set(xn.Box([(0, 1)] * 2), notes=None), "notes must be"),
        (lambda: xn.plot.level_set(xn.Box([(0, 1)] * 2), label=np.eye(2)), "label must be"),
        (lambda: xn.plot.save("picture.png", None), "axes and then a path"),
    ],
)
def test_wrong_arguments_to_pictures(draw, message):
    with pytest.raises(xn.InputError, match=message):
        draw()
