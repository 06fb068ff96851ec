"""Shares the work of a fill, or of the embedding stage, among workers."""

import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import structlog

from sync import workers as protocol
from sync.errors import SyncError
from sync.progress import Progress
from sync.report import Report
from sync.workers import Batch, BatchStatus, Workers

log = structlog.get_logger()

QUEUED_BATCHES = 4  # So that no worker has to wait. More are sent as these are taken.
MAX_LOSSES = 3
POLL_INTERVAL = 0.05


@dataclass
class _SentBatch:
    ids: list[str]
    losses: int
    """How many workers have gone silent while they read these files."""
    status: BatchStatus | None = None
    updated_at: float = field(default_factory=time.monotonic)


class Dispatcher:
    """Sends out batches of files, and sends a batch again if its worker goes silent.

    The queue's own redelivery would take an hour.
    """

    def __init__(
        self,
        workers: Workers,
        template: Batch,
        report: Report,
        progress: Progress,
        still_due: Callable[[list[str]], list[str]] = lambda ids: ids,
        on_status: Callable[[], None] = lambda: None,
    ) -> None:
        """`still_due` picks the files of a lost batch that are to be sent again."""
        self._workers, self._template, self._report, self._progress = workers, template, report, progress
        self._still_due, self._on_status = still_due, on_status
        self._sent: dict[str, _SentBatch] = {}
        self._have_left_files: set[str] = set()

    def run(self, unsent: Iterator[list[str]]) -> None:
        """Return once a worker has been through each of these batches of ids."""
        self._workers.ping()
        while True:
            while sum(not sent.status for sent in self._sent.values()) < QUEUED_BATCHES and (ids := next(unsent, None)):
                self._send(ids, losses=0)
            if not (tickets := list(self._sent)):
                return
            time.sleep(POLL_INTERVAL)
            self._progress.advance(0)
            if any(statuses := self._workers.statuses(tickets)):
                self._on_status()
            for ticket, status in zip(tickets, statuses, strict=True):
                self._update(ticket, status)

    def _send(self, ids: list[str], losses: int) -> None:
        self._workers.send(ticket := uuid.uuid4().hex, self._template.model_copy(update={"ids": ids}))
        self._sent[ticket] = _SentBatch(ids, losses)

    def _update(self, ticket: str, status: BatchStatus | None) -> None:
        sent = self._sent[ticket]
        if status and status != sent.status:
            sent.status, sent.updated_at = status, time.monotonic()
        is_silent = time.monotonic() - sent.updated_at > protocol.BATCH_TIMEOUT
        if sent.status and sent.status.state == "done":
            self._finish(self._sent.pop(ticket).ids, sent.status)
        elif is_silent or (sent.status and sent.status.state == "given_back"):
            self._send_again(self._sent.pop(ticket))

    def _finish(self, ids: list[str], status: BatchStatus) -> None:
        self._report.downloaded += status.downloaded
        self._report.read += status.read
        self._report.embedded += status.embedded
        self._progress.advance(len(ids))
        if status.error:
            raise SyncError(f"The worker {status.worker} stopped: {status.error}")
        if status.left and status.worker not in self._have_left_files:
            self._have_left_files.add(status.worker)
            log.info("A worker leaves some files for this job to read", worker=status.worker, cause=status.left[0])

    def _send_again(self, sent: _SentBatch) -> None:
        if sent.status and sent.status.state == "reading":
            log.warning("A worker has stopped answering, so its files go to another worker", worker=sent.status.worker)
            sent.losses += 1
        if sent.losses == MAX_LOSSES:
            raise SyncError(
                f"Workers died {sent.losses} times on the same files. Check their logs, "
                "and whether they ran out of memory."
            )
        self._workers.ping()
        ids = self._still_due(sent.ids) if sent.status else sent.ids
        self._progress.advance(len(sent.ids) - len(ids))
        self._send(ids, sent.losses)
