"""Joins what the source reports to what the index holds, and derives every item's place."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from connectors import Gone, Item
from pipelines.depth import MAX_DEPTH
from pipelines.index.cluster import Json
from sync.model.document import serialize, stored_size
from sync.model.placement import Placement, Placer, has_same_inheritance

FACTS = "id, ref, parent, fallback, is_folder, by_path, barred, standalone, is_own, known, recheck, log, version, item"
SLOTS = ", ".join("?" for _ in FACTS.split(", "))
SCHEMA = f"""
    -- The source's latest word on each item, and the refs that it has declared gone.
    CREATE TABLE seen ({FACTS}, PRIMARY KEY (id), UNIQUE (ref));
    CREATE TABLE shadowed ({FACTS}, PRIMARY KEY (id, log), UNIQUE (ref, log));  -- Its word in other logs.
    CREATE TABLE vacated (ref, log, UNIQUE (ref, log));

    -- As much of the index as this job can affect.
    CREATE TABLE stored ({FACTS}, place, ancestors, size, held, PRIMARY KEY (id));
    CREATE INDEX stored_ref ON stored (ref);

    -- What is in the source, by its word or its silence, and where. What is out of scope has no place.
    CREATE TABLE live ({FACTS}, holder, PRIMARY KEY (id), UNIQUE (ref));
    CREATE INDEX live_holder ON live (holder);
    CREATE TABLE placed (id PRIMARY KEY, ref, is_folder, depth, place);
    CREATE INDEX placed_folders ON placed (depth) WHERE is_folder;

    -- A removal from one log says nothing about an item that we hold under another.
    CREATE VIEW void AS SELECT ref FROM vacated v
        WHERE NOT EXISTS (SELECT 1 FROM stored s WHERE s.ref = v.ref AND s.log != v.log);
    CREATE VIEW voided AS SELECT id, ref FROM stored s
        WHERE held OR ref IN void OR EXISTS (SELECT 1 FROM json_each(s.ancestors) WHERE value IN void);
