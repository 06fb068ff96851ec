"""Reads SQLite databases, which Tika's standard server leaves out."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from typing import IO

# A view or a virtual table would run the file's own code.
TABLES = "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0 AND name NOT GLOB 'sqlite_*'"
PADDING = re.compile(r"\s{2,}")


def read(file: IO[bytes], max_characters: int) -> str:
    """The text of every table, a row to a line, without its blobs."""
    image = bytearray(file.read())
    image[18:20] = b"\1\1"  # Switch off write-ahead mode, which needs other files beside the database.
    lines = []
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(image)
        database.text_factory = lambda text: text.decode(errors="replace")
        database.execute("PRAGMA trusted_schema = OFF")
        for padded in _lines(database):
            lines.append(line := PADDING.sub(" ", padded))
            if (max_characters := max_characters - len(line)) < 0:
                break
    return "\n".join(lines)


def _lines(database: sqlite3.Connection) -> Iterator[str]:
    for (table,) in database.execute(TABLES).fetchall():
        rows = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
        yield "\t".join([table, *(column[0] for column in rows.description)])
        for row in rows:
            yield "\t".join(str(cell) for cell in row if not isinstance(cell, bytes | None))
