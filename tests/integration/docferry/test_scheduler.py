"""The service's scheduler, run in this process."""

from datetime import UTC, datetime, timedelta

import pytest

from docferry import scheduler
from docferry.config.watcher import ConfigWatcher
from docferry.wiring import Sources
from sync.store.history import history
from tests.support.server import Reply
from tests.support.service import eventually


@pytest.fixture
def schedule(rig):
    """The service's jobs, in this process."""
    started = []

    def start():
        watcher = ConfigWatcher(rig.config_file)
        watcher.load(lambda config: started.append(scheduler.Scheduler(Sources(config, [*config.sources]), watcher)))
        started[-1].start()
        return started[-1]

    yield start
    for one in started:
        one.stop()
        for thread in one.threads:
            thread.join()


def get(client, path):
    return client.get(path, headers={"Authorization": "Bearer the-token"}).text


def test_a_stalled_fill_fails_the_jobs_and_shows_everywhere(rig, dropbox, schedule, gate, monkeypatch):
    monkeypatch.setattr("sync.fill.stall.STALL_TIMEOUT", 1)
    monkeypatch.setattr("sync.store.lease.RENEW_INTERVAL", 0.1)
    rig.add(dropbox, schedule={"incremental": "0.3s", "watch": False}).write("/a.txt", b"alpha")
    dropbox.fail(dropbox.is_download, lambda request, answer: gate.wait() and answer())
    state, browser = rig.source().state, rig.browser()
    schedule()

    eventually(lambda: any("no progress" in (job.error or "") for job in history(state, "files").jobs))
    assert ">Stalled<" in get(browser, "/status")
    assert 'docferry_fill_stalled{source="files"} 1' in get(browser, "/metrics")

    gate.set()
    eventually(lambda: ">Synced<" in get(browser, "/status"))
    assert 'docferry_fill_stalled{source="files"} 0' in get(browser, "/metrics")


def test_a_folder_that_goes_and_returns_shows_with_no_scheduled_job(rig, folder, schedule, tmp_path):
    rig.add(folder, schedule={"incremental": "100d"}).write("/a.txt", b"alpha")
    browser = rig.browser()
    schedule()
    eventually(lambda: rig.texts() == {"/a.txt": "alpha"})
    folder.write("/b.txt", b"beta")
    eventually(lambda: rig.texts().get("/b.txt"))

    folder.root.rename(tmp_path / "away")
    eventually(lambda: "Cannot list the folder" in get(browser, "/status") and ">Stopped<" in get(browser, "/status"))

    (tmp_path / "away").rename(folder.root)
    eventually(lambda: ">Synced<" in get(browser, "/status"))


def test_an_interval_counts_from_the_last_job(rig, drive, schedule):
    rig.add(drive, schedule={"full": "1h"})
    rig.sync()
    past, then = (
        rig.request("GET", "/{}.state/_doc/history:files")["_source"],
        datetime.now(UTC) - timedelta(minutes=30),
    )
    rig.request("PUT", "/{}.state/_doc/history:files", past | {"last_full_at": str(then)})

    timer = schedule()._timer

    eventually(lambda: timer.get_job("files:True").next_run_time == then + timedelta(hours=1))


def test_polling_goes_on_after_a_job_in_the_future_and_a_clock_that_is_set_back(rig, drive, schedule, monkeypatch):
    rig.add(drive, schedule={"incremental": "0.3s"})
    rig.sync()
    ahead = datetime.now(UTC) + timedelta(days=2)
    past = rig.request("GET", "/{}.state/_doc/history:files")["_source"]
    rig.request("PUT", "/{}.state/_doc/history:files", past | {"last_completed_at": str(ahead)})
    drive.write("/a.txt", b"alpha")
    timer = schedule()._timer
    eventually(lambda: rig.texts() == {"/a.txt": "alpha"})

    timer.modify_job("files:False", next_run_time=ahead)  # As it stands once the clock has gone back.
    monkeypatch.setattr(scheduler, "_clock_offset", lambda: 0)

    eventually(lambda: timer.get_job("files:False").next_run_time < ahead)


@pytest.mark.proxy("tika")
def test_a_fill_that_ends_after_a_later_job_has_failed_does_not_hide_the_failure(rig, drive, schedule, gate):
    rig.add(drive, schedule={"incremental": "100d"}).write("/slow.txt", b"slow")
    rig.tika.fail("slow", lambda request, answer: gate.wait() and answer())
    state, running = rig.source().state, schedule()
    eventually(lambda: rig.extractions)
    drive.fail("", Reply(400))
    running.sync_all()
    eventually(lambda: any(job.error for job in history(state, "files").jobs))

    gate.set()

    eventually(lambda: history(state, "files").jobs[0].read)
    assert history(state, "files").jobs[0].error
