"""Counts the files that a dry run would add by their folder and by their type."""

import posixpath
import sqlite3
from collections.abc import Iterable

from pydantic import BaseModel

from sync.report import Tally

MAX_PARTS = 15
NO_EXTENSION = "(none)"


class Part(BaseModel):
    name: str
    files: int
    bytes: int


class Breakdown(Tally):
    """Each list has the largest parts, by their bytes."""

    by_folder: list[Part]
    """The folders just below the one that holds all of the files."""
    by_type: list[Part]


def break_down(tally: Tally, files: Iterable[tuple[str, int | None]], db: sqlite3.Connection) -> Breakdown:
    """`files` has each one's path and size, and `db` is a scratch database."""
    db.execute("CREATE TABLE added (folder, type, size)")
    rows = (
        (posixpath.dirname(path), posixpath.splitext(path)[1].lower() or NO_EXTENSION, size) for path, size in files
    )
    db.executemany("INSERT INTO added VALUES (?, ?, ?)", rows)
    top = posixpath.commonpath(list(db.execute("SELECT min(folder || '/'), max(folder || '/') FROM added").fetchone()))
    depth = len(top.rstrip("/").split("/"))
    db.create_function("below_top", 1, lambda folder: "/".join(folder.split("/")[: depth + 1]))

    def largest(name: str) -> list[Part]:
        parts = f"SELECT {name} AS name, count(*) AS files, coalesce(sum(size), 0) AS bytes FROM added GROUP BY 1"
        return [Part(**row) for row in db.execute(f"{parts} ORDER BY bytes DESC, files DESC, name LIMIT {MAX_PARTS}")]

    return Breakdown(**dict(tally), by_folder=largest("below_top(folder)"), by_type=largest("type"))
