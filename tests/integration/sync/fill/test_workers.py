"""A real Redis, and workers that are processes of their own."""

import base64
import json
import threading
import uuid
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import trustme
from redis import Redis

from docferry.config.workers import WorkerSettings
from docferry.workers.queue import Queue
from sync.errors import SyncError
from sync.fill.run import WORKER_RETRY_INTERVAL, fill_batch
from sync.fill.stall import IdleTimer
from sync.progress import Progress
from sync.reconcile.run import reconcile
from sync.report import Report
from sync.request import JobRequest
from sync.store.lease import Lease
from sync.workers import Batch, WorkersUnavailable
from tests.support.files import needs
from tests.support.server import Reply
from tests.support.service import RunningCommand, eventually
from tests.support.services.redis_server import redis_server

pytestmark = needs("redis-server")

TEXTS = {f"/{number}.txt": f"confidential {number}" for number in range(120)}


@pytest.fixture
def redis(rig, dropbox, monkeypatch):
    monkeypatch.setattr("sync.fill.run.BATCH_FILES", 10)
    dropbox.page_size = 100
    for path, text in TEXTS.items():
        dropbox.write(path, text.encode())
    rig.add(dropbox)
    with redis_server() as address:
        rig.config["workers"] = {"redis": address}
        yield address


@pytest.fixture
def worker(rig, redis, tmp_path):
    def start(**options):
        started = RunningCommand(["worker", "-c", rig.config_file], tmp_path / f"{uuid.uuid4()}.log", **options)
        running.callback(started.kill)
        eventually(lambda: started.logged("Waiting for work"))
        return started

    with ExitStack() as running:
        yield start


def test_every_file_is_read_though_one_of_two_workers_is_killed(rig, dropbox, redis, worker, set_limit):
    set_limit("sync.workers.BATCH_TIMEOUT", 3)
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
    assert (survivor.stop(), sum(batch["files"] for batch in survivor.logged("Read a batch"))) == (0, len(TEXTS))
    assert {entry["event"] for entry in survivor.log()} == {"Waiting for work", "Read a batch"}
    sent = [base64.b64decode(one.split('"body": "')[1].split('"')[0]) for one in commands if "docferry.fill" in one]
    assert {one.split()[-2] for one in commands if "id:" in one.partition("ids")[2]} == {"EX"}
    assert not any(word in str([sent, commands]) for word in ("confidential", dropbox.settings()["refresh_token"]))


@pytest.mark.parametrize("has_redis", [True, False])
def test_with_no_worker_the_job_reads_by_itself(rig, redis, closed_port, set_limit, has_redis):
    set_limit("docferry.workers.queue.PING_TIMEOUT", 0.05)
    if not has_redis:
        rig.config["workers"]["redis"] = f"redis://:hunter2@127.0.0.1:{closed_port}"

    done = rig.run("sync")

    assert (done.returncode, "No worker can be used" in done.stderr, "hunter2" in done.stderr) == (0, True, False)
    assert rig.texts() == TEXTS


