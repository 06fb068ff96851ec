"""Joins what the source reports to what the index holds, and derives every item's place."""

import json
import sqlite3
from collections.abc import Iterable, Iterator

from connectors import Gone, Item
from pipelines.index.cluster import Json
from sync.document import packed
from sync.place import TOP, Place, passes_on_the_same

SCHEMA = """
    -- The source's latest word on each item, and the refs that it has declared gone.
    CREATE TABLE seen (id PRIMARY KEY, ref UNIQUE, parent, is_folder, by_path, barred, log, version, item);
    CREATE TABLE vacated (ref, log, UNIQUE (ref, log));

    -- As much of the index as this job can affect, and those of its items that stay without a word from the source.
    CREATE TABLE stored (
        id PRIMARY KEY, ref, parent, is_folder, by_path, barred, log, version, item, place, ancestors, text_length
    );
    CREATE INDEX stored_ref ON stored (ref);
    CREATE TABLE kept (id PRIMARY KEY, ref UNIQUE, parent, is_folder, by_path, barred, log, version, item);

    CREATE TABLE placed (id PRIMARY KEY, ref, is_folder, depth, place);
    CREATE INDEX placed_folders ON placed (depth) WHERE is_folder;

    CREATE TABLE asked (question, subject NOT NULL, UNIQUE (question, subject));

    -- A removal from one log says nothing about an item that we hold under another.
    CREATE VIEW void AS SELECT ref FROM vacated v
        WHERE NOT EXISTS (SELECT 1 FROM stored s WHERE s.ref = v.ref AND s.log != v.log);
    CREATE VIEW voided AS SELECT id, ref FROM stored s
        WHERE ref IN void OR EXISTS (SELECT 1 FROM json_each(s.ancestors) WHERE value IN void);
"""
COLUMNS = "id, ref, parent, is_folder, by_path, barred, log, version, item"


