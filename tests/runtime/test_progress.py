"""What ``progress=True`` writes, on a terminal and in a log."""

import io
from types import SimpleNamespace

import pytest

from exactnn.runtime import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def written(monkeypatch):
    def work(stream, seconds):
        clock = SimpleNamespace(now=0.0)
        monkeypatch.setattr(progress, "monotonic", lambda: clock.now)
        monkeypatch.setattr("sys.stderr", stream)
        with progress.watch("counting", progress=True) as budget:
            for tick in range(10 * seconds):
                clock.now = tick / 10
                budget.report(clock.now / seconds, f"{tick} regions")
        return stream.getvalue()

    return work


def test_a_log_gets_a_line_whenever_the_time_has_doubled(written):
    assert written(io.StringIO(), 9) == ""
    assert written(io.StringIO(), 50) == (
        "counting: 20%, 10 s, 100 regions\n"
        "counting: 40%, 20 s, 200 regions\n"
        "counting: 80%, 40 s, 400 regions\n"
    )


def test_a_terminal_gets_a_bar(written):
    assert "\rcounting:" in written(Terminal(), 2)
