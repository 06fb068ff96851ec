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

from pipelines.index.cluster import Json
from pipelines.index.store.state import Conflict
from pipelines.index.store.trash import PAGE_SIZE, Trash, TrashError
from sync.errors import SyncError
from sync.model.document import Document
from sync.reconcile.apply import Keep
from sync.reconcile.plan import Plan, Tally
from sync.source import Source
from sync.store.scratch import batched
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


class RecentDeletions:
    """Of one source. The caller holds the reconcile's lease."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._trash = Trash(source.state.cluster, source.name)
        self._record = source.state.get(f"deletions:{source.name}")
        self._jobs = [_Job.model_validate(job) for job in (self._record.value or {}).get("jobs", [])]
        self._trash_has_failed = False

    @property
    def count(self) -> int:
        return max(sum(job.shrinkage for job in self._jobs if job.is_within(COUNT_SECONDS)), 0)

    def expire(self) -> None:
        """Documents outlast the count for as long as deletions go on, since the brake may yet hold."""
        goes_on = any(job.is_within(COUNT_SECONDS) for job in self._jobs)
        kept = [job for job in self._jobs if goes_on and job.is_within(MAX_KEEP_SECONDS)]
        if kept != self._jobs:
            with self._surviving_trash_errors():
                self._forget_all_but(kept)

    @contextmanager
    def keeping(self, plan: Plan) -> Iterator[Keep]:
        """Around the applying of a plan. Yields the function that takes documents just before they are deleted."""
        deleted, added = (plan.tallies.get(action, Tally()).files for action in ("deleted", "added"))
        earlier, job = self._jobs, _Job(batch=uuid.uuid4().hex, at=time.time())

        def keep(documents: list[Json]) -> None:
            if deleted and not self._trash_has_failed:
                with self._surviving_trash_errors():
                    self._trash.put(job.batch, documents)

        if deleted:
            self._save([*earlier, job])
        yield keep
        if deleted or (added and self.count):  # Only now, or every failed try would count again.
            self._save([*earlier, job.model_copy(update={"shrinkage": deleted - added})])

    def restore_as_held(self, writer: Writer) -> Iterator[Document]:
        """Yield each file that comes back. From here on the hold itself stops deletions, so the count starts anew."""
        if not self._jobs:
            return
        rules, now = self._source.selection.rules(), datetime.now(UTC)
        # Of a file that was deleted twice, the later document wins.
        deleted = (Document.from_json(one) for job in reversed(self._jobs) for one in self._trash.documents(job.batch))
        wanted = (one for one in deleted if not rules.objection(one.place.path, one.item.is_folder, one.place.alias))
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
            log.warning(f"{error} Deleted files that come back will be read again.")

    def _forget_all_but(self, jobs: list[_Job]) -> None:
        self._trash.empty(keep=[job.batch for job in jobs])
        self._save(jobs)

    def _save(self, jobs: list[_Job]) -> None:
        try:
            self._record = self._source.state.replace(self._record, {"jobs": [job.model_dump() for job in jobs]})
        except Conflict:
            raise SyncError("Another job has deleted from this source. Run again.") from None
        self._jobs = jobs


def _held(deleted: Document, now: datetime, current: Document | None) -> Document:
    return current or replace(deleted, place=deleted.place.model_copy(update={"held_at": now}))
