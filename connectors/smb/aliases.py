"""Finds the files that a scan meets under several paths. Samba shows a symbolic link as the file that it leads to."""

import sqlite3
from collections.abc import Iterator
from functools import reduce

from pydantic import TypeAdapter

from connectors import Access, Item
from connectors.smb.access import common_grants

ITEMS = TypeAdapter(list[Item])


class Aliases:
    """Only those who may pass the folders above a link's target can open it, and nothing tells which path is the link.

    So each path gets only the readers that all of them have.
    """

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript("PRAGMA journal_mode = OFF; CREATE TABLE files (file, item)")

    def add(self, file: Item) -> None:
        self._db.execute("INSERT INTO files VALUES (?, ?)", (file.version, file.model_dump_json(exclude_defaults=True)))

    def narrowed(self) -> Iterator[Item]:
        """Yield again each file that loses readers by this."""
        repeated = "SELECT json_group_array(json(item)) FROM files GROUP BY file HAVING count(*) > 1"
        for (items,) in self._db.execute(repeated):
            files = ITEMS.validate_json(items)
            common = reduce(_intersection, (file.access or Access() for file in files))
            yield from (file.model_copy(update={"access": common}) for file in files if file.access != common)

    def close(self) -> None:
        self._db.close()


def _intersection(a: Access, b: Access) -> Access:
    return Access(grants=common_grants(a.grants, b.grants), denies=a.denies | b.denies)
