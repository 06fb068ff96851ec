"""The files whose text is due. The index is the queue: this is a job's ordered copy of it."""

import sqlite3
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from connectors import Item
from pipelines.extract import TikaInterrupted
from pipelines.index.store.documents import Stored
from sync.fill.stall import IdleTimer
from sync.report import history
from sync.source import Source
from sync.store.scratch import batched

SCHEMA = """
    CREATE TABLE due (id, facts, updated_at, is_taken DEFAULT 0, UNIQUE (id, facts));
    CREATE INDEX due_next ON due (is_taken, updated_at DESC);
"""
PAGE_SIZE = 200
END_OF_TIME = datetime(9999, 1, 1, tzinfo=UTC)


class Backlog:
    def __init__(self, source: Source, db: sqlite3.Connection, idle: IdleTimer) -> None:
        self._source = source
        self._db = db
        self._idle = idle
        # A retry that this job sets is for a later one. After a clock that was ahead, no retry time can be trusted.
        clock_was_ahead = history(source.state, source.name).clock_was_ahead()
        self._retries_before = END_OF_TIME if clock_was_ahead else datetime.now(UTC)

    def refill(self) -> int:
        """Return how many files are newly due. A file is taken once for each state it is in, so a fill always ends."""
        rows = ((item.id, hash(item), item.updated_at and item.updated_at.timestamp()) for item in self._due())
        return self._db.executemany("INSERT OR IGNORE INTO due (id, facts, updated_at) VALUES (?, ?, ?)", rows).rowcount

    def among(self, ids: Sequence[str]) -> list[str]:
        """Those that are still due."""
        return [item.id for item in self._due(ids)]

    def _due(self, among: Sequence[str] | None = None) -> Iterator[Item]:
        index = self._source.index
        index.refresh()
        for record in index.due(self._retries_before, list(filter(self._is_outdated, index.conditions())), among):
            self._idle.reset()
            yield Item.model_validate_json(record["item"])

    def _is_outdated(self, condition: str) -> bool:
        try:
            return bool(self._source.extractor.circumstances.changed([condition]))
        except TikaInterrupted:  # A job with nothing to read does not need it.
            return False

    def has_untaken(self) -> bool:
        return self._db.execute("SELECT 1 FROM due WHERE is_taken = 0").fetchone() is not None

    def forget(self) -> None:
        """So that whatever is still due can be taken again."""
        self._db.execute("DELETE FROM due")

    def ids(self) -> Iterator[str]:
        """Newest first, since that is what people look for."""
        newest = f"SELECT rowid, id FROM due WHERE is_taken = 0 ORDER BY updated_at DESC LIMIT {PAGE_SIZE}"
        while page := self._db.execute(newest).fetchall():
            self._db.executemany("UPDATE due SET is_taken = 1 WHERE rowid = ?", [(rowid,) for rowid, _ in page])
            yield from (item_id for _, item_id in page)

    def __iter__(self) -> Iterator[Stored]:
        for ids in batched(self.ids(), PAGE_SIZE):
            yield from self._source.index.each(ids)