"""


class Tree:
    """Items hang from their parents by `ref`, which is an id in some sources and a path in others."""

    def __init__(self, db: sqlite3.Connection, placer: Placer) -> None:
        self.db = db
        self.placer = placer
        db.create_function("place_in", 3, self._place_in, deterministic=True)
        db.create_function("has_same_inheritance", 2, _has_same_inheritance, deterministic=True)

    def add_event(self, event: Item | Gone) -> None:
        """Take in the source's next word. Order matters."""
        if isinstance(event, Gone):
            self._vacate(event.ref, event.log)
            return
        if event.address and not event.is_folder:
            self._vacate(event.address, None)  # A file can take a folder's place with no tombstone.
        self.db.execute("REPLACE INTO shadowed SELECT * FROM seen WHERE id = ? AND log != ?", (event.id, event.log))
        self.db.execute(f"REPLACE INTO seen VALUES ({SLOTS})", _row(event))

    def merge_feeds(self) -> None:
        """Within a log the latest word wins. Across logs, live beats gone, and known readers beat unknown."""
        self.db.execute(
            """REPLACE INTO seen SELECT * FROM shadowed h WHERE NOT EXISTS (
                SELECT 1 FROM seen n WHERE n.id = h.id AND (n.known OR NOT n.standalone OR NOT h.known))
               ORDER BY known"""
        )

    def remember(self, records: Iterable[Json]) -> None:
        """Take in documents of the index, by their `sync` fields."""
        self.db.executemany(
            f"INSERT OR IGNORE INTO stored VALUES ({SLOTS}, ?, ?, ?, ?)",
            (
                (
                    *_row(Item.model_validate_json(r["item"])),
                    r["place"],
                    json.dumps(r["ancestors"]),
                    stored_size(r),
                    "held_at" in r,
                )
                for r in records
            ),
        )

    def find_live(self, *, everything_was_seen: bool) -> None:
        """Work out which stored items outlive the source's silence. Those in a folder that we are denied always do."""
        if not everything_was_seen:  # As in `weigh_logs`, but the better word is an earlier job's.
            self.db.execute(
                """DELETE FROM seen WHERE standalone AND NOT known AND id NOT IN (SELECT id FROM voided)
                   AND EXISTS (SELECT 1 FROM stored s WHERE s.id = seen.id AND s.known AND s.log != seen.log)"""
            )
        self.db.execute("DELETE FROM live")
        self.db.execute("INSERT INTO live SELECT *, NULL FROM seen")
        self.db.execute(
            f"""INSERT OR IGNORE INTO live SELECT {FACTS}, NULL FROM stored s
                WHERE id NOT IN (SELECT id FROM seen) AND NOT held AND (
                    (NOT {everything_was_seen} AND id NOT IN (SELECT id FROM voided)) OR EXISTS (
                        SELECT 1 FROM json_each(s.ancestors) a JOIN seen n ON n.ref = a.value WHERE n.barred))"""
        )

    def place_live(self) -> None:
        self.db.execute(
            """UPDATE live SET holder = coalesce(
                (SELECT ref FROM live f WHERE f.ref = live.parent AND f.is_folder),
                (SELECT ref FROM live f WHERE f.ref = live.fallback AND f.is_folder))"""
        )
        self.db.execute("DELETE FROM placed")
        placed = self.db.execute(
            """INSERT INTO placed SELECT id, ref, is_folder, 0, iif(fallback = '', place_in(NULL, NULL, item), NULL)
               FROM live WHERE holder IS NULL"""
        )
        depth = 0
        # A listing that raced a move can show a cycle. Its items are not reached, and stay as they are for now.
        while placed.rowcount:
            placed = self.db.execute(
                """INSERT INTO placed
                   SELECT n.id, n.ref, n.is_folder, ?1 + 1, iif(p.place IS NULL, NULL, place_in(p.ref, p.place, n.item))
                   FROM placed p JOIN live n ON n.holder = p.ref WHERE p.is_folder AND p.depth = ?1""",
                (depth,),
            )
            depth += 1

    def place_stored(self, place: Callable[[Item, Placement], Placement | None]) -> None:
        """With no word from the source: every stored item lives on, and gets a new place from its old one."""

        def new_place(item: str, before: str) -> str | None:
            after = place(Item.model_validate_json(item), Placement.model_validate_json(before))
            return serialize(after) if after else None

        self.db.create_function("new_place", 2, new_place)
        # With no refs, since a held item can have the same as the one that took its path.
        self.db.execute(f"INSERT INTO live SELECT {FACTS.replace(' ref,', ' NULL,')}, NULL FROM stored")
        self.db.execute(
            """INSERT INTO placed
               SELECT id, ref, is_folder, json_array_length(ancestors), iif(held, place, new_place(item, place))
               FROM stored"""
        )

    def places(self) -> Iterator[tuple[Item, Placement]]:
        for item, place in self.db.execute("SELECT item, place FROM live JOIN placed USING (id) WHERE place NOT NULL"):
            yield Item.model_validate_json(item), Placement.model_validate_json(place)

    def deepest_folders(self) -> Iterator[str]:
        """The paths of those that lie so deep that nothing in them has a place."""
        paths = """SELECT json_extract(place, '$.path') FROM placed
            WHERE is_folder AND depth = ? AND place NOT NULL ORDER BY 1"""
        return (path for (path,) in self.db.execute(paths, (MAX_DEPTH - 1,)))

    def _vacate(self, ref: str, log: str | None) -> None:
        for table in ("seen", "shadowed"):
            self.db.execute(f"DELETE FROM {table} WHERE ref = ?1 AND log = coalesce(?2, log)", (ref, log))
            self.db.execute(f"DELETE FROM {table} WHERE ref > ?1 || '/' AND ref < ?1 || '0' AND by_path", (ref,))
        self.db.execute("INSERT OR IGNORE INTO vacated VALUES (?, ?)", (ref, log))

    def _place_in(self, folder_ref: str | None, folder: str | None, item: str) -> str | None:
        above = _folder_place(folder) if folder else None
        place = self.placer.place(Item.model_validate_json(item), folder_ref, above)
        return serialize(place) if place else None


@lru_cache(8)  # A folder's children come one after another.
def _folder_place(packed_place: str) -> Placement:
    return Placement.model_validate_json(packed_place)


def _row(item: Item) -> tuple[object, ...]:
    flags = item.is_folder, item.address is not None, item.barrier is not None, item.standalone, item.is_own
    links = item.id, item.ref, item.parent, item.fallback
    return *links, *flags, item.access is not None, item.recheck, item.log, item.version, serialize(item)


def _has_same_inheritance(before: str | None, now: str) -> bool:
    return before is not None and has_same_inheritance(Item.model_validate_json(before), Item.model_validate_json(now))
