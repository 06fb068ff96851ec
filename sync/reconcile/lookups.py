"""What must still be asked of the index or the source before a tree can be trusted."""

from collections.abc import Iterator

from connectors import Item
from pipelines.depth import MAX_DEPTH
from sync.reconcile.tree import Tree

MAX_CONFIRMED = 1000


class PendingLookups:
    """Each method yields a subject only once, so a caller can repeat them all until none is left."""

    def __init__(self, tree: Tree, *, trust_folders: bool = True) -> None:
        """After a job that broke off, a folder that looks unchanged proves nothing about what lies below it."""
        self._db = tree.db
        self._has_rules = bool(tree.placer.rules and tree.placer.rules.patterns)
        self._trust_folders = trust_folders
        self._db.execute("CREATE TABLE asked (question, subject NOT NULL, UNIQUE (question, subject))")

    def ids_to_load(self) -> Iterator[str]:
        return self._new("id", "SELECT id FROM seen")

    def refs_to_load(self) -> Iterator[str]:
        """Whatever has lost its place to another, and every folder on the way to the top."""
        return self._new(
            "ref",
            """SELECT ref FROM vacated UNION SELECT ref FROM seen WHERE by_path
               UNION SELECT parent FROM seen UNION SELECT nullif(fallback, '') FROM seen
               UNION SELECT parent FROM stored UNION SELECT nullif(fallback, '') FROM stored
               UNION SELECT value FROM stored s, json_each(s.ancestors)
                   WHERE s.parent NOT IN (SELECT ref FROM stored)""",
        )

    def subtrees_to_load(self) -> Iterator[str]:
        changed = f"""FROM seen n LEFT JOIN stored s USING (id)
            WHERE n.is_folder AND NOT ({self._trust_folders} AND has_same_inheritance(s.item, n.item))"""
        return self._new("subtree", f"SELECT ref FROM void UNION SELECT n.ref {changed} UNION SELECT s.ref {changed}")

    def items_to_recheck(self) -> Iterator[Item]:
        unheard = "SELECT id FROM live WHERE recheck = 'always' AND id NOT IN (SELECT id FROM seen)"
        return self._items("stored", self._new("recheck", unheard))

    def doubtful_items(self) -> Iterator[str]:
        """Those last seen in a folder that has since gone, and those that may have outlived their folder or log."""
        return self._new(
            "look up",
            """SELECT ref FROM seen WHERE NOT by_path AND parent NOT IN (SELECT ref FROM live)
                   AND (parent IN void OR parent IN (SELECT ref FROM voided))
               UNION SELECT ref FROM stored s WHERE NOT held AND id NOT IN (SELECT id FROM live)
                   AND ref NOT IN (SELECT ref FROM vacated WHERE log IS NULL)
                   AND (standalone OR (is_own AND ref NOT IN void
                       AND EXISTS (SELECT 1 FROM stored f WHERE f.ref = s.parent AND NOT f.is_own)))""",
        )

    def missed_by_the_full_scan(self) -> Iterator[Item]:
        """A listing by pages skips items when others change meanwhile. That hits few, so many absentees are real."""
        absent = "SELECT id FROM stored WHERE NOT by_path AND NOT held AND id NOT IN (SELECT id FROM live)"
        return self._items("stored", self._new("confirm", f"{absent} ORDER BY random() LIMIT {MAX_CONFIRMED}"))

    def missed_by_a_scan(self) -> Iterator[Item]:
        """They may be out of our sight now, and would otherwise keep their readers."""
        absent = """SELECT s.id FROM live JOIN stored s USING (id)
            WHERE NOT s.by_path AND s.id NOT IN (SELECT id FROM seen)
            AND EXISTS (SELECT 1 FROM json_each(s.ancestors) JOIN asked ON (question, subject) = ('scan', value))"""
        return self._items("stored", self._new("confirm", absent))

    def missing_parents(self, *, by_path_only: bool) -> Iterator[str]:
        """Folders that the source left out or that are out of scope, without which an item's path is unknown."""
        return self._new(
            "look up",
            f"SELECT parent FROM seen WHERE parent NOT IN (SELECT ref FROM live) AND (by_path OR NOT {by_path_only})",
        )

    def folders_to_scan(self) -> Iterator[Item]:
        """The topmost folders in scope of whose contents the index is no good record."""
        is_new = "s.id IS NULL OR s.barred OR s.ref != n.ref OR s.log != n.log OR n.id IN (SELECT id FROM voided)"
        may_admit_more = f"{self._has_rules} AND NOT {self._unchanged('$.path')}"
        holds_copied_access = """n.ref IN (SELECT value FROM stored d, json_each(d.ancestors)
            WHERE d.recheck = 'with_ancestors' AND d.id NOT IN (SELECT id FROM seen))"""
        # What was too deep is not in the index, and may no longer be too deep.
        may_have_risen = f"""NOT {self._unchanged("$.path")} AND n.ref IN (
            WITH deepest AS (SELECT ref, ancestors FROM stored WHERE json_array_length(ancestors) >= {MAX_DEPTH - 1})
            SELECT ref FROM deepest UNION SELECT value FROM deepest, json_each(ancestors))"""
        has_new_access = f"""(s.version != n.version OR NOT {self._unchanged("$.audience")}
            OR (n.recheck = 'never' AND s.parent IS NOT n.parent))"""
        return self._items(
            "seen",
            self._new(
                "scan",
                f"""WITH due AS MATERIALIZED (
                    SELECT n.id, n.ref, n.parent FROM seen n JOIN placed p USING (id) LEFT JOIN stored s USING (id)
                    WHERE n.is_folder AND NOT n.barred AND p.place NOT NULL
                        AND NOT EXISTS (SELECT 1 FROM asked WHERE question = 'scan' AND subject = n.id)
                        AND ({is_new} OR {may_admit_more} OR {may_have_risen}
                            OR ({has_new_access} AND {holds_copied_access})))
                SELECT id FROM due WHERE parent IS NULL OR parent NOT IN (SELECT ref FROM due)""",
            ),
        )

    def was_scanned(self, folder: Item) -> None:
        self._db.execute("INSERT OR IGNORE INTO asked VALUES ('scan', ?)", (folder.id,))

    def _unchanged(self, part_of_place: str) -> str:
        before, now = (f"json_extract({table}.place, '{part_of_place}')" for table in "sp")
        return f"({self._trust_folders} AND {before} IS {now})"

    def _items(self, table: str, ids: Iterator[str]) -> Iterator[Item]:
        for item_id in ids:
            if row := self._db.execute(f"SELECT item FROM {table} WHERE id = ?", (item_id,)).fetchone():
                yield Item.model_validate_json(row[0])

    def _new(self, question: str, subjects: str) -> Iterator[str]:
        last = "SELECT coalesce(max(rowid), 0) FROM asked"
        (before,) = self._db.execute(last).fetchone()
        self._db.execute(f"INSERT OR IGNORE INTO asked SELECT ?, * FROM ({subjects})", (question,))
        (after,) = self._db.execute(last).fetchone()
        new = "SELECT subject FROM asked WHERE rowid > ? AND rowid <= ?"
        return (subject for (subject,) in self._db.execute(new, (before, after)))
