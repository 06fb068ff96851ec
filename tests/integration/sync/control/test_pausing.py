"""Pausing downloads, and trying failed files again."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from sync.control.pausing import pause
from tests.support.server import Reply

BOB = "bob@example.com"


def test_a_paused_source_downloads_nothing_but_revocations_arrive(rig, drive):
    rig.add(drive).write("/old.txt", b"shared")
    drive.share("/old.txt", BOB)
    rig.sync()
    rig.run("pause", "files")
    drive.unshare("/old.txt", BOB)
    drive.write("/new.txt", b"waiting")

    report = rig.sync()

    assert (report.downloaded, rig.found_by(BOB), rig.statuses()["/new.txt"]) == (0, set(), "pending")
    assert "docferry resume files" in json.loads(rig.run("status", "--json").stdout)[0]["paused"]
    rig.run("resume", "files")
    assert (rig.sync().paused, rig.search("waiting")) == (None, ["/new.txt"])


def test_a_pause_stops_a_fill_that_is_under_way(rig, dropbox, set_limit):
    set_limit("sync.fill.backlog.PAUSE_CHECK_INTERVAL", 0)
    dropbox.page_size = 100
    for number in range(120):
        rig.add(dropbox).write(f"/{number}.txt", f"file {number}".encode())
    state = rig.source().state
    dropbox.fail(dropbox.is_download, lambda _, answer: pause(state, "files", "a test") or answer())

    report = rig.sync()

    assert (0 < report.downloaded < 120, bool(report.paused)) == (True, True)


def test_nothing_is_downloaded_in_quiet_hours(rig, dropbox):
    def hours(start, end):
        return "-".join(f"{datetime.now(UTC) + timedelta(hours=offset):%H:%M}" for offset in (start, end))

    dropbox.write("/a.txt", b"text")
    rig.add(dropbox, schedule={"quiet_hours": hours(-1, 1)})
    assert "quiet hours" in rig.sync().paused
    assert dropbox.downloads == 0

    rig.add(dropbox, schedule={"quiet_hours": [hours(1, 2)]})
    assert rig.sync().read == {"ok": 1}


@pytest.mark.proxy("tika")
def test_retry_reads_failed_files_now(rig, dropbox):
    rig.add(dropbox).write("/bad.txt", b"mended")
    dropbox.write("/good.txt", b"fine")
    rig.tika.fail("mended", Reply(500))
    for _ in range(2):
        rig.sync()
    rig.tika.heal()
    assert (rig.sync().downloaded, rig.statuses()["/bad.txt"]) == (0, "failed")
    downloads = dropbox.downloads

    assert "Trying 1 file again" in rig.run("retry", "files").stdout

    assert (rig.search("mended"), dropbox.downloads) == (["/bad.txt"], downloads + 1)
    assert "No file of files has failed" in rig.run("retry", "files").stdout
