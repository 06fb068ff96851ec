"""What counts as progress in a fill, and what as a stall."""

from types import SimpleNamespace

import pytest

from sync.fill import stall
from sync.fill.stall import STALL_TIMEOUT, IdleTimer


@pytest.fixture
def clock(monkeypatch):
    """Stands still until a test moves it."""
    clock = SimpleNamespace(steady=0.0)
    monkeypatch.setattr(stall, "time", SimpleNamespace(monotonic=lambda: clock.steady))
    return clock


@pytest.mark.parametrize(("bytes_per_second", "has_stalled"), [(0, True), (1, True), (1000, False)])
def test_a_slow_download_is_progress_and_a_trickle_is_not(clock, bytes_per_second, has_stalled):
    idle = IdleTimer()
    for _ in range(3600):
        clock.steady += 1
        idle.received(bytes_per_second)

    assert (idle.seconds() >= STALL_TIMEOUT) == has_stalled


def test_an_extraction_is_progress_for_as_long_as_it_may_take(clock):
    with (idle := IdleTimer()).extracting(timeout=3600):
        clock.steady += 3600
        assert idle.seconds() == 0
        clock.steady += STALL_TIMEOUT
        assert idle.seconds() == STALL_TIMEOUT
    assert idle.seconds() == 0


def test_a_pause_is_no_stall(clock):
    (idle := IdleTimer()).pause(600)
    clock.steady += 601

    assert idle.seconds() == 1
