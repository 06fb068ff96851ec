"""Joins what the source reports to what the index holds, and derives every item's placement.

`docs/architecture.md` goes through an example of these tables.
"""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from connectors import Expired, Gone, Item, Unknown
from pipelines.depth import MAX_DEPTH
from pipelines.index.schema.document import SyncFields
from sync.model.codec import decode_item, serialize
from sync.model.placement import Placement, Placer, has_same_inheritance

# `item` is the whole `Item` as JSON. The other columns repeat the parts of it that queries need: see `_row`.
COLUMNS = (
    "id, ref, parent, fallback, is_folder, ref_is_path, has_barrier, standalone, is_own, has_access, recheck, log, "
    "version, item"
)
PLACEHOLDERS = ", ".join("?" for _ in COLUMNS.split(", "))
SCHEMA = f"""
    -- The source's latest report of each item, its reports in other feeds, and the refs that it has declared gone.
    CREATE TABLE seen ({COLUMNS}, PRIMARY KEY (id), UNIQUE (ref));
    CREATE TABLE other_feeds ({COLUMNS}, PRIMARY KEY (id, log), UNIQUE (ref, log));
    CREATE TABLE tombstones (ref, log, UNIQUE (ref, log));
    -- The refs that a scan could not check.
    CREATE TABLE unknown (ref PRIMARY KEY);

    -- As much of the index as this job can affect.
    CREATE TABLE stored ({COLUMNS}, place, ancestors, size, held, takedown, PRIMARY KEY (id));
    CREATE INDEX stored_ref ON stored (ref);

    -- The items that exist now, whether reported or unchanged, and where. One that is out of scope has a NULL place.
    CREATE TABLE live ({COLUMNS}, folder_ref, PRIMARY KEY (id), UNIQUE (ref));
    CREATE INDEX live_folder ON live (folder_ref);
    CREATE TABLE placed (id PRIMARY KEY, ref, is_folder, depth, place);
    CREATE INDEX placed_folders ON placed (depth) WHERE is_folder;

    -- The tombstones that count, and the stored items that they remove. One from another feed does not count.
    CREATE VIEW removed AS SELECT ref FROM tombstones v
        WHERE NOT EXISTS (SELECT 1 FROM stored s WHERE s.ref = v.ref AND s.log != v.log);
    CREATE VIEW removed_items AS SELECT id, ref FROM stored s
        WHERE held OR ref IN removed OR EXISTS (SELECT 1 FROM json_each(s.ancestors) WHERE value IN removed);
"""


