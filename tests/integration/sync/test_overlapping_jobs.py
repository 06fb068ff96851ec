"""A reconcile may run during a fill, and a job may outlive its lease."""

import time

import pytest

from sync.errors import SyncError
from sync.progress import Progress
from sync.reconcile.run import reconcile
from sync.report import Report
from sync.request import JobRequest
from sync.store import lease
from sync.store.lease import Lease
from tests.support.server import Reply
from tests.support.service import eventually


def during_extraction(rig, change):
    def interfere(request, answer):
        change()
        reconcile(rig.source(), JobRequest(allow_deletes=True), Report(source="files"), Progress())
        return answer()

    rig.tika.fail("first words", interfere, times=1)


@pytest.mark.proxy("tika")
def test_a_rename_during_extraction_keeps_the_new_name_and_the_text(rig, cloud):
    rig.add(cloud).write("/a.txt", b"first words")
    during_extraction(rig, lambda: cloud.move("/a.txt", "/b.txt"))

    rig.sync()

    assert rig.texts() == {"/b.txt": "first words"}
    assert rig.extractions == 1


@pytest.mark.proxy("tika")
def test_an_edit_during_extraction_is_read_in_the_same_job(rig, source):
    rig.add(source).write("/a.txt", b"first words")
    during_extraction(rig, lambda: source.write("/a.txt", b"second thoughts"))

    rig.sync()

    assert rig.texts() == {"/a.txt": "second thoughts"}


@pytest.mark.proxy("tika")
def test_a_deletion_during_extraction_stays_deleted(rig, source):
    rig.add(source).write("/a.txt", b"first words")
    during_extraction(rig, lambda: source.delete("/a.txt"))

    rig.sync()

    assert rig.documents() == {}


def test_a_lease_held_on_another_machine_is_respected_until_it_expires(rig, dropbox):
    rig.add(dropbox)
    rig.sync()
    dropbox.write("/a.txt", b"alpha")
    holder = {"host": "elsewhere", "namespace": None, "pid": 7, "token": "t", "expires": time.time() + 600}
    rig.request("PUT", "/{}.state/_doc/reconcile-lease:files", holder)
    assert "Process 7 on elsewhere" in rig.try_sync().error

    rig.request("PUT", "/{}.state/_doc/reconcile-lease:files", holder | {"expires": time.time() - 1})
    rig.sync()
    assert rig.texts() == {"/a.txt": "alpha"}

    # The dead job's last write lands late, and the next job puts it right.
    rig.request("DELETE", f"/{{}}-files/_doc/{dropbox.find('/a.txt').id}")
    assert rig.sync().kind == "incremental"
    assert rig.texts() == {"/a.txt": "alpha"}


@pytest.mark.proxy("cluster")
def test_a_job_whose_lease_has_run_out_writes_nothing(rig, folder, monkeypatch):
    rig.add(folder).write("/a.txt", b"alpha")
    monkeypatch.setattr(lease, "TERM", 0)

    assert "lost its lease" in rig.try_sync().error
    assert not rig.writes


def test_a_holder_learns_that_its_lease_was_taken(rig, folder, monkeypatch):
    rig.add(folder)
    monkeypatch.setattr(lease, "RENEW_INTERVAL", 0.02)
    monkeypatch.setattr(lease, "TERM", 3600)  # So that it cannot simply run out.

    with Lease(rig.source().state, "files", "fill").held() as held:
        rig.request("PUT", "/{}.state/_doc/fill-lease:files", {"host": "elsewhere"})
        eventually(lambda: not held.is_valid())
        with pytest.raises(SyncError, match="lost its lease"):
            held.confirm()
    assert rig.request("GET", "/{}.state/_doc/fill-lease:files")["_source"] == {"host": "elsewhere"}


@pytest.mark.proxy("cluster")
@pytest.mark.parametrize("it_lands", [False, True])
def test_a_lease_that_is_lost_in_mid_write_allows_no_retry_and_a_late_write_is_undone(rig, drive, it_lands):
    def stand_still(request, answer):
        for held in lease.abandon_all():
            held.join()
        drive.delete("/secret.txt")
        for _ in range(2):
            rig.sync()
        return answer() if it_lands else Reply(429, {"error": "busy"})

    rig.add(drive)
    rig.sync()
    drive.write("/secret.txt", b"secret")
    rig.cluster.fail("/_bulk", stand_still, times=1)

    assert "lost its lease" in rig.try_sync().error
    assert bool(rig.files()) == it_lands
    rig.sync()
    assert not rig.files()
