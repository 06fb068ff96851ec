"""Remembers what the service's jobs have just deleted, since a watch cuts one slow deletion into many small jobs.

The brake counts them together. If it then holds, they come back as held, and the slow deletion ends like a fast one.
A fault of the trash stops nothing, since deletions and revocations matter more than the text that it saves.
"""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import structlog
from pydantic import BaseModel

from pipelines.index.schema.state_keys import SourceRecord
from pipelines.index.store.state import Conflict
from pipelines.index.store.trash import PAGE_SIZE, Trash, TrashError
from sync.batching import batched
from sync.errors import SyncError
from sync.model.codec import decode, encode
from sync.model.document import Document
from sync.reconcile.apply import BeforeDelete
from sync.reconcile.plan import Plan
from sync.report import Tally
from sync.source import Source
from sync.store.writer import Edit, Writer

log = structlog.get_logger()

COUNT_SECONDS = 15 * 60
MAX_KEEP_SECONDS = 2 * 3600


class _Job(BaseModel):
    batch: str
    """Names its documents in the trash."""
    at: float
    shrinkage: int = 0
    """The files that it deleted, less those that it added."""

    def is_within(self, seconds: float) -> bool:
        return abs(time.time() - self.at) < seconds


class _Record(BaseModel):
    jobs: list[_Job] = []


class RecentDeletions:
    """One source's recent deletions. The caller holds the reconcile's lease."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._trash = Trash(source.state.cluster, source.name)
        self._record = source.state.get(SourceRecord.DELETIONS.key(source.name), _Record)
        self._jobs = self._record.value.jobs if self._record.value else []
        self._trash_has_failed = False

    @property
    def count(self) -> int:
        """By how many files the source has shrunk in the last `COUNT_SECONDS`."""
        return max(sum(job.shrinkage for job in self._jobs if job.is_within(COUNT_SECONDS)), 0)

    def expire(self) -> None:
        """Forget old deletions. Their documents are kept while deletions go on, since the brake may yet hold."""
        goes_on = any(job.is_within(COUNT_SECONDS) for job in self._jobs)
        kept = [job for job in self._jobs if goes_on and job.is_within(MAX_KEEP_SECONDS)]
        if kept != self._jobs:
            with self._surviving_trash_errors():
                self._forget_all_but(kept)

    @contextmanager
    def recording(self, plan: Plan) -> Iterator[BeforeDelete]:
        """Record the deletions of a plan that is applied inside this block, which must call the yielded hook."""
        deleted, added = (plan.tallies.get(action, Tally()).files for action in ("deleted", "added"))
        earlier, job = self._jobs, _Job(batch=uuid.uuid4().hex, at=time.time())

        def keep(documents: list[Document]) -> None:
            if deleted and not self._trash_has_failed:
                with self._surviving_trash_errors():
                    self._trash.put(job.batch, (encode(one, self._source.name) for one in documents))

        if deleted:
            self._save([*earlier, job])
        yield keep
        if deleted or (added and self.count):  # Counted only now, or every failed try would count again.
            self._save([*earlier, job.model_copy(update={"shrinkage": deleted - added})])

    def restore_as_held(self, writer: Writer) -> Iterator[Document]:
        """Bring the deleted files back as held ones, and yield each. The count then starts anew."""
        if not self._jobs:
            return
        rules, now = self._source.settings.rules(), datetime.now(UTC)
        # Of a file that was deleted twice, the later document wins.
        deleted = (decode(one) for job in reversed(self._jobs) for one in self._trash.documents(job.batch))
        wanted = (one for one in deleted if not rules.excluded_by(one.place.path, one.item.is_folder, one.place.alias))
        with self._surviving_trash_errors():
            for batch in batched(wanted, PAGE_SIZE):
                written = writer.commit([Edit(one.item.id, None, partial(_held, one, now)) for one in batch])
                yield from (document for document in written if not document.item.is_folder)
            self._forget_all_but([])

    @contextmanager
    def _surviving_trash_errors(self) -> Iterator[None]:
        try:
            yield
        except TrashError as error:
            self._trash_has_failed = True
            log.warning(
                f"{error} The job goes on, but if the deleted files reappear, their text must be extracted again."
            )

    def _forget_all_but(self, jobs: list[_Job]) -> None:
        self._trash.empty(keep=[job.batch for job in jobs])
        self._save(jobs)

    def _save(self, jobs: list[_Job]) -> None:
        try:
            self._record = self._source.state.replace(self._record, _Record(jobs=jobs))
        except Conflict:
            raise SyncError(
                "Another job deleted files from this source's index at the same time. Run the sync again."
            ) from None
        self._jobs = jobs


def _held(deleted: Document, now: datetime, current: Document | None) -> Document:
    return current or replace(deleted, place=deleted.place.model_copy(update={"held_at": now}))
