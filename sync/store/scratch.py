"""Room on disk for whatever grows with the source."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import TypeVar

from sync.errors import SyncError

T = TypeVar("T")


@contextmanager
def scratch(schema: str) -> Iterator[sqlite3.Connection]:
    """A database with no name, of which nothing is left even after a kill."""
    try:
        with closing(sqlite3.connect("", check_same_thread=False, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            db.executescript(f"PRAGMA journal_mode = OFF; {schema}")
            db.execute("BEGIN")  # Never committed, since a commit after each statement is all cost.
            yield db
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
            raise
        raise SyncError(f"Cannot use the temporary folder ({error}). Make room there, or set TMPDIR.") from error


def batched(values: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(values)
    while batch := list(islice(iterator, size)):
        yield batch
