"""Keeps the same bytes from being extracted twice."""

import sqlite3
import threading
from collections.abc import Callable
from weakref import WeakValueDictionary

from pipelines.extract.content import Content
from sync.model.codec import decode
from sync.model.document import Document, ExtractionResult, same_bytes
from sync.source import Source
from sync.store.loader import load

SCHEMA = "CREATE TABLE written (key PRIMARY KEY, id) WITHOUT ROWID;"
KEYS_FOR_A_SEARCH = 200
"""Listing so many keys takes about as long as one search. All are listed once the searches have cost that much."""


class ContentCache:
    """Finds content by its `extraction.key`: on its way to the index, or written by this job or an earlier one."""

    def __init__(self, source: Source, db: sqlite3.Connection) -> None:
        self._index, self._extractor = source.index, source.extractor
        self._db = db
        self._unlisted = self._index.count_extractions()
        """How many keys from earlier jobs are not in the table, and so take a search to find."""
        self._searches = 0
        self._unwritten: dict[str, Content] = {}
        self._key_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def get(self, key: str, extract: Callable[[], Content]) -> Content:
        """Return the content for this key, and call `extract` only if there is none. Other threads wait for that."""
        with self._lock:
            key_lock = self._key_locks.setdefault(key, threading.Lock())
        with key_lock:
            content = self._unwritten[key] = self._unwritten.get(key) or self._stored(key) or extract()
        return content

    def own_result(self, document: Document) -> ExtractionResult | None:
        """Return a file's own stored result with its text, if it is due only because settings have changed."""
        if document.pending or not document.result or document.result.retry_at:
            return None
        current = self._load(document.item.id)
        if not current or current.pending or not same_bytes(document.item, current.item):
            return None
        return current.result if current.result and not current.result.has_lost_body else None

    def mark_written(self, key: str, item_id: str) -> None:
        """Note the document that now holds this content, and free the memory that it took."""
        with self._lock:
            self._db.execute("INSERT OR REPLACE INTO written VALUES (?, ?)", (key, item_id))
        self._unwritten.pop(key, None)

    def _stored(self, key: str) -> Content | None:
        with self._lock:
            self._searches += 1
            if 0 < self._unlisted <= self._searches * KEYS_FOR_A_SEARCH:
                self._db.executemany("INSERT OR IGNORE INTO written VALUES (?, ?)", self._index.scan_extraction_keys())
                self._unlisted = 0
            needs_a_search = self._unlisted > 0
            written = self._db.execute("SELECT id FROM written WHERE key = ?", (key,)).fetchone()
        document = None
        if written:  # It is loaded by its id, since a search would miss it until the next refresh.
            document = self._load(written["id"])
        elif needs_a_search and (found := self._index.with_extraction_key(key)):
            document = decode(found)
        if not (document and (result := document.result)) or result.key != key or result.has_lost_body:
            return None
        return self._extractor.revised(result.content)

    def _load(self, item_id: str) -> Document | None:
        stored = load(self._index, [item_id], with_body=True).get(item_id)
        return stored.document if stored else None