def test_a_worker_that_comes_in_mid_job_is_given_work(rig, dropbox, worker, monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr("sync.fill.run.time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr("docferry.workers.queue.PING_TIMEOUT", 0.05)
    monkeypatch.setattr("sync.fill.backlog.PAGE_SIZE", 10)
    late, has_come = [], threading.Event()

    def start_one(request, answer):
        late.append(worker())
        monkeypatch.setattr("docferry.workers.queue.PING_TIMEOUT", 60)
        clock.now += WORKER_RETRY_INTERVAL
        has_come.set()
        return answer()

    dropbox.fail(dropbox.is_download, start_one, times=1)
    dropbox.fail(dropbox.is_download, lambda _, answer: has_come.wait() and answer())

    rig.sync()

    assert late[0].logged("Read a batch")
    assert (rig.texts(), dropbox.downloads) == (TEXTS, len(TEXTS))


@pytest.mark.parametrize("other", [{"max_text_size": "1KB"}, {"passwords": ["rihgt"]}])
def test_a_worker_with_other_settings_writes_nothing_and_says_so(rig, worker, other):
    rig.config["extraction"] = {"passwords": ["right"]}
    worker()
    rig.config["extraction"] |= other

    assert "differ from the job's" in rig.try_sync().error
    assert set(rig.statuses().values()) == {"pending"}


def test_a_batch_is_read_only_under_the_lease_that_it_names(rig, redis):
    source, report = rig.source(), Report(source="files")
    reconcile(source, JobRequest(), report, Progress())
    ids = [file["id"] for file in rig.files().values()]
    with Lease(source.state, "files", "fill").held() as lease:
        batch = Batch(source="files", ids=ids[:5], lease=lease.token, fingerprint=source.fingerprint, tools=[])
        fill_batch(source, batch, report, IdleTimer())

    with pytest.raises(SyncError, match="has ended"):
        fill_batch(source, batch.model_copy(update={"ids": ids}), report, IdleTimer())
    assert report.read == {"ok": 5}


def test_a_worker_that_is_stopped_gives_back_what_it_has_not_written(rig, dropbox, worker, set_limit, monkeypatch):
    set_limit("sync.fill.pool.BATCH_TIMEOUT", 0.05)
    monkeypatch.setattr("sync.workers.BATCH_TIMEOUT", 600)
    monkeypatch.setattr("sync.dispatch.MAX_LOSSES", 1)
    first = worker()

    def stop_it_once_the_rest_is_written(request, answer):
        eventually(lambda: list(rig.statuses().values()).count("pending") == 1)
        worker()
        first.stop()
        return Reply(500)

    dropbox.fail(dropbox.is_download, stop_it_once_the_rest_is_written, times=1)

    rig.sync()

    assert (rig.texts(), dropbox.downloads) == (TEXTS, len(TEXTS) + 1)


def test_the_job_reads_what_a_worker_cannot_find(rig, dropbox, worker):
    """As when a share is not mounted on the worker's machine."""
    worker()
    gone = Reply(409, {"error_summary": "path/not_found/", "error": {".tag": "path", "path": {".tag": "not_found"}}})
    dropbox.fail(dropbox.is_download, gone, times=len(TEXTS))

    done = rig.run("sync", "--json")

    assert (rig.texts(), json.loads(done.stdout)[0]["read"]) == (TEXTS, {"ok": len(TEXTS)})
    assert done.stderr.count("leaves some files") == 1
    assert "moved or deleted" in done.stderr


def test_the_job_reads_what_needs_a_converter_that_a_worker_lacks(rig, dropbox, worker):
    rig.config["extraction"] = {"converters": [{"types": ["image/vnd.dxf"], "command": ["cat", "{file}"]}]}
    dropbox.write("/plan.dxf", b"  0\nSECTION\n  2\nHEADER\n  9\n$ACADVER\n  1\nAC1015\n  0\nENDSEC\n  0\nEOF\n")
    worker(env={"PATH": ""})

    done = rig.run("sync", "--json")

    assert json.loads(done.stdout)[0]["read"] == {"ok": len(TEXTS) + 1}
    assert "The worker lacks cat." in done.stderr


def test_over_tls_a_worker_is_reached_and_the_certificate_is_checked(rig, worker, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(trusted := tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(own := tmp_path / "redis.pem")
    with redis_server(certificate=own) as address:
        rig.config["workers"]["redis"] = f"{address}?ssl_ca_certs={trusted}"
        reader = worker(forked=False)
        rig.sync()
        assert reader.logged("Read a batch")

        for doubtful in (address, f"{address.replace('127.0.0.1', 'localhost')}?ssl_ca_certs={trusted}"):
            queue = Queue(WorkerSettings(redis=doubtful), rig.prefix)
            with pytest.raises(WorkersUnavailable, match="certificate"):
                queue.check_redis()
            with pytest.raises(Exception, match="certificate"):
                queue.celery.connection().ensure_connection(max_retries=0)


def test_slow_batches_that_keep_others_waiting_past_the_deadline_are_read_once(rig, dropbox, worker, monkeypatch):
    monkeypatch.setattr("sync.workers.BATCH_TIMEOUT", 3)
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
