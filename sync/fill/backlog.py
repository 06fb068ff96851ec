"""A fill's ordered list of the files that are due. The index is the real queue, and this is refilled from it."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from connectors import Item
from pipelines.extract.tika.errors import TikaInterrupted
from sync.control.pausing import reason_to_wait
from sync.fill.stall import IdleTimer
from sync.model.codec import decode_item
from sync.source import Source
from sync.store.history import history
from sync.store.loader import Stored, load_each

SCHEMA = """
    CREATE TABLE due (id, item_hash, updated_at, is_taken DEFAULT 0, UNIQUE (id, item_hash));
    CREATE INDEX due_next ON due (is_taken, updated_at DESC);
"""
PAGE_SIZE = 200
PAUSE_CHECK_INTERVAL = 1.0
END_OF_TIME = datetime(9999, 1, 1, tzinfo=UTC)


class Backlog:
    """Each version of a file is taken only once, so a fill ends even if some files stay due.

    Once downloads have to wait, it seems empty.
    """

    def __init__(self, source: Source, db: sqlite3.Connection, idle: IdleTimer) -> None:
        self._source = source
        self._db = db
        self._idle = idle
        self.reason_to_wait: str | None = None
        self._next_check = 0.0
        # A retry that this job sets is for a later one. After a clock that was ahead, no retry time can be trusted.
        clock_was_ahead = history(source.state, source.name).clock_was_ahead()
        self._retries_before = END_OF_TIME if clock_was_ahead else datetime.now(UTC)

    def refill(self) -> int:
        """Add the files that have become due, and return how many there are."""
        if self._must_wait():
            self._source.index.refresh()  # What the reconcile has revoked must show all the same.
            return 0
        rows = ((item.id, hash(item), item.updated_at and item.updated_at.timestamp()) for item in self._due())
        insert = "INSERT OR IGNORE INTO due (id, item_hash, updated_at) VALUES (?, ?, ?)"
        return self._db.executemany(insert, rows).rowcount

    def still_due(self, ids: Sequence[str]) -> list[str]:
        return [item.id for item in self._due(ids)]

    def has_untaken(self) -> bool:
        return not self._must_wait() and self._db.execute("SELECT 1 FROM due WHERE is_taken = 0").fetchone() is not None

    def clear(self) -> None:
        """Forget what was taken, so that whatever is still due can be taken again."""
        self._db.execute("DELETE FROM due")

    def take_ids(self) -> Iterator[str]:
        """Take the newest files first, since those are what people look for."""
        newest = f"SELECT rowid, id FROM due WHERE is_taken = 0 ORDER BY updated_at DESC LIMIT {PAGE_SIZE}"
        while page := self._db.execute(newest).fetchall():
            self._db.executemany("UPDATE due SET is_taken = 1 WHERE rowid = ?", [(rowid,) for rowid, _ in page])
            for _, item_id in page:
                if self._must_wait():
                    return
                yield item_id

    def __iter__(self) -> Iterator[Stored]:
        return load_each(self._source.index, self.take_ids())

    def _must_wait(self) -> bool:
        if not self.reason_to_wait and time.monotonic() >= self._next_check:
            source, self._next_check = self._source, time.monotonic() + PAUSE_CHECK_INTERVAL
            self.reason_to_wait = reason_to_wait(source.state, source.name, source.settings.schedule)
        return self.reason_to_wait is not None

    def _due(self, among: Sequence[str] | None = None) -> Iterator[Item]:
        self._source.index.refresh()
        queue = self._source.index.queue
        for own in queue.due(self._retries_before, list(filter(self._is_outdated, queue.conditions())), among):
            self._idle.reset()
            yield decode_item(own)

    def _is_outdated(self, condition: str) -> bool:
        try:
            return bool(self._source.extractor.dependencies.changed([condition]))
        except TikaInterrupted:  # A job with nothing to read must not fail for want of Tika.
            return False
