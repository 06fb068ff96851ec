"""Stored times that lie in the future, clocks that jump, and pauses."""

import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from docferry.app.admin.status import CLOCK_WAS_AHEAD, status_of
from docferry.config import load_config
from docferry.wiring import open_catalog
from sync.errors import AlreadyRunning
from sync.fill.stall import IdleTimer
from sync.store import lease, outage
from sync.store.lease import Lease
from tests.support.server import Reply

DAY = 86_400


class TwoDaysAhead(datetime):
    @classmethod
    def now(cls, tz):
        return datetime.now(tz) + timedelta(days=2)


@pytest.fixture
def clock(monkeypatch):
    """Stands still until a test moves it."""
    clock = SimpleNamespace(wall=time.time(), steady=0.0)
    monkeypatch.setattr(lease, "time", SimpleNamespace(time=lambda: clock.wall, monotonic=lambda: clock.steady))
    return clock


@pytest.fixture
def state(rig, folder):
    rig.add(folder)
    return rig.source().state


@pytest.mark.proxy("tika")
def test_a_job_with_the_clock_ahead_raises_the_alarm_and_delays_no_retry(rig, folder, monkeypatch):
    rig.add(folder).write("/good.txt", b"good")
    rig.sync()
    folder.write("/flaky.txt", b"flaky")
    rig.tika.fail("flaky", Reply(500))
    with monkeypatch.context() as patch:
        for module in ("report", "model.retries", "store.history"):
            patch.setattr(f"sync.{module}.datetime", TwoDaysAhead)
        assert rig.sync(full=True).read == {"failed": 1}
    rig.tika.heal()
    catalog = open_catalog(config := load_config(rig.config_file))

    wrong = status_of(config, catalog, "files", 0)
    assert (wrong.stale_seconds, wrong.last_full_at, wrong.warnings) == (None, None, [CLOCK_WAS_AHEAD])

    assert rig.sync().read == {"ok": 1}
    right = status_of(config, catalog, "files", 0)
    assert (right.stale_seconds >= 0, right.warnings) == (True, [])


def test_an_outage_that_is_dated_in_the_future_keeps_its_length_and_goes_on(rig, state):
    since = datetime.now(UTC) + timedelta(days=2)
    rig.request("PUT", "/{}.state/_doc/outage:files", {"since": str(since), "latest": str(since + timedelta(hours=1))})

    noted = outage.note_failure(state, "files")

    assert noted.latest - noted.since == timedelta(hours=1)
    assert noted.latest <= datetime.now(UTC)


def test_a_dead_jobs_lease_that_is_dated_in_the_future_lasts_one_term(rig, state, clock):
    holder = {"host": "elsewhere", "namespace": None, "pid": 1, "token": "theirs", "expires": clock.wall + 2 * DAY}
    rig.request("PUT", "/{}.state/_doc/fill-lease:files", holder)
    with pytest.raises(AlreadyRunning):
        Lease(state, "files", "fill")

    clock.wall += lease.TERM

    with Lease(state, "files", "fill").held() as ours:
        assert ours.taken_over


@pytest.mark.parametrize("jump", [2 * DAY, -2 * DAY])
def test_a_jump_of_the_clock_neither_ends_nor_prolongs_a_lease(state, clock, jump):
    with Lease(state, "files", "fill").held() as held:
        clock.wall += jump
        assert held.is_valid()
        clock.steady += lease.TERM
        assert not held.is_valid()


def test_a_lease_that_was_taken_while_the_machine_slept_is_lost(state, clock):
    with Lease(state, "files", "fill").held() as held:
        clock.wall += DAY
        with Lease(state, "files", "fill").held():
            assert not held.is_valid()


@pytest.mark.proxy("cluster")
def test_a_renewal_that_lands_without_an_answer_loses_nothing(rig, state, clock):
    with Lease(state, "files", "fill").held() as held:
        rig.cluster.fail("fill-lease", lambda _, answer: answer() and Reply(500, {"error": "late"}), times=1)
        clock.wall += lease.TERM
        assert not held.is_valid()
        clock.wall += 1
        assert held.is_valid()
    assert rig.request("GET", "/{}.state/_doc/fill-lease:files")["_source"] == {}


def test_the_fill_hears_of_a_pause_that_the_source_asks_for(rig, dropbox, monkeypatch):
    pauses = []
    # Its clock moves on by each pause that the fill hears of.
    monkeypatch.setattr("connectors.http.time", SimpleNamespace(monotonic=lambda: sum(pauses), sleep=lambda _: None))
    monkeypatch.setattr(IdleTimer, "pause", lambda _, seconds: pauses.append(seconds))
    rig.add(dropbox).write("/a.txt", b"alpha")
    dropbox.fail(dropbox.is_download, Reply(429, headers={"Retry-After": "30"}), times=1)

    rig.sync()

    assert pauses == [30]
