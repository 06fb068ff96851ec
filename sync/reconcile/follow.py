"""Keeps take-downs on their files and folders as those move, before any of a plan is written."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from connectors import Item
from pipelines.index.schema.takedowns import Takedown, Takedowns, Target
from pipelines.index.store.state import State
from sync.model.placement import Placement
from sync.store.takedowns import change_takedowns, takedowns_of, target_of

IDENTITY = "json_extract(item, '$.identity')"
MAX_TARGETS = 1000  # Of one take-down. Every search and every write reads them all.


def follow_takedowns(db: sqlite3.Connection, state: State, source: str) -> None:
    """`db` has the tables of a tree and its plan."""
    takedowns = takedowns_of(state, [source])[source]
    follower = _Follower(db, _moved_contents(db, takedowns) if takedowns.entries else {})
    if any(follower.follow(entry) != entry for entry in takedowns.entries):
        change_takedowns(state, source, lambda current: map(follower.follow, current))


def _moved_contents(db: sqlite3.Connection, takedowns: Takedowns) -> dict[str, list[str]]:
    """Return the new ids of the items that have moved with a hidden folder or out of it, shallowest first.

    They are listed by the take-down's id. An inode alone is not proof, since a new file may get a deleted one's.
    """
    db.execute(f"CREATE INDEX IF NOT EXISTS live_identity ON live ({IDENTITY})")
    rows = db.execute(
        """SELECT n.id, s.ancestors FROM leaving CROSS JOIN stored s USING (id)
                CROSS JOIN live n ON json_extract(n.item, '$.identity') = json_extract(s.item, '$.identity')
                JOIN placed p ON p.id = n.id
            WHERE json_extract(s.item, '$.identity') != '' AND p.place NOT NULL AND (
                n.version = nullif(s.version, '') OR json_extract(n.item, '$.name') = json_extract(s.item, '$.name'))
            ORDER BY p.depth"""
    )
    moved = defaultdict(list)
    for new_id, ancestors in rows:
        if takedown_id := takedowns.covering("", json.loads(ancestors)):
            moved[takedown_id].append(new_id)
    return moved


class _Follower:
    def __init__(self, db: sqlite3.Connection, moved_contents: dict[str, list[str]]) -> None:
        self._db = db
        self._moved_contents = moved_contents

    def follow(self, entry: Takedown) -> Takedown:
        successors = [new for target in entry.targets for new in self._successors(target)]
        room = max(MAX_TARGETS - len(successors), 0)
        targets = tuple(dict.fromkeys([*successors, *islice(self._moved_out(entry, successors), room)]))
        row = self._db.execute("SELECT place FROM placed WHERE id = ? AND place NOT NULL", (targets[0].id,)).fetchone()
        path = Placement.model_validate_json(row["place"]).path if row else entry.path
        return entry.model_copy(update={"targets": targets, "path": path})

    def _moved_out(self, entry: Takedown, targets: list[Target]) -> Iterator[Target]:
        """Yield what has left a hidden folder, and must be followed by itself from now on."""
        folders = {target.ref for target in targets if target.is_folder}
        for item_id in self._moved_contents.get(entry.id, ()):
            row = self._db.execute("SELECT item, place FROM live JOIN placed USING (id) WHERE id = ?", (item_id,))
            item, place = row.fetchone()
            if folders.isdisjoint(Placement.model_validate_json(place).ancestors):
                yield (target := target_of(Item.model_validate_json(item)))
                if target.is_folder:
                    folders.add(target.ref)

    def _successors(self, target: Target) -> list[Target]:
        """An item that has gone stays a target, in case it comes back."""
        same_id = self._items("live", "id = ?", target.id)
        is_leaving = not same_id and bool(self._items("stored", "id = ?", target.id))
        is_replaced = any(item.identity != target.identity for item in same_id)
        moved = list(self._moved(target, is_leaving or is_replaced))
        found = (target_of(item) for item in (*moved, *same_id) if item.is_folder == target.is_folder)
        return list(found) or [target.model_copy(update={"is_gone": target.is_gone or is_leaving})]

    def _moved(self, target: Target, has_just_left: bool) -> Iterator[Item]:
        """An identity counts only in the job that misses the item, since a disk soon gives an inode to another."""
        if not (has_just_left or target.is_gone):
            return
        self._db.execute("CREATE INDEX IF NOT EXISTS live_version ON live (version)")
        if target.version and not target.is_folder:
            yield from self._items("live", "version = ? AND id NOT IN (SELECT id FROM stored)", target.version)
        if has_just_left and target.identity:
            yield from self._items("live", f"{IDENTITY} = ?", target.identity)
            yield from self._in_moved_folder(target)

    def _in_moved_folder(self, target: Target) -> Iterator[Item]:
        """Many programs save a file as a new one, which then has only its name and its folder in common with it."""
        for before in self._items("stored", "id = ?", target.id):
            for folder in self._items("stored", "ref = ? AND is_folder", before.parent):
                for moved in self._items("live", f"{IDENTITY} = ? AND is_folder", folder.identity):
                    yield from self._items(
                        "live", "folder_ref = ? AND json_extract(item, '$.name') = ?", moved.ref, before.name
                    )

    def _items(self, table: str, condition: str, *values: str | None) -> list[Item]:
        rows = self._db.execute(f"SELECT item FROM {table} WHERE {condition}", values)
        return [Item.model_validate_json(row["item"]) for row in rows]
