"""Shares a fill among workers. They get ids, and take everything else from the index and their own configuration."""

import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Protocol

import structlog
from pydantic import BaseModel

from sync.errors import SyncError
from sync.progress import Progress
from sync.report import Report

log = structlog.get_logger()

BATCH_FILES = 100
QUEUED = 4  # Batches that wait, so that no worker has to. More go out as these are taken.
BEAT = 3.0
DEADLINE = 20.0
MOST_LOSSES = 3
POLL = 0.05


class Batch(BaseModel, frozen=True):
    source: str
    ids: list[str]
    began: datetime
    lease: str
    """Names the fill's lease, without which a worker writes nothing."""
    setup: str
    """A digest of the source's settings, which the worker's must match."""


class News(BaseModel):
    """What a worker last said of a batch."""

    worker: str
    beat: int = 0
    is_done: bool = False
    error: str | None = None
    read: dict[str, int] = {}
    downloaded: int = 0


class WorkersAway(Exception):
    pass


class Workers(Protocol):
    """Each method raises `WorkersAway` if they cannot be reached."""

    def roll_call(self) -> None: ...
    def send(self, ticket: str, batch: Batch) -> None: ...
    def news(self, tickets: Sequence[str]) -> list[News | None]: ...


@dataclass
class _Out:
    batch: Batch
    losses: int = 0
    news: News | None = None
    heard_at: float = field(default_factory=time.monotonic)


def hand_out(workers: Workers, template: Batch, ids: Iterator[str], report: Report, progress: Progress) -> None:
    """Return once every file is read. The queue's own redelivery takes an hour, so we watch for silence ourselves."""
    out: dict[str, _Out] = {}

    def send(batch: Batch, losses: int = 0) -> None:
        workers.send(ticket := uuid.uuid4().hex, batch)
        out[ticket] = _Out(batch, losses)

    workers.roll_call()
    while True:
        while sum(not one.news for one in out.values()) < QUEUED and (some := list(islice(ids, BATCH_FILES))):
            send(template.model_copy(update={"ids": some}))
        if not out:
            return
        time.sleep(POLL)
        progress.advance(0)
        for ticket, news in zip(list(out), workers.news(list(out)), strict=True):
            if news and news.is_done:
                _settle(news, report)
                progress.advance(len(out.pop(ticket).batch.ids))
            elif news and news != out[ticket].news:
                out[ticket].news, out[ticket].heard_at = news, time.monotonic()
            elif time.monotonic() - out[ticket].heard_at > DEADLINE:
                lost = out.pop(ticket)
                if lost.news:
                    log.warning("A worker has gone silent, so its files go to another", worker=lost.news.worker)
                if (losses := lost.losses + bool(lost.news)) == MOST_LOSSES:
                    raise SyncError(f"Workers died {losses} times over the same files. See their logs and memory.")
                workers.roll_call()
                send(lost.batch, losses)


def _settle(news: News, report: Report) -> None:
    report.downloaded += news.downloaded
    report.read.update(news.read)
    if news.error:
        raise SyncError(f"The worker {news.worker} stopped: {news.error}")
