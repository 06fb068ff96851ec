"""Clears a source's previous index of the files that the serving one no longer has."""

import sqlite3

from pipelines.index.admin.generations import Generations
from pipelines.index.store.other_indexes import delete_from_other_indexes
from sync.batching import MAX_BATCH_DOCUMENTS, batched
from sync.model.codec import decode_item
from sync.source import Source


def prune_previous(source: Source, db: sqlite3.Connection) -> None:
    """The writer keeps it so from then on. `db` has a tree with all of the serving index in `stored`."""
    if previous := Generations(source.catalog, source.name).get("previous"):
        ids = (decode_item(own).id for own in previous.scan())
        stale = (
            id_ for id_ in ids if not db.execute("SELECT 1 FROM stored WHERE id = ? AND NOT held", (id_,)).fetchone()
        )
        for batch in batched(stale, MAX_BATCH_DOCUMENTS):
            delete_from_other_indexes(source.index, source.name, batch)
