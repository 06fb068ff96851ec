"""Runs a fill, in this process or through workers, until no file is due."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

import structlog

from connectors import Crawling
from pipelines.extract.dependencies import missing_tools
from sync.batching import batched
from sync.dispatch import Dispatcher
from sync.errors import SyncError
from sync.fill import backlog
from sync.fill.pipeline import read_files
from sync.fill.stall import IdleTimer
from sync.model.document import ExtractionResult
from sync.progress import Progress
from sync.report import Report
from sync.source import Source
from sync.store.lease import BorrowedLease, Lease
from sync.store.loader import Stored, load_each
from sync.store.scratch import scratch
from sync.workers import Batch, Workers, WorkersUnavailable

log = structlog.get_logger()

BATCH_FILES = 100
WORKER_RETRY_INTERVAL = 300
"""For how many seconds a job reads by itself before it looks for workers again."""


def fill(source: Source, report: Report, progress: Progress) -> None:
    idle = IdleTimer()
    with Lease(source.state, source.name, "fill", idle.seconds).held() as lease, scratch(backlog.SCHEMA) as db:
        _Fill(source, lease, backlog.Backlog(source, db, idle), report, progress, idle).run()


@dataclass(frozen=True)
class _Fill:
    source: Source
    lease: Lease
    due: backlog.Backlog
    report: Report
    progress: Progress
    idle: IdleTimer

    def run(self) -> None:
        """Let any workers go first, and then read here whatever is still due."""
        # A crawl has left the files' bytes in this process, and workers would download them again.
        if (workers := self.source.workers) and not isinstance(self.source.connector, Crawling):
            while self._refill():
                while self.due.has_untaken():
                    self._dispatch(workers)
            self.due.clear()
        while self._refill():
            self._read_here(self.due)
        self.report.paused = self.due.reason_to_wait

    def _refill(self) -> int:
        if count := self.due.refill():
            self.progress.begin("reading", count)
        return count

    def _dispatch(self, workers: Workers) -> None:
        source, tools = self.source, self.source.extractor.available_tools()
        batch = Batch(source=source.name, lease=self.lease.token, fingerprint=source.fingerprint, tools=tools)
        # Any status is progress, since a worker gives up a batch that has stalled.
        dispatcher = Dispatcher(workers, batch, self.report, self.progress, self.due.still_due, self.idle.reset)
        try:
            dispatcher.run(batched(self.due.take_ids(), BATCH_FILES))
        except WorkersUnavailable as error:
            log.warning("No worker can be used, so this process reads the files itself for now", cause=str(error))
            until = time.monotonic() + WORKER_RETRY_INTERVAL
            self._read_here(takewhile(lambda _: time.monotonic() < until, self.due))

    def _read_here(self, files: Iterable[Stored]) -> None:
        read_files(self.source, self.lease, files, self.report, self.progress, self.idle)


def fill_batch(source: Source, batch: Batch, report: Report, idle: IdleTimer) -> list[str]:
    """Read one batch of another process's fill, as a worker. Returns the cause for each file left to that job."""
    if batch.fingerprint != source.fingerprint:
        raise SyncError(
            f"The worker's settings or sign-in for {source.name} differ from the job's. "
            "Give the worker the same configuration and secrets, and restart it."
        )
    (lease := BorrowedLease(source.state, source.name, "fill", batch.lease)).confirm()
    left = []

    def should_write(result: ExtractionResult) -> bool:
        """A failure is left to the job if this machine may be to blame, as when a share is not mounted here."""
        if missed := missing_tools(result.content.conditions) & batch.tools:
            left.append(f"The worker lacks {min(missed).removeprefix('program:').replace('ocr_of_', 'OCR for ')}.")
        elif result.retry_at:
            left.append(result.content.reason)
        return not (missed or result.retry_at)

    read_files(source, lease, load_each(source.index, batch.ids), report, Progress(), idle, should_write)
    return left
