"""Keeps take-downs on their files and folders as those move, before any of a plan is written."""

import json
import sqlite3
from collections.abc import Iterator
from itertools import islice

from connectors import Item
from pipelines.index.schema.takedowns import Takedown, Takedowns, Target
from pipelines.index.store.state import State
from sync.model.placement import Placement
from sync.reconcile.plan import Plan
from sync.store.takedowns import change_takedowns, takedowns_of, target_of

MAX_TARGETS = 1000  # Of one take-down. Every search and every write reads them all.

FACTS = "id, is_folder, json_extract(item, '$.identity') AS identity, json_extract(item, '$.name') AS name"
# Pairs each hidden item that has left its place with what it has become: the item with the same identity. Many programs
# save a file as a new one, so failing that, it is any new file with the same name.
FIND_MOVES = f"""
    CREATE TABLE moves AS WITH
        now AS MATERIALIZED (SELECT {FACTS} FROM live WHERE identity NOT NULL),
        was AS MATERIALIZED (SELECT {FACTS}, takedown, ancestors FROM stored WHERE identity NOT NULL),
        departed AS MATERIALIZED (
            SELECT was.id, is_folder, identity, was.name, coalesce(takedown, covering(was.id, ancestors)) AS hidden_by
            FROM was LEFT JOIN now USING (id, identity, is_folder) WHERE now.id IS NULL),
        vanished AS MATERIALIZED (
            SELECT id, name, hidden_by FROM departed WHERE hidden_by NOT NULL AND NOT is_folder
                AND id IN (SELECT id FROM leaving) AND identity NOT IN (SELECT identity FROM now)
            GROUP BY hidden_by, name)
    SELECT departed.id AS old_id, now.id AS new_id, hidden_by FROM departed JOIN now USING (identity, is_folder)
        WHERE hidden_by NOT NULL
    UNION
    SELECT vanished.id, now.id, hidden_by FROM vanished JOIN now USING (name)
        WHERE NOT is_folder AND now.id NOT IN (SELECT id FROM stored) AND identity NOT IN (SELECT identity FROM was)
"""


def follow_takedowns(plan: Plan, state: State, source: str) -> None:
    if not (takedowns := takedowns_of(state, [source])[source]).entries:
        return
    for new_id, old_id in _find_moves(plan.db, takedowns):
        plan.keep_hidden(new_id, old_id)
    follower = _Follower(plan.db)
    if any(follower.follow(entry) != entry for entry in takedowns.entries):
        change_takedowns(state, source, lambda current: map(follower.follow, current))


def _find_moves(db: sqlite3.Connection, takedowns: Takedowns) -> sqlite3.Cursor:
    db.create_function("covering", 2, lambda item_id, ancestors: takedowns.covering(item_id, json.loads(ancestors)))
    db.execute(FIND_MOVES)
    db.execute("CREATE INDEX moves_from ON moves (old_id)")
    db.execute("CREATE INDEX moves_hidden_by ON moves (hidden_by)")
    return db.execute("SELECT new_id, old_id FROM moves")


class _Follower:
    """Brings a take-down's record up to date. That is what hides its files again if the index is made anew."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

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
        moved = """SELECT item, place FROM moves JOIN live ON live.id = new_id JOIN placed USING (id)
            WHERE hidden_by = ? AND place NOT NULL ORDER BY depth"""
        for item, place in self._db.execute(moved, (entry.id,)):
            if folders.isdisjoint(Placement.model_validate_json(place).ancestors):
                yield (target := target_of(Item.model_validate_json(item)))
                if target.is_folder:
                    folders.add(target.ref)

    def _successors(self, target: Target) -> list[Target]:
        """An item that has gone stays a target, in case it comes back."""
        same_id = self._items("live", "id = ?", target.id)
        is_leaving = not same_id and bool(self._items("stored", "id = ?", target.id))
        is_replaced = any(item.identity != target.identity for item in same_id)
        moved = self._items("live", "id IN (SELECT new_id FROM moves WHERE old_id = ?)", target.id)
        if (is_leaving or is_replaced or target.is_gone) and target.version and not target.is_folder:
            self._db.execute("CREATE INDEX IF NOT EXISTS live_version ON live (version)")
            moved += self._items("live", "version = ? AND id NOT IN (SELECT id FROM stored)", target.version)
        found = (target_of(item) for item in (*moved, *same_id) if item.is_folder == target.is_folder)
        return list(found) or [target.model_copy(update={"is_gone": target.is_gone or is_leaving})]

    def _items(self, table: str, condition: str, value: str) -> list[Item]:
        rows = self._db.execute(f"SELECT item FROM {table} WHERE {condition}", (value,))
        return [Item.model_validate_json(row["item"]) for row in rows]
