"""A worker's settings, and what it tells the job, with no queue between them."""

import json
from types import SimpleNamespace

import pytest

from docferry.config import load_config
from docferry.config.workers import WorkerSettings
from docferry.wiring import Sources
from docferry.workers.worker import Worker
from sync.fill.stall import STALL_TIMEOUT
from sync.workers import Batch, BatchStatus


def test_a_worker_without_the_key_file_says_so(tmp_path, closed_port):
    unused, drive = (
        {"url": f"http://127.0.0.1:{closed_port}"},
        {"type": "google_drive", "credentials_file": "missing.json"},
    )
    (file := tmp_path / "config.yml").write_text(
        json.dumps({"elasticsearch": unused, "tika": unused, "sources": {"drive": drive}})
    )
    batch, told = Batch(source="drive", ids=[], lease="", fingerprint="", tools=[]), {}
    queue = SimpleNamespace(claim=lambda _: batch, report=told.__setitem__)

    Worker(Sources(load_config(file), ["drive"]), queue)._take("ticket")

    assert "missing.json" in told["ticket"].error


def test_a_worker_gives_up_only_a_batch_that_has_stalled():
    told, beat = {}, BatchStatus(worker="one", heartbeat=1)
    worker = Worker(None, SimpleNamespace(report=told.__setitem__))
    worker._tickets = {
        "busy": SimpleNamespace(seconds=lambda: STALL_TIMEOUT - 1),
        "stuck": SimpleNamespace(seconds=lambda: STALL_TIMEOUT),
    }

    worker._report_all(beat)

    assert told["busy"] == beat
    assert (told["stuck"].state, "no progress" in told["stuck"].error) == ("done", True)


@pytest.mark.parametrize(
    "address",
    [
        "redis://:s3cret/PW@localhost:6379/0",
        "redis://:s3cret#PW@localhost",
        "redis://:s3cret?PW@localhost",
        "redis://:[s3cret@localhost",
        "redis://user:1234/s3cret@localhost",
        "redis://:s3cret@localhost?ssl_ca_certs=ca.pem",
        "rediss://:s3cret@localhost?ssl_cert_reqs=none",
        "localhost:6379",
    ],
)
def test_an_address_that_would_be_misread_is_refused_without_its_password(address):
    with pytest.raises(ValueError, match="%2F") as refusal:
        WorkerSettings(redis=address)

    assert "s3cret" not in str(refusal.value)
