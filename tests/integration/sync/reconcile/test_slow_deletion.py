"""The service's jobs, each of which sees only a part of one deletion."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from tests.support.server import Reply


def job(rig):
    """With nothing in memory from the last one, as after a restart."""
    return rig.try_sync(is_from_service=True)


def trashed(rig):
    rig.request("POST", "/{}.trash/_refresh")
    return rig.request("GET", "/{}.trash/_count")["count"]


def write(source, numbers):
    for number in numbers:
        source.write(f"/{number // 3}/{number}.txt", f"text {number}".encode())


@pytest.fixture
def nine(rig, source):
    write(rig.add(source, readers="anyone"), range(9))
    job(rig)
    return source


@pytest.mark.proxy("tika")
def test_a_slow_emptying_ends_like_a_fast_one(rig, nine):
    for folder, left in (("/0", 6), ("/1", 3)):
        nine.delete(folder)
        assert (job(rig).completed, len(rig.files())) == (True, left)
    nine.delete("/2")

    assert job(rig).hold.files == 9
    assert (len(rig.files()), rig.found_by("ann@example.com"), trashed(rig)) == (9, set(), 0)

    write(nine, range(9))
    assert job(rig).completed
    assert (len(rig.found_by("ann@example.com")), len(rig.files()), rig.extractions) == (9, 9, 9)


@pytest.mark.parametrize("source", ["folder"], indirect=True)
def test_deletions_count_together_for_a_while_and_are_then_gone_for_good(rig, nine, monkeypatch):
    rig.add(nine, readers="anyone", brake={"files": 4})
    nine.delete("/0")
    job(rig)
    assert trashed(rig) == 4
    with monkeypatch.context() as later:
        later.setattr("sync.reconcile.recent_deletions.COUNT_SECONDS", 0)
        job(rig)
    assert trashed(rig) == 0

    nine.delete("/1")
    assert job(rig).completed
    nine.delete("/2/6.txt")
    nine.delete("/2/7.txt")
    assert job(rig).hold.files == 5


@pytest.mark.parametrize("source", ["folder"], indirect=True)
def test_an_emptying_that_takes_an_hour_comes_back_whole(rig, nine):
    for number in range(9):
        nine.delete(f"/{number // 3}/{number}.txt")
        with time_machine.travel(datetime.now(UTC) + timedelta(minutes=8 * number)):
            report = job(rig)

    assert report.hold.files == 9


@pytest.mark.parametrize("source", ["folder"], indirect=True)
def test_the_trash_is_for_nobody_and_goes_with_its_source(rig, nine):
    nine.delete("/0")
    job(rig)
    assert trashed(rig) == 4
    for_nobody = {"query": {"term": {"_allow_access_control": "nobody"}}}
    assert rig.request("POST", "/{}.trash/_count", for_nobody)["count"] == 4

    assert rig.run("remove", "files", "--yes").returncode == 0
    assert trashed(rig) == 0


@pytest.mark.proxy("cluster")
def test_a_broken_trash_holds_back_no_deletion_or_revocation(rig, dropbox, monkeypatch):
    write(rig.add(dropbox), range(9))
    dropbox.share("/1", "bob@example.com")
    dropbox.share("/2", "bob@example.com")
    job(rig)
    rig.cluster.fail(".trash", Reply(500, {"error": "no shard"}))

    dropbox.delete("/0")
    dropbox.unshare("/1", "bob@example.com")
    assert (job(rig).completed, len(rig.files()), len(rig.found_by("bob@example.com"))) == (True, 6, 3)

    monkeypatch.setattr("sync.reconcile.recent_deletions.COUNT_SECONDS", 0)
    dropbox.unshare("/2", "bob@example.com")
    assert (job(rig).completed, rig.found_by("bob@example.com")) == (True, set())
