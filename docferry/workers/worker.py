"""Takes batches from the queue, and fills them."""

import os
import socket
import threading
from contextlib import suppress
from itertools import count

import structlog

from docferry.wiring import Sources
from docferry.workers.queue import TASK, Queue
from sync.errors import JOB_ERRORS, SyncError
from sync.fill import fill_batch
from sync.handout import BEAT, Batch, News, WorkersAway
from sync.report import Report

log = structlog.get_logger()

BATCHES_AT_ONCE = 2  # So that the last slow file of one leaves nothing idle.


def work(sources: Sources, queue: Queue) -> None:
    name = f"{os.getpid()}@{socket.gethostname()}"

    def take(ticket: str, batch: str) -> None:
        if not queue.claim(ticket, News(worker=name)):
            return
        done, beats = threading.Event(), count(1)

        def beat() -> None:
            while not done.wait(BEAT):
                with suppress(WorkersAway):
                    queue.tell(ticket, News(worker=name, beat=next(beats)))

        (heart := threading.Thread(target=beat, daemon=True)).start()
        try:
            report = _fill(sources, Batch.model_validate_json(batch))
        finally:
            done.set()
            heart.join()
        queue.tell(
            ticket, News(worker=name, is_done=True, **report.model_dump(include={"error", "read", "downloaded"}))
        )

    queue.celery.task(take, name=TASK)
    queue.celery.WorkController(
        hostname=name,
        pool_cls="threads",
        concurrency=BATCHES_AT_ONCE,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        ready_callback=lambda _: log.info("Waiting for work", worker=name),
    ).start()


def _fill(sources: Sources, batch: Batch) -> Report:
    report = Report(source=batch.source)
    try:
        if batch.source not in sources.connectors:
            raise SyncError(f"Its configuration has no source named {batch.source}.")
        fill_batch(sources.open(batch.source), batch, report)
        log.info("Read a batch", source=batch.source, files=report.read.total())
    except JOB_ERRORS as error:
        report.error = str(error)
        log.error("A batch was not finished", source=batch.source, cause=report.error)
    except Exception:
        report.error = "It met a fault in docferry itself. See its log."
        log.exception("A batch met a fault in docferry itself", source=batch.source)
    return report
