"""What a worker tells the job, with no queue between them."""

from types import SimpleNamespace

from docferry.config import load_config
from docferry.wiring import Sources
from docferry.workers.worker import Worker
from sync.fill.stall import STALL_TIMEOUT
from sync.workers import Batch, BatchStatus


def test_a_worker_without_the_key_file_says_so(rig, tmp_path):
    rig.config["sources"]["drive"] = {"type": "google_drive", "credentials_file": str(tmp_path / "missing.json")}
    batch, told = Batch(source="drive", ids=[], lease="", fingerprint="", tools=[]), {}
    queue = SimpleNamespace(claim=lambda _: batch, report=told.__setitem__)

    Worker(Sources(load_config(rig.config_file), ["drive"]), queue)._take("ticket")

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
