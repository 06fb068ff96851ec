"""Keeps the bytes that a scan has had to download, until `read` asks for them."""

import shutil
import sqlite3
import tempfile
import threading
from contextlib import suppress

MAX_SIZE = 10_000_000_000


class Spool:
    """A temporary store that drops its oldest entries when it is full. So `read` must be able to download again.

    Its file has no name, and so leaves nothing behind even after a kill.
    """

    def __init__(self) -> None:
        self._db: sqlite3.Connection | None = None
        self._room = 0
        self._lock = threading.Lock()

    def put(self, key: str, data: bytes) -> None:
        with self._lock:
            try:
                db = self._db = self._db or self._open()
                self._room -= len(data) * db.execute("INSERT OR IGNORE INTO spool VALUES (?, ?)", (key, data)).rowcount
                while self._room < 0:
                    self._remove(db, "rowid = (SELECT min(rowid) FROM spool)")
            except sqlite3.OperationalError:  # The disk is full, and the job needs the room more than we do.
                self._close()

    def take(self, key: str) -> bytes | None:
        """Remove an entry and return it, if it is there."""
        with self._lock, suppress(sqlite3.OperationalError):
            return self._remove(self._db, "key = ?", key) if self._db else None
        return None

    def close(self) -> None:
        with self._lock:
            self._close()

    def _open(self) -> sqlite3.Connection:
        db = sqlite3.connect("", check_same_thread=False, isolation_level=None)
        db.executescript("PRAGMA journal_mode = OFF; CREATE TABLE spool (key PRIMARY KEY, data)")
        self._room = min(MAX_SIZE, shutil.disk_usage(tempfile.gettempdir()).free // 4)
        return db

    def _remove(self, db: sqlite3.Connection, condition: str, *values: str) -> bytes | None:
        for (data,) in db.execute(f"DELETE FROM spool WHERE {condition} RETURNING data", values).fetchall():
            self._room += len(data)
            return bytes(data)
        return None

    def _close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None
