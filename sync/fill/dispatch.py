"""Shares a fill among workers."""

import time
import uuid
from dataclasses import dataclass, field

import structlog

from sync import workers
from sync.errors import SyncError
from sync.fill.backlog import Backlog
from sync.progress import Progress
from sync.report import Report
from sync.store.scratch import batched
from sync.workers import Batch, BatchStatus, Workers

log = structlog.get_logger()

BATCH_FILES = 100
QUEUED = 4  # Batches that wait, so that no worker has to. More go out as these are taken.
MAX_LOSSES = 3
POLL = 0.05


@dataclass
class _Out:
    ids: list[str]
    losses: int
    news: BatchStatus | None = None
    heard_at: float = field(default_factory=time.monotonic)


class Dispatcher:
    """The queue's own redelivery takes an hour, so we watch for silence ourselves."""

    def __init__(self, workers: Workers, template: Batch, due: Backlog, report: Report, progress: Progress) -> None:
        self._workers, self._template, self._due = workers, template, due
        self._report, self._progress = report, progress
        self._out: dict[str, _Out] = {}
        self._have_left_files: set[str] = set()

    def run(self) -> None:
        """Return once a worker has been through every file of the backlog."""
        self._workers.ping()
        unsent = batched(self._due.ids(), BATCH_FILES)
        while True:
            while sum(not out.news for out in self._out.values()) < QUEUED and (ids := next(unsent, None)):
                self._send(ids, losses=0)
            if not (tickets := list(self._out)):
                return
            time.sleep(POLL)
            self._progress.advance(0)
            for ticket, news in zip(tickets, self._workers.news(tickets), strict=True):
                self._hear(ticket, news)

    def _send(self, ids: list[str], losses: int) -> None:
        self._workers.send(ticket := uuid.uuid4().hex, self._template.model_copy(update={"ids": ids}))
        self._out[ticket] = _Out(ids, losses)

    def _hear(self, ticket: str, news: BatchStatus | None) -> None:
        out = self._out[ticket]
        if news and news != out.news:
            out.news, out.heard_at = news, time.monotonic()
        if out.news and out.news.state == "done":
            self._settle(self._out.pop(ticket).ids, out.news)
        elif (out.news and out.news.state == "given_back") or time.monotonic() - out.heard_at > workers.DEADLINE:
            self._send_again(self._out.pop(ticket))

    def _settle(self, ids: list[str], news: BatchStatus) -> None:
        self._report.downloaded += news.downloaded
        self._report.read += news.read
        self._progress.advance(len(ids))
        if news.error:
            raise SyncError(f"The worker {news.worker} stopped: {news.error}")
        if news.left and news.worker not in self._have_left_files:
            self._have_left_files.add(news.worker)
            log.info("A worker leaves some files for this job to read", worker=news.worker, cause=news.left[0])

    def _send_again(self, out: _Out) -> None:
        if out.news and out.news.state == "reading":
            log.warning("A worker has gone silent, so a batch goes to another", worker=out.news.worker)
            out.losses += 1
        if out.losses == MAX_LOSSES:
            raise SyncError(f"Workers died {out.losses} times over the same files. See their logs and memory.")
        self._workers.ping()
        ids = self._due.among(out.ids) if out.news else out.ids
        self._progress.advance(len(out.ids) - len(ids))
        self._send(ids, out.losses)
