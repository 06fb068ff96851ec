"""Extracts the same bytes only once."""

import sqlite3
import threading
from collections.abc import Callable
from weakref import WeakValueDictionary

from pipelines.extract import Content
from sync.model.document import Document, ExtractionResult, same_bytes
from sync.source import Source

SCHEMA = "CREATE TABLE written (key PRIMARY KEY, id) WITHOUT ROWID;"


class ContentCache:
    """Content by its `extraction.key`: on its way to the index, written by this job, or written by an earlier one."""

    def __init__(self, source: Source, db: sqlite3.Connection) -> None:
        self._index, self._extractor = source.index, source.extractor
        self._db = db
        self._has_earlier = self._index.has_extractions()  # Spares a first sync one search for each file.
        self._unwritten: dict[str, Content] = {}
        self._key_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def get(self, key: str, extract: Callable[[], Content]) -> Content:
        with self._lock:
            key_lock = self._key_locks.setdefault(key, threading.Lock())
        with key_lock:
            content = self._unwritten[key] = self._unwritten.get(key) or self._stored(key) or extract()
        return content

    def own(self, document: Document) -> ExtractionResult | None:
        """A file's reading with its text, if only settings have changed since."""
        if document.pending or not document.reading or document.reading.retry_at:
            return None
        for stored in self._index.get([document.item.id], with_body=True).values():
            current = Document.from_json(stored.source)
            if not current.pending and same_bytes(document.item, current.item):
                return current.reading if current.reading and not current.reading.has_lost_body else None
        return None

    def was_written(self, key: str, item_id: str) -> None:
        with self._lock:
            self._db.execute("INSERT OR REPLACE INTO written VALUES (?, ?)", (key, item_id))
        self._unwritten.pop(key, None)

    def _stored(self, key: str) -> Content | None:
        with self._lock:
            ids = self._db.execute("SELECT id FROM written WHERE key = ?", (key,)).fetchone()
        if ids:  # By id, since a search would miss it until the next refresh.
            source = next((stored.source for stored in self._index.get(ids, with_body=True).values()), None)
        else:
            source = self._index.extracted_as(key) if self._has_earlier else None
        reading = Document.from_json(source).reading if source else None
        is_of_use = reading and reading.key == key and not reading.has_lost_body
        return self._extractor.revised(reading.content) if reading and is_of_use else None
