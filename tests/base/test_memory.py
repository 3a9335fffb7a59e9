"""Sparing the collector changes nothing that the program around it relies on."""

import gc
import weakref

from exactnn.base.memory import long_lived_objects


class Loop:
    def __init__(self):
        self.itself = self


def many_lists():
    with long_lived_objects():
        return [[] for _ in range(20_000)]


def test_what_is_made_is_old_and_earlier_garbage_is_gone():
    gc.collect()
    garbage = weakref.ref(Loop())
    made = many_lists()
    assert garbage() is None and gc.isenabled()
    assert any(each is made[0] for each in gc.get_objects(2))


def test_a_freeze_of_the_program_stays():
    gc.freeze()
    try:
        many_lists()
        assert gc.get_freeze_count() > 10_000
    finally:
        gc.unfreeze()