class Tree:
    """A source's items, each linked to its parent by `ref`, which is an id in some sources and a path in others."""

    def __init__(self, db: sqlite3.Connection, placer: Placer) -> None:
        self.db = db
        self.placer = placer
        db.create_function("place_in", 3, self._place_in, deterministic=True)
        db.create_function("has_same_inheritance", 2, _has_same_inheritance, deterministic=True)

    def add_event(self, event: Item | Gone | Unknown | Expired) -> None:
        """Add what the source reports next. A later event overrides an earlier one."""
        if isinstance(event, Gone):
            self._add_tombstone(event.ref, event.log)
        elif isinstance(event, Unknown):
            self.db.execute("INSERT OR IGNORE INTO unknown VALUES (?)", (event.ref,))
        elif isinstance(event, Expired):  # What the feed said before it expired may be out of date.
            self.db.execute("DELETE FROM seen WHERE log = ?", (event.top.log,))
            self._add_tombstone(event.top.ref, None)
            self._add_item(event.top)
        else:
            self._add_item(event)

    def merge_feeds(self) -> None:
        """Settle items that several feeds report: live beats gone, and known readers beat unknown ones."""
        self.db.execute(
            """REPLACE INTO seen SELECT * FROM other_feeds h WHERE NOT EXISTS (
                SELECT 1 FROM seen n WHERE n.id = h.id AND (n.has_access OR NOT n.standalone OR NOT h.has_access))
               ORDER BY has_access"""
        )

    def add_stored(self, documents: Iterable[SyncFields]) -> None:
        """Add documents that the index holds."""
        insert = f"INSERT OR IGNORE INTO stored VALUES ({PLACEHOLDERS}, ?, ?, ?, ?, ?)"
        self.db.executemany(insert, map(_stored_row, documents))

    def find_live(self, *, after_full_scan: bool) -> None:
        """Fill `live` with the reported items, and the stored ones that still exist though they were not reported.

        After a full scan, that is only those that could not be checked, or lie in a folder that we may not list.
        """
        if not after_full_scan:  # As in `merge_feeds`, but here the better report came to an earlier job.
            self.db.execute(
                """DELETE FROM seen WHERE standalone AND NOT has_access AND id NOT IN (SELECT id FROM removed_items)
                   AND EXISTS (SELECT 1 FROM stored s WHERE s.id = seen.id AND s.has_access AND s.log != seen.log)"""
            )
        self.db.execute("DELETE FROM live")
        self.db.execute("INSERT INTO live SELECT *, NULL FROM seen")
        self.db.execute(
            f"""INSERT OR IGNORE INTO live SELECT {COLUMNS}, NULL FROM stored s
                WHERE id NOT IN (SELECT id FROM seen) AND NOT held AND (
                    (NOT {after_full_scan} AND id NOT IN (SELECT id FROM removed_items)) OR ref IN unknown OR EXISTS (
                        SELECT 1 FROM json_each(s.ancestors) a LEFT JOIN seen n ON n.ref = a.value
                        WHERE n.has_barrier OR a.value IN unknown))"""
        )

    def place_live(self) -> None:
        """Fill `placed`, level by level from the top."""
        self.db.execute(
            """UPDATE live SET folder_ref = coalesce(
                (SELECT ref FROM live f WHERE f.ref = live.parent AND f.is_folder),
                (SELECT ref FROM live f WHERE f.ref = live.fallback AND f.is_folder))"""
        )
        self.db.execute("DELETE FROM placed")
        placed = self.db.execute(
            """INSERT INTO placed SELECT id, ref, is_folder, 0, iif(fallback = '', place_in(NULL, NULL, item), NULL)
               FROM live WHERE folder_ref IS NULL"""
        )
        depth = 0
        # A listing that raced a move can show a cycle. Its items are not reached, and stay as they are for now.
        while placed.rowcount:
            placed = self.db.execute(
                """INSERT INTO placed
                   SELECT n.id, n.ref, n.is_folder, ?1 + 1, iif(p.place IS NULL, NULL, place_in(p.ref, p.place, n.item))
                   FROM placed p JOIN live n ON n.folder_ref = p.ref WHERE p.is_folder AND p.depth = ?1""",
                (depth,),
            )
            depth += 1

    def place_stored(self, place: Callable[[Item, Placement], Placement | None]) -> None:
        """Fill `live` and `placed` from the stored items alone, by giving each a new placement from its old one."""

        def new_place(item: str, before: str) -> str | None:
            after = place(Item.model_validate_json(item), Placement.model_validate_json(before))
            return serialize(after) if after else None

        self.db.create_function("new_place", 2, new_place)
        # The refs are left out, since a held item can have the same ref as the one that took its path.
        self.db.execute(f"INSERT INTO live SELECT {COLUMNS.replace(' ref,', ' NULL,')}, NULL FROM stored")
        self.db.execute(
            """INSERT INTO placed
               SELECT id, ref, is_folder, json_array_length(ancestors), iif(held, place, new_place(item, place))
               FROM stored"""
        )

    def places(self) -> Iterator[tuple[Item, Placement]]:
        for item, place in self.db.execute("SELECT item, place FROM live JOIN placed USING (id) WHERE place NOT NULL"):
            yield Item.model_validate_json(item), Placement.model_validate_json(place)

    def deepest_folders(self) -> Iterator[str]:
        """Yield the paths of the folders that lie so deep that nothing in them is indexed."""
        paths = """SELECT json_extract(place, '$.path') FROM placed
            WHERE is_folder AND depth = ? AND place NOT NULL ORDER BY 1"""
        return (path for (path,) in self.db.execute(paths, (MAX_DEPTH - 1,)))

    def _add_item(self, item: Item) -> None:
        if item.address and not item.is_folder:
            self._add_tombstone(item.address, None)  # A file can take a folder's place with no tombstone.
        self.db.execute("REPLACE INTO other_feeds SELECT * FROM seen WHERE id = ? AND log != ?", (item.id, item.log))
        self.db.execute(f"REPLACE INTO seen VALUES ({PLACEHOLDERS})", _row(item))

    def _add_tombstone(self, ref: str, log: str | None) -> None:
        for table in ("seen", "other_feeds"):
            self.db.execute(f"DELETE FROM {table} WHERE ref = ?1 AND log = coalesce(?2, log)", (ref, log))
            self.db.execute(f"DELETE FROM {table} WHERE ref > ?1 || '/' AND ref < ?1 || '0' AND ref_is_path", (ref,))
        self.db.execute("INSERT OR IGNORE INTO tombstones VALUES (?, ?)", (ref, log))

    def _place_in(self, folder_ref: str | None, folder: str | None, item: str) -> str | None:
        above = _folder_place(folder) if folder else None
        place = self.placer.place(Item.model_validate_json(item), folder_ref, above)
        return serialize(place) if place else None


@lru_cache(8)  # A folder's children come one after another.
def _folder_place(place: str) -> Placement:
    return Placement.model_validate_json(place)


def _row(item: Item) -> tuple[object, ...]:
    """Return an item's values for `COLUMNS`."""
    flags = item.is_folder, item.address is not None, item.barrier is not None, item.standalone, item.is_own
    links = item.id, item.ref, item.parent, item.fallback
    return *links, *flags, item.access is not None, item.recheck, item.log, item.version, serialize(item)


def _stored_row(own: SyncFields) -> tuple[object, ...]:
    is_held = own.held_at is not None
    return *_row(decode_item(own)), own.place, json.dumps(own.ancestors), own.document_size, is_held, own.takedown


def _has_same_inheritance(before: str | None, now: str) -> bool:
    return before is not None and has_same_inheritance(Item.model_validate_json(before), Item.model_validate_json(now))