class Tree:
    """Items hang from their parents by `ref`, which is an id in some sources and a path in others.

    Methods that yield subjects to look into yield each one once, so a caller can repeat them until none is left.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.create_function("child_place", 2, _child_place, deterministic=True)
        db.create_function("passes_on_the_same", 2, _passes_on_the_same, deterministic=True)

    def hear(self, event: Item | Gone) -> None:
        """Take in the source's next word. Order matters."""
        if isinstance(event, Gone):
            self._vacate(event.ref, event.log)
            return
        if event.address and not event.is_folder:
            self._vacate(event.address, None)  # A file can take a folder's place with no tombstone.
        self._db.execute("INSERT OR REPLACE INTO seen VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", _row(event))

    def remember(self, records: Iterable[Json]) -> None:
        """Take in documents of the index, by their `sync` fields."""
        self._db.executemany(
            "INSERT OR IGNORE INTO stored VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (*_row(Item.model_validate_json(r["item"])), r["place"], json.dumps(r["ancestors"]), r["text_length"])
                for r in records
            ),
        )

    def ids_to_load(self) -> Iterator[str]:
        return self._new("id", "SELECT id FROM seen")

    def refs_to_load(self) -> Iterator[str]:
        """Whatever has lost its place to another, and every folder on the way to the top."""
        return self._new(
            "ref",
            """SELECT ref FROM vacated UNION SELECT ref FROM seen WHERE by_path
               UNION SELECT parent FROM seen UNION SELECT parent FROM stored""",
        )

    def subtrees_to_load(self, *, trust_folders: bool) -> Iterator[str]:
        """The folders whose descendants may be affected. After a broken job, an unchanged folder proves nothing."""
        changed = f"""FROM seen n LEFT JOIN stored s USING (id) WHERE n.is_folder AND NOT
            ({trust_folders} AND s.ref IS n.ref AND passes_on_the_same(s.item, n.item))"""
        return self._new("subtree", f"SELECT ref FROM void UNION SELECT n.ref {changed} UNION SELECT s.ref {changed}")

    def folders_to_scan(self) -> Iterator[Item]:
        """The topmost folders of whose contents the index is no good record."""
        arrived = """SELECT ref, parent, item FROM seen n WHERE is_folder AND NOT barred
            AND NOT EXISTS (SELECT 1 FROM asked WHERE question = 'scan' AND subject = n.ref)
            AND (id IN (SELECT id FROM voided) OR NOT EXISTS (
                SELECT 1 FROM stored s WHERE (s.id, s.ref, s.log, s.barred) = (n.id, n.ref, n.log, 0)))"""
        topmost = f"""WITH arrived AS MATERIALIZED ({arrived})
            SELECT ref FROM arrived WHERE parent IS NULL OR parent NOT IN (SELECT ref FROM arrived)"""
        for ref in self._new("scan", topmost):
            if row := self._db.execute("SELECT item FROM seen WHERE ref = ?", (ref,)).fetchone():
                yield Item.model_validate_json(row[0])

    def needs_no_scan(self, folder: Item) -> None:
        self._db.execute("INSERT OR IGNORE INTO asked VALUES ('scan', ?)", (folder.ref,))

    def keep_unmentioned(self, *, everything_was_seen: bool) -> None:
        """Work out which stored items outlive the source's silence. Those in a folder that we are denied always do."""
        self._db.execute("DELETE FROM kept")
        self._db.execute(
            f"""INSERT OR IGNORE INTO kept SELECT {COLUMNS} FROM stored s
                WHERE id NOT IN (SELECT id FROM seen) AND ref NOT IN (SELECT ref FROM seen) AND (
                    (NOT {everything_was_seen} AND id NOT IN (SELECT id FROM voided)) OR EXISTS (
                        SELECT 1 FROM json_each(s.ancestors) a JOIN seen n ON n.ref = a.value WHERE n.barred))"""
        )

    def refs_to_look_up(self) -> Iterator[str]:
        """Folders that a path runs through but no entry names, and items last seen in a folder that has since gone."""
        return self._new(
            "look up",
            """SELECT iif(by_path, parent, ref) FROM seen
                WHERE parent NOT IN (SELECT ref FROM seen) AND parent NOT IN (SELECT ref FROM kept)
                AND (by_path OR parent IN void OR parent IN (SELECT ref FROM voided))""",
        )

    def place_all(self) -> None:
        """From here on `seen` is all that should be in the index, and `placed` says where."""
        self._db.execute("INSERT INTO seen SELECT * FROM kept")
        self._db.execute("CREATE INDEX seen_parent ON seen (parent)")
        placed = self._db.execute(
            """INSERT INTO placed SELECT id, ref, is_folder, 0, child_place(NULL, item) FROM seen
               WHERE parent IS NULL OR parent NOT IN (SELECT ref FROM seen WHERE is_folder)"""
        )
        depth = 0
        # A listing that raced a move can show a cycle. Its items are not reached, and stay as they are for now.
        while placed.rowcount:
            placed = self._db.execute(
                """INSERT INTO placed SELECT n.id, n.ref, n.is_folder, ?1 + 1, child_place(p.place, n.item)
                   FROM placed p JOIN seen n ON n.parent = p.ref WHERE p.is_folder AND p.depth = ?1""",
                (depth,),
            )
            depth += 1

    def _vacate(self, ref: str, log: str | None) -> None:
        self._db.execute("DELETE FROM seen WHERE ref = ?1 AND log = coalesce(?2, log)", (ref, log))
        self._db.execute("DELETE FROM seen WHERE ref > ?1 || '/' AND ref < ?1 || '0' AND by_path", (ref,))
        self._db.execute("INSERT OR IGNORE INTO vacated VALUES (?, ?)", (ref, log))

    def _new(self, question: str, subjects: str) -> Iterator[str]:
        last = "SELECT coalesce(max(rowid), 0) FROM asked"
        (before,) = self._db.execute(last).fetchone()
        self._db.execute(f"INSERT OR IGNORE INTO asked SELECT ?, * FROM ({subjects})", (question,))
        (after,) = self._db.execute(last).fetchone()
        new = "SELECT subject FROM asked WHERE rowid > ? AND rowid <= ?"
        return (subject for (subject,) in self._db.execute(new, (before, after)))


def _row(item: Item) -> tuple[object, ...]:
    by_path, barred = item.address is not None, item.barrier is not None
    return item.id, item.ref, item.parent, item.is_folder, by_path, barred, item.log, item.version, packed(item)


def _child_place(parent: str | None, item: str) -> str:
    return packed((Place.model_validate_json(parent) if parent else TOP).of_child(Item.model_validate_json(item)))


def _passes_on_the_same(before: str | None, now: str) -> bool:
    return before is not None and passes_on_the_same(Item.model_validate_json(before), Item.model_validate_json(now))
