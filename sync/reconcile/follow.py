"""Keeps take-downs on their files and folders as those move, before any of a plan is written."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain, islice

from connectors import Item
from pipelines.index.schema.takedowns import Takedown, Target
from pipelines.index.store.state import State
from sync.model.placement import Placement
from sync.reconcile.plan import Plan
from sync.store.takedowns import change_takedowns, takedowns_of, target_of

MAX_TARGETS = 1000  # Of one take-down. Every search and every write reads them all.
MAX_TARGETS_FOR_AN_ID = 3  # A file that is saved anew each time leaves an earlier one behind each time.

FACTS = """id, is_folder, json_extract(item, '$.identity') AS identity, json_extract(item, '$.name') AS name,
    json_extract(place, '$.path') AS path"""
FIND_MOVES = [
    f"CREATE TABLE now AS SELECT {FACTS} FROM live JOIN placed USING (id, is_folder)",
    "CREATE INDEX now_identity ON now (identity)",
    f"CREATE TABLE was AS SELECT {FACTS}, takedown, ancestors FROM stored",
    # The hidden items that have gone from their places, or have been replaced there.
    """CREATE TABLE departed AS SELECT was.*, coalesce(takedown, covering(id, ancestors)) AS hidden_by
       FROM was LEFT JOIN now USING (id) WHERE (now.id IS NULL OR now.identity IS NOT was.identity)
           AND id IN (SELECT id FROM leaving UNION SELECT id FROM now) AND hidden_by NOT NULL""",
    """CREATE TABLE moves AS SELECT departed.id AS old_id, now.id AS new_id, hidden_by, TRUE AS is_proven
       FROM departed JOIN now USING (identity, is_folder)""",
    # Many programs save a file as a new one. That is taken to be the new file at its path, or the only one of its name.
    """INSERT INTO moves WITH
           vanished AS MATERIALIZED (SELECT * FROM departed
               WHERE NOT is_folder AND id IN (SELECT id FROM leaving) AND id NOT IN (SELECT old_id FROM moves)),
           new AS MATERIALIZED (SELECT *, count(*) OVER (PARTITION BY name) = 1 AS is_alone FROM now
               WHERE NOT is_folder AND id NOT IN (SELECT id FROM was)
                   AND (identity IS NULL OR identity NOT IN (SELECT identity FROM was WHERE identity NOT NULL)))
       SELECT vanished.id, new.id, hidden_by, FALSE FROM vanished JOIN new USING (path)
       UNION SELECT vanished.id, new.id, hidden_by, FALSE FROM vanished JOIN (SELECT * FROM new WHERE is_alone) new
           USING (name) WHERE vanished.identity NOT NULL""",
    "CREATE INDEX departed_hidden_by ON departed (hidden_by)",
    "CREATE INDEX moves_from ON moves (old_id)",
    "CREATE INDEX moves_hidden_by ON moves (hidden_by)",
]


def follow_takedowns(plan: Plan, state: State, source: str) -> None:
    if not (takedowns := takedowns_of(state, [source])[source]).entries:
        return
    db = plan.db
    db.create_function("covering", 2, lambda item_id, ancestors: takedowns.covering(item_id, json.loads(ancestors)))
    for statement in FIND_MOVES:
        db.execute(statement)
    for new_id, old_id in db.execute("SELECT new_id, old_id FROM moves"):
        plan.keep_hidden(new_id, old_id)
    follower = _Follower(db)
    if any(follower.follow(entry) != entry for entry in takedowns.entries):
        change_takedowns(state, source, lambda current: map(follower.follow, current))


class _Follower:
    """Brings a take-down's record up to date. That is what hides its files again if the index is made anew."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        unexplained = "SELECT hidden_by FROM departed WHERE id NOT IN (SELECT old_id FROM moves WHERE is_proven)"
        self._missing_since = dict.fromkeys(
            (takedown_id for (takedown_id,) in db.execute(unexplained)), datetime.now(UTC)
        )

    def follow(self, entry: Takedown) -> Takedown:
        successors = [new for target in entry.targets for new in self._successors(target)]
        candidates = chain(successors, self._moved_out(entry, successors), self._vanished(entry))
        targets = tuple(islice(_few_for_each_id(candidates), MAX_TARGETS))
        row = self._db.execute("SELECT place FROM placed WHERE id = ? AND place NOT NULL", (targets[0].id,)).fetchone()
        path = Placement.model_validate_json(row["place"]).path if row else entry.path
        missed_at = self._missing_since.get(entry.id, entry.missed_at)
        return entry.model_copy(update={"targets": targets, "path": path, "missed_at": missed_at})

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

    def _vanished(self, entry: Takedown) -> Iterator[Target]:
        """Yield the hidden files that have left the source, and may come back elsewhere."""
        vanished = """SELECT item FROM departed JOIN stored USING (id) WHERE hidden_by = ? AND NOT stored.is_folder
            AND id IN (SELECT id FROM leaving) AND id NOT IN (SELECT old_id FROM moves)"""
        for (item,) in self._db.execute(vanished, (entry.id,)):
            yield target_of(Item.model_validate_json(item)).model_copy(update={"is_gone": True})

    def _successors(self, target: Target) -> list[Target]:
        """An item that has gone stays a target in case it comes back, even if a namesake has taken its place."""
        same_id = self._items("live", "id = ?", target.id)
        is_leaving = not same_id and bool(self._items("stored", "id = ?", target.id))
        is_replaced = any(item.identity != target.identity for item in same_id)
        moved = self._items("live", "id IN (SELECT new_id FROM moves WHERE old_id = ?)", target.id)
        if (is_leaving or is_replaced or target.is_gone) and target.version and not target.is_folder:
            self._db.execute("CREATE INDEX IF NOT EXISTS live_version ON live (version)")
            moved += self._items("live", "version = ? AND id NOT IN (SELECT id FROM stored)", target.version)
        if target.is_gone and target.identity and not target.identity_is_reused:
            moved += self._items("live", "id IN (SELECT id FROM now WHERE identity = ?)", target.identity)
        found = [target_of(item) for item in (*moved, *same_id) if item.is_folder == target.is_folder]
        if any(map(target.is_same_item, found)):
            return found
        return [*found, target.model_copy(update={"is_gone": target.is_gone or is_leaving or is_replaced})]

    def _items(self, table: str, condition: str, value: str) -> list[Item]:
        rows = self._db.execute(f"SELECT item FROM {table} WHERE {condition}", (value,))
        return [Item.model_validate_json(row["item"]) for row in rows]


def _few_for_each_id(targets: Iterable[Target]) -> Iterator[Target]:
    kept: defaultdict[str, list[Target]] = defaultdict(list)
    for target in targets:
        if target not in (others := kept[target.id]) and len(others) < MAX_TARGETS_FOR_AN_ID:
            others.append(target)
            yield target
