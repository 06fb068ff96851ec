"""Works out the writes that make the index equal to the tree, and a safe order for them."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from functools import cached_property

from connectors import Item
from pipelines.index.schema.document import metadata_size
from sync.model.document import same_bytes
from sync.model.placement import Placement
from sync.reconcile.breakdown import break_down
from sync.report import Action, Tally


class Phase(IntEnum):
    """Every write of one phase is acknowledged before the next begins."""

    STAY_HIDDEN = -1  # Hidden files at their new places, while their old documents still say that they are hidden.
    REVOKE = 0  # Deletions, lost readers, and the new halves of moves.
    FINISH_MOVES = 1  # The old halves, now that their text has been carried over.
    FILES = 2
    FOLDERS = 3  # And up, deepest first: while a folder is unwritten, a replay still sees the change below it.


IS_DELETION = f"action = 'deleted' AND phase != {Phase.FINISH_MOVES:d}"


@dataclass(frozen=True)
class Step:
    """One write: a document that gets this item and placement or, with no `target`, is deleted."""

    phase: int
    action: Action
    id: str
    is_folder: bool
    target: tuple[Item, Placement] | None
    text_from: str | None
    """The stored document whose text may still hold: its own, or the one it was moved from."""
    size: int
    """Roughly how many bytes it reads and writes."""


class Plan:
    """The steps of one reconcile. Iterating gives them in the order of their phases."""

    def __init__(self, db: sqlite3.Connection) -> None:
        """Compare the tables of a placed tree."""
        self.db = db
        self._held_at: datetime | None = None
        db.execute("CREATE TABLE step (phase, action, id PRIMARY KEY, is_folder, text_from)")
        db.execute("CREATE INDEX step_phase ON step (phase)")
        db.execute(
            """CREATE TABLE leaving AS SELECT id, is_folder, has_barrier, version FROM stored
               WHERE id NOT IN (SELECT id FROM live) OR id IN (SELECT id FROM placed WHERE place IS NULL)"""
        )
        db.execute("CREATE INDEX leaving_version ON leaving (version)")
        db.executemany("INSERT INTO step VALUES (?, ?, ?, ?, ?)", self._writes())
        db.execute(
            """INSERT INTO step
               SELECT iif(id IN (SELECT text_from FROM step), ?, ?), 'deleted', id, is_folder, NULL FROM leaving""",
            (Phase.FINISH_MOVES, Phase.REVOKE),
        )

    def __len__(self) -> int:
        return int(self.db.execute("SELECT count(*) FROM step").fetchone()[0])

    def __iter__(self) -> Iterator[Step]:
        for phase, action, id_, is_folder, text_from, size, item, place in self.db.execute(
            """SELECT step.*, coalesce(s.size, 0) + coalesce(origin.size, 0),
                   iif(action = 'held', s.item, n.item), iif(action = 'held', s.place, p.place)
               FROM step LEFT JOIN live n USING (id) LEFT JOIN placed p USING (id) LEFT JOIN stored s USING (id)
                   LEFT JOIN stored origin ON origin.id = nullif(text_from, step.id)
               ORDER BY phase"""
        ):
            target = None
            if place:
                where = Placement.model_validate_json(place)
                where = where.model_copy(update={"held_at": self._held_at}) if action == "held" else where
                target = Item.model_validate_json(item), where
                size += metadata_size(item, place)
            yield Step(phase, action, id_, is_folder, target, text_from, size)

    @cached_property
    def tallies(self) -> dict[Action, Tally]:
        """The files that each action applies to. A move counts once, and folders not at all."""
        tallies: defaultdict[Action, Tally] = defaultdict(Tally)
        for action, size, path in self._files():
            tallies[action].add(path, size)
        return dict(tallies)

    def tallies_with_breakdown(self) -> dict[Action, Tally]:
        """The tallies, with the new files also counted by folder and by type."""
        if not (added := self.tallies.get("added")):
            return self.tallies
        files = ((path, size) for action, size, path in self._files() if action == "added")
        return self.tallies | {"added": break_down(added, files, self.db)}

    def deleted_files(self) -> Iterator[Placement]:
        rows = self.db.execute(
            f"SELECT place FROM step JOIN stored USING (id) WHERE {IS_DELETION} AND NOT step.is_folder"
        )
        return (Placement.model_validate_json(row["place"]) for row in rows)

    def _files(self) -> sqlite3.Cursor:
        """Yield the action, size and path of each file's step, in the order of the paths."""
        return self.db.execute(
            """SELECT action, json_extract(coalesce(n.item, s.item), '$.size'),
                   json_extract(coalesce(p.place, s.place), '$.path') AS path
               FROM step LEFT JOIN live n USING (id) LEFT JOIN placed p USING (id) LEFT JOIN stored s USING (id)
               WHERE NOT step.is_folder AND phase != ? ORDER BY path""",
            (Phase.FINISH_MOVES,),
        )

    def all_held_files_still_missing(self) -> bool:
        """Whether there are holds, and this plan would delete every one of those files."""
        (all_go,) = self.db.execute(
            f"""SELECT min(id IN (SELECT id FROM step WHERE {IS_DELETION}))
                FROM stored WHERE held AND NOT is_folder"""
        ).fetchone()
        return bool(all_go)

    def keep_hidden(self, item_id: str, earlier_id: str) -> None:
        """Write a file first, as the successor of a hidden document."""
        update = "UPDATE step SET phase = ?, text_from = ? WHERE id = ? AND NOT is_folder"
        self.db.execute(update, (Phase.STAY_HIDDEN, earlier_id, item_id))

    def hold_deletions(self, now: datetime) -> None:
        """Turn the deletions into holds: the documents stay, with their text, but nobody may read them."""
        self._held_at = now
        self.db.execute(f"DELETE FROM step WHERE {IS_DELETION} AND id IN (SELECT id FROM stored WHERE held)")
        self.db.execute(f"UPDATE step SET action = 'held', text_from = id WHERE {IS_DELETION}")
        vars(self).pop("tallies", None)  # They counted these as deletions.

    def _writes(self) -> Iterator[tuple[object, ...]]:
        (deepest,) = self.db.execute("SELECT max(depth) FROM placed").fetchone()
        differences = self.db.execute(
            """SELECT id, n.is_folder, n.version, n.item, p.depth, p.place,
                   s.version AS old_version, s.item AS old_item, s.place AS old_place
               FROM live n JOIN placed p USING (id) LEFT JOIN stored s USING (id)
               WHERE p.place NOT NULL AND (s.item IS NOT n.item OR s.place IS NOT p.place)"""
        )
        for row in differences:
            id_, is_new = row["id"], row["old_item"] is None
            if row["is_folder"]:
                yield Phase.FOLDERS + deepest - row["depth"], "added" if is_new else "updated", id_, True, None
            elif row["version"] != row["old_version"] and (origin := self._moved_from(row["version"])):
                yield Phase.REVOKE, "moved", id_, False, origin["id"]
            elif is_new:
                yield Phase.FILES, "added", id_, False, None
            else:
                yield *_kind_of_change(row), id_, False, id_

    def _moved_from(self, version: str) -> sqlite3.Row | None:
        """Find a file with this version that leaves the index. A deletion and an addition of one file are a move."""
        found = "SELECT id FROM leaving WHERE version = ? AND version != '' AND NOT has_barrier LIMIT 1"
        origin: sqlite3.Row | None = self.db.execute(found, (version,)).fetchone()
        return origin


def _kind_of_change(row: sqlite3.Row) -> tuple[Phase, Action]:
    before, now = Placement.model_validate_json(row["old_place"]), Placement.model_validate_json(row["place"])
    phase = Phase.REVOKE if before.audience.exceeds(now.audience) else Phase.FILES
    if not same_bytes(Item.model_validate_json(row["old_item"]), Item.model_validate_json(row["item"])):
        return phase, "changed"
    return phase, "updated" if before.path == now.path else "moved"
