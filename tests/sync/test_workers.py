"""A real Redis, and workers that are processes of their own."""

import base64
import json
import subprocess
import sys
import threading
from contextlib import ExitStack

import pytest
from redis import Redis

from docferry.workers.queue import Queue
from sync.errors import SyncError
from sync.fill import fill_batch
from sync.handout import Batch
from sync.lease import Lease
from sync.progress import Progress
from sync.reconcile import Request, reconcile
from sync.report import Report
from tests.support.files import needs
from tests.support.redis_server import redis_server
from tests.support.server import Reply

pytestmark = needs("redis-server")

TEXTS = {f"/{number}.txt": f"confidential {number}" for number in range(120)}


@pytest.fixture
def redis(rig, dropbox, monkeypatch):
    monkeypatch.setattr("sync.handout.BATCH_FILES", 10)
    monkeypatch.setattr("sync.handout.DEADLINE", 8)
    dropbox.page_size = 100
    for path, text in TEXTS.items():
        dropbox.write(path, text.encode())
    rig.add(dropbox)
    with redis_server() as address:
        rig.config["workers"] = {"redis": address}
        yield address


@pytest.fixture
def worker(rig, redis):
    def start():
        command = [sys.executable, "-m", "docferry", "worker", "-c", rig.config_file]
        process = running.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        running.callback(process.kill)
        assert "Waiting for work" in process.stderr.readline()
        return process

    with ExitStack() as running:
        yield start


def test_every_file_is_read_though_one_of_two_workers_is_killed(rig, dropbox, redis, worker):
    doomed, survivor, killed = worker(), None, threading.Event()

    def kill_it_in_mid_batch(request, answer):
        nonlocal survivor
        survivor = worker()
        doomed.kill()
        killed.set()
        return Reply(500)

    dropbox.fail(dropbox.is_download, kill_it_in_mid_batch, times=1)
    dropbox.fail(dropbox.is_download, lambda _, answer: killed.wait() and answer())
    with Redis.from_url(redis).monitor() as monitor:
        report = rig.sync()
        Redis.from_url(redis).echo("the end")
        commands = list(iter(lambda: monitor.next_command()["command"], "ECHO the end"))

    assert rig.texts() == TEXTS
    assert report.read == {"ok": len(TEXTS)}
    survivor.terminate()
    batches = [json.loads(line) for line in survivor.stderr]
    assert (sum(batch["files"] for batch in batches), survivor.wait()) == (len(TEXTS), 0)
    sent = [base64.b64decode(one.split('"body": "')[1].split('"')[0]) for one in commands if "docferry.fill" in one]
    assert any(b"id:" in message for message in sent)
    assert not any(word in str([sent, commands]) for word in ("confidential", dropbox.settings()["refresh_token"]))


@pytest.mark.parametrize("has_redis", [True, False])
def test_with_no_worker_the_job_reads_by_itself(rig, redis, closed_port, has_redis):
    if not has_redis:
        rig.config["workers"]["redis"] = f"redis://:hunter2@127.0.0.1:{closed_port}"

    done = rig.run("sync")

    assert (done.returncode, "without workers" in done.stderr, "hunter2" in done.stderr) == (0, True, False)
    assert rig.texts() == TEXTS


def test_a_worker_with_other_settings_writes_nothing_and_says_so(rig, worker):
    worker()
    rig.config["extraction"] = {"max_text_size": "1KB"}

    assert "differ from the job's" in rig.try_sync().error
    assert set(rig.statuses().values()) == {"pending"}


def test_a_batch_is_read_once_and_only_under_the_lease_that_it_names(rig, redis):
    source, report = rig.source(), Report(source="files")
    reconcile(source, Request(), report, Progress())
    ids = [file["id"] for file in rig.files().values()]
    with Lease(source.state, "files", "fill").held() as lease:
        batch = Batch(source="files", ids=ids[:5], began=report.started_at, lease=lease.token, setup=source.setup)
        for _ in range(2):
            fill_batch(source, batch, report)

    with pytest.raises(SyncError, match="has ended"):
        fill_batch(source, batch.model_copy(update={"ids": ids}), report)
    assert report.read == {"ok": 5}


def test_slow_batches_that_keep_others_waiting_past_the_deadline_are_read_once(rig, dropbox, worker, monkeypatch):
    worker()
    sent, send, has_sent_again = [], Queue.send, threading.Event()

    def note(queue, ticket, batch):
        if batch in sent:
            has_sent_again.set()
        sent.append(batch)
        send(queue, ticket, batch)

    monkeypatch.setattr(Queue, "send", note)
    dropbox.fail(dropbox.is_download, lambda _, answer: has_sent_again.wait() and answer())

    rig.sync()

    assert (rig.texts(), dropbox.downloads) == (TEXTS, len(TEXTS))
