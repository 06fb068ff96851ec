"""Works out what must still be loaded from the index, or asked of the source, before a tree is complete."""

from collections.abc import Iterator

from connectors import Item
from pipelines.depth import MAX_DEPTH
from sync.reconcile.tree import Tree

MAX_CONFIRMED = 1000


class PendingLookups:
    """Queries on a tree's tables. Each yields a subject only once, so a caller can repeat all until none is left."""

    def __init__(self, tree: Tree, *, trust_folders: bool = True) -> None:
        """Clear `trust_folders` after a job that broke off: an unchanged folder may then have changes below it."""
        self._db = tree.db
        self._has_rules = bool(tree.placer.rules and tree.placer.rules.patterns)
        self._trust_folders = trust_folders
        self._db.execute("CREATE TABLE asked (kind, subject NOT NULL, UNIQUE (kind, subject))")

    def ids_to_load(self) -> Iterator[str]:
        """Yield the ids that the source has reported, whose stored versions are needed for comparison."""
        return self._new("id", "SELECT id FROM seen")

    def refs_to_load(self) -> Iterator[str]:
        """Yield the refs that were removed or taken by another item, and those of all folders up to the top."""
        return self._new(
            "ref",
            """SELECT ref FROM tombstones UNION SELECT ref FROM seen WHERE ref_is_path
               UNION SELECT parent FROM seen UNION SELECT nullif(fallback, '') FROM seen
               UNION SELECT parent FROM stored UNION SELECT nullif(fallback, '') FROM stored
               UNION SELECT value FROM stored s, json_each(s.ancestors)
                   WHERE s.parent NOT IN (SELECT ref FROM stored)""",
        )

    def subtrees_to_load(self) -> Iterator[str]:
        """Yield the refs of folders that were removed or changed in a way that reaches their descendants."""
        changed = f"""FROM seen n LEFT JOIN stored s USING (id)
            WHERE n.is_folder AND NOT ({self._trust_folders} AND has_same_inheritance(s.item, n.item))"""
        return self._new(
            "subtree", f"SELECT ref FROM removed UNION SELECT n.ref {changed} UNION SELECT s.ref {changed}"
        )

    def items_to_recheck(self) -> Iterator[Item]:
        """Yield the items whose readers can change with no event in the feed."""
        unreported = "SELECT id FROM live WHERE recheck = 'always' AND id NOT IN (SELECT id FROM seen)"
        return self._items("stored", self._new("recheck", unreported))

    def refs_to_look_up(self) -> Iterator[str]:
        """Yield the items last seen in a folder that has gone, and any that may outlive their folder or log."""
        return self._new(
            "look up",
            """SELECT ref FROM seen WHERE NOT ref_is_path AND parent NOT IN (SELECT ref FROM live)
                   AND (parent IN removed OR parent IN (SELECT ref FROM removed_items))
               UNION SELECT ref FROM stored s WHERE NOT held AND id NOT IN (SELECT id FROM live)
                   AND ref NOT IN (SELECT ref FROM tombstones WHERE log IS NULL)
                   AND (standalone OR (is_own AND ref NOT IN removed
                       AND EXISTS (SELECT 1 FROM stored f WHERE f.ref = s.parent AND NOT f.is_own)))""",
        )

    def missed_by_the_full_scan(self) -> Iterator[Item]:
        """Yield a sample of the stored items that the scan did not list.

        A listing by pages skips items when others change meanwhile. That hits only a few, so when many are absent,
        they are really gone.
        """
        absent = "SELECT id FROM stored WHERE NOT ref_is_path AND NOT held AND id NOT IN (SELECT id FROM live)"
        return self._items("stored", self._new("confirm", f"{absent} ORDER BY random() LIMIT {MAX_CONFIRMED}"))

    def missed_by_a_scan(self) -> Iterator[Item]:
        """Yield stored items that a scan of their folder omitted. If closed to us, they must lose their readers."""
        absent = """SELECT s.id FROM live JOIN stored s USING (id)
            WHERE NOT s.ref_is_path AND s.id NOT IN (SELECT id FROM seen)
            AND EXISTS (SELECT 1 FROM json_each(s.ancestors) JOIN asked ON (kind, subject) = ('scan', value))"""
        return self._items("stored", self._new("confirm", absent))

    def missing_parents(self, *, by_path_only: bool) -> Iterator[str]:
        """Yield the parents that were not listed or are out of scope, without which an item's path is unknown."""
        return self._new(
            "look up",
            "SELECT parent FROM seen WHERE parent NOT IN (SELECT ref FROM live) AND (ref_is_path OR "
            f"NOT {by_path_only})",
        )

    def folders_to_scan(self) -> Iterator[Item]:
        """Yield the topmost folders in scope whose stored contents may be incomplete or out of date."""
        is_new = (
            "s.id IS NULL OR s.has_barrier OR s.ref != n.ref OR s.log != n.log OR n.id IN (SELECT id "
            "FROM removed_items)"
        )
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
                    WHERE n.is_folder AND NOT n.has_barrier AND p.place NOT NULL
                        AND NOT EXISTS (SELECT 1 FROM asked WHERE kind = 'scan' AND subject = n.id)
                        AND ({is_new} OR {may_admit_more} OR {may_have_risen}
                            OR ({has_new_access} AND {holds_copied_access})))
                SELECT id FROM due WHERE parent IS NULL OR parent NOT IN (SELECT ref FROM due)""",
            ),
        )

    def mark_scanned(self, folder: Item) -> None:
        self._db.execute("INSERT OR IGNORE INTO asked VALUES ('scan', ?)", (folder.id,))

    def _unchanged(self, part_of_place: str) -> str:
        before, now = (f"json_extract({table}.place, '{part_of_place}')" for table in "sp")
        return f"({self._trust_folders} AND {before} IS {now})"

    def _items(self, table: str, ids: Iterator[str]) -> Iterator[Item]:
        for item_id in ids:
            if row := self._db.execute(f"SELECT item FROM {table} WHERE id = ?", (item_id,)).fetchone():
                yield Item.model_validate_json(row[0])

    def _new(self, kind: str, subjects: str) -> Iterator[str]:
        """Run a query for subjects, and yield those that have not come up for this kind of lookup before."""
        last = "SELECT coalesce(max(rowid), 0) FROM asked"
        (before,) = self._db.execute(last).fetchone()
        self._db.execute(f"INSERT OR IGNORE INTO asked SELECT ?, * FROM ({subjects})", (kind,))
        (after,) = self._db.execute(last).fetchone()
        new = "SELECT subject FROM asked WHERE rowid > ? AND rowid <= ?"
        return (subject for (subject,) in self._db.execute(new, (before, after)))
