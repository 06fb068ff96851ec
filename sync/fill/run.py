"""Makes text right, here or through workers."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile

import structlog

from pipelines.extract.circumstances import missed_aids
from pipelines.index.store.documents import Stored
from pipelines.index.store.state import State
from sync.errors import SyncError
from sync.fill import backlog
from sync.fill.dispatch import Dispatcher
from sync.fill.pipeline import read_files
from sync.fill.stall import IdleTimer, stall_message
from sync.model.document import ExtractionResult
from sync.progress import Progress
from sync.report import Report
from sync.source import Source
from sync.store.lease import BorrowedLease, Lease, idle_seconds
from sync.store.scratch import scratch
from sync.workers import Batch, BatchStatus, Workers, WorkersUnavailable

log = structlog.get_logger()

WORKER_RETRY_INTERVAL = 300  # Seconds until we look for them again.


def fill(source: Source, report: Report, progress: Progress) -> None:
    idle = IdleTimer()
    with Lease(source.state, source.name, "fill", idle.seconds).held() as lease, scratch(backlog.SCHEMA) as db:
        _Fill(source, lease, backlog.Backlog(source, db, idle), report, progress, idle).run()


def stall(state: State, source: str) -> str | None:
    """What to tell the operator, if any process is running a fill of this source that has stalled."""
    return stall_message(idle_seconds(state, source, "fill"))


@dataclass(frozen=True)
class _TimedWorkers:
    """Any word from a worker is progress, since a worker gives up a batch that has stalled."""

    workers: Workers
    idle: IdleTimer

    def ping(self) -> None:
        self.workers.ping()

    def send(self, ticket: str, batch: Batch) -> None:
        self.workers.send(ticket, batch)

    def news(self, tickets: Sequence[str]) -> list[BatchStatus | None]:
        if any(news := self.workers.news(tickets)):
            self.idle.reset()
        return news


@dataclass(frozen=True)
class _Fill:
    source: Source
    lease: Lease
    due: backlog.Backlog
    report: Report
    progress: Progress
    idle: IdleTimer

    def run(self) -> None:
        """The job has the last word: whatever is still due after its workers, it reads itself."""
        if workers := self.source.workers:
            while self._refill():
                while self.due.has_untaken():
                    self._share(workers)
            self.due.forget()
        while self._refill():
            self._read_here(self.due)

    def _refill(self) -> int:
        if count := self.due.refill():
            self.progress.begin("reading", count)
        return count

    def _share(self, workers: Workers) -> None:
        source, aids = self.source, self.source.extractor.circumstances.aids()
        template = Batch(source=source.name, ids=[], lease=self.lease.token, setup=source.setup, aids=aids)
        try:
            Dispatcher(_TimedWorkers(workers, self.idle), template, self.due, self.report, self.progress).run()
        except WorkersUnavailable as error:
            log.warning("Reading here for now, without workers", cause=str(error))
            until = time.monotonic() + WORKER_RETRY_INTERVAL
            self._read_here(takewhile(lambda _: time.monotonic() < until, self.due))

    def _read_here(self, files: Iterable[Stored]) -> None:
        read_files(self.source, self.lease, files, self.report, self.progress, self.idle)


def fill_batch(source: Source, batch: Batch, report: Report, idle: IdleTimer) -> list[str]:
    """A worker's share of somebody else's fill. Returns the cause for each file that it leaves to the job."""
    if batch.setup != source.setup:
        raise SyncError(
            f"Its settings or sign-in for {source.name} differ from the job's. Give it the same, and restart it."
        )
    (lease := BorrowedLease(source.state, source.name, "fill", batch.lease)).confirm()
    left = []

    def is_final(reading: ExtractionResult) -> bool:
        """Not if this machine may be to blame, as when a share is not mounted here."""
        if missed := missed_aids(reading.content.conditions) & batch.aids:
            left.append(f"It lacks {min(missed).removeprefix('program:').replace('ocr_of_', 'OCR for ')}.")
        elif reading.retry_at:
            left.append(reading.content.reason)
        return not (missed or reading.retry_at)

    files = source.index.each(batch.ids)
    read_files(source, lease, files, report, Progress(), idle, is_final)
    return left
