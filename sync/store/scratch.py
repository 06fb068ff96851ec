"""A temporary SQLite database, for whatever grows with the source and so must not be kept in memory."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from sync.errors import SyncError


@contextmanager
def scratch(schema: str) -> Iterator[sqlite3.Connection]:
    """Open a database that has no name, and so leaves nothing behind even after a kill."""
    try:
        with closing(sqlite3.connect("", check_same_thread=False, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            db.executescript(f"PRAGMA journal_mode = OFF; {schema}")
            db.execute("BEGIN")  # It is never committed, since a commit after each statement would only cost time.
            yield db
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
            raise
        raise SyncError(f"Cannot use the temporary folder ({error}). Make room there, or set TMPDIR.") from error
