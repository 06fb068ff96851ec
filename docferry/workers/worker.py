"""Takes batches from the queue, and reads or embeds their files."""

import os
import signal
import socket
import threading
import time
from contextlib import suppress
from itertools import count

import structlog

from connectors.unavailable import Unavailable
from docferry.wiring import Sources
from docferry.workers.queue import TASK, Queue
from sync.embed.run import embed_batch
from sync.errors import JobEnded, SyncError, describe
from sync.fill.run import fill_batch
from sync.fill.stall import IdleTimer, stall_message
from sync.progress import Progress
from sync.report import Report
from sync.workers import HEARTBEAT_INTERVAL, Batch, BatchStatus, WorkersUnavailable

log = structlog.get_logger()

CONCURRENT_BATCHES = 2  # So that the last slow file of one batch does not leave the worker idle.


class _Resetting(Progress):
    """Takes each step as a sign that a batch has not stalled."""

    def __init__(self, idle: IdleTimer) -> None:
        self._idle = idle

    def advance(self, steps: int = 1) -> None:
        self._idle.reset()


class Worker:
    def __init__(self, sources: Sources, queue: Queue) -> None:
        self._sources, self._queue = sources, queue
        self._name = f"{os.getpid()}@{socket.gethostname()}"
        self._tickets: dict[str, IdleTimer] = {}
        self._reporting = threading.RLock()  # So that no heartbeat overwrites a batch's final status.

    def run(self) -> None:
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda *_: self._stop())
        for loop in (self._send_heartbeats, self._take_embedding_tickets):
            threading.Thread(target=loop, daemon=True).start()

        def take(ticket: str) -> None:  # Celery would bind a method to its task.
            self._take(ticket)

        self._queue.celery.task(take, name=TASK)
        self._queue.celery.WorkController(
            hostname=self._name,
            pool_cls="threads",
            concurrency=CONCURRENT_BATCHES,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
            ready_callback=lambda _: log.info("Waiting for work", worker=self._name),
        ).start()

    def _take_embedding_tickets(self) -> None:
        while True:
            try:
                if ticket := self._queue.next_embedding_ticket():
                    self._take(ticket)
            except WorkersUnavailable:  # The heartbeats tell of that.
                time.sleep(HEARTBEAT_INTERVAL)

    def _take(self, ticket: str) -> None:
        with self._reporting:
            if not (batch := self._queue.claim(ticket)):
                return
            self._queue.report(ticket, BatchStatus(worker=self._name))
            idle = self._tickets[ticket] = IdleTimer()
        status = self._work(batch, idle)
        with self._reporting:
            del self._tickets[ticket]
            self._queue.report(ticket, status)

    def _work(self, batch: Batch, idle: IdleTimer) -> BatchStatus:
        report, left = Report(source=batch.source), []
        try:
            if batch.source not in self._sources.connectors:
                raise SyncError(
                    f"The worker's configuration has no source named {batch.source}. Give it the job's configuration, "
                    "and restart it."
                )
            if batch.stage == "fill":
                left = self._fill(batch, report, idle)
            else:
                self._embed(batch, report, idle)
        except Exception as error:
            report.error = describe(error)
            say = log.info if isinstance(error, JobEnded) else log.error
            say("A batch was not finished", source=batch.source, cause=report.error)
        done = report.model_dump(include={"error", "read", "downloaded", "embedded"})
        return BatchStatus(worker=self._name, state="done", left=left, **done)

    def _fill(self, batch: Batch, report: Report, idle: IdleTimer) -> list[str]:
        if isinstance(connector := self._sources.connectors[batch.source], Unavailable):
            connector.check()  # Raises the cause.
        left = fill_batch(self._sources.open_existing(batch.source), batch, report, idle)
        log.info("Read a batch", source=batch.source, files=report.read.total(), left_to_the_job=len(left))
        return left

    def _embed(self, batch: Batch, report: Report, idle: IdleTimer) -> None:
        source = self._sources.open_existing(batch.source)
        embed_batch(source, self._sources.embedder, batch, report.embedded, _Resetting(idle))
        log.info("Embedded a batch", source=batch.source, files=report.embedded.total())

    def _send_heartbeats(self) -> None:
        is_down = False
        for heartbeat in count(1):
            time.sleep(HEARTBEAT_INTERVAL)
            try:
                self._queue.check_redis()
                self._report_all(BatchStatus(worker=self._name, heartbeat=heartbeat))
            except WorkersUnavailable as error:
                if not is_down:
                    log.warning("Waiting for Redis", cause=str(error))
                is_down = True
            else:
                if is_down:
                    log.info("Redis is back")
                is_down = False

    def _stop(self) -> None:
        """Give the batches back and exit at once. Whatever was not written is still due."""
        with self._reporting:
            with suppress(WorkersUnavailable):
                self._report_all(BatchStatus(worker=self._name, state="given_back"))
            os._exit(0)

    def _report_all(self, status: BatchStatus) -> None:
        with self._reporting:
            for ticket, idle in self._tickets.items():
                stall = stall_message(idle.seconds())
                self._queue.report(
                    ticket, BatchStatus(worker=self._name, state="done", error=stall) if stall else status
                )
