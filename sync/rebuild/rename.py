"""Gives a source a new name, with nothing lost and nothing downloaded."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

from connectors import Item
from pipelines.index import Catalog, SourceIndex
from pipelines.index.schema.state_keys import SourceRecord
from sync.control.hiding import add_takedowns, settle
from sync.errors import SyncError
from sync.model.codec import decode_item
from sync.model.document import Document, same_bytes
from sync.model.pushed_document import document_of
from sync.progress import Progress
from sync.rebuild.run import delete_records, delete_stored
from sync.rebuild.switch import jobs_paused
from sync.store.cursor import hand_over_cursor, rewind_cursor
from sync.store.lease import Lease
from sync.store.loader import load, load_in_batches
from sync.store.scratch import scratch
from sync.store.takedowns import takedowns_of
from sync.store.writer import Edit, Writer

# The others are about leases, the trash or a directory's answers, and are made anew.
KEPT_RECORDS = (
    SourceRecord.HISTORY,
    SourceRecord.RULES,
    SourceRecord.OUTAGE,
    SourceRecord.CONTROLS,
    SourceRecord.CURSOR,
)


def rename(catalog: Catalog, old: str, new: str, default_readers: frozenset[str], progress: Progress) -> None:
    """Copy all that is stored under the old name, and then delete it. It is safe to interrupt and to run again.

    Whatever has been synced or pushed under the new name meanwhile is newer, and stays.
    """
    if not (original := catalog.index(old)):
        raise SyncError(f"Nothing is stored for a source named {old}.")
    state = catalog.state
    with (
        Lease(state, old, "rebuild").held(),
        Lease(state, new, "rebuild").held() as lease,
        jobs_paused(catalog, old, 0, progress),
        jobs_paused(catalog, new, 0, progress),
    ):
        if takedowns := takedowns_of(state, [old])[old].entries:
            add_takedowns(state, new, takedowns)
        copy = catalog.serving(new)  # Only now, so that the new name never has an index without its take-downs.
        catalog.identities.copy(old, new)
        if was_synced := state.exists(SourceRecord.CURSOR.key(new)):
            rewind_cursor(state, new)  # Only a full job, under its brake, can tell which of the old files have gone.
        with _listed_files(copy) as is_listed:
            merge = _Merge(new, default_readers, was_synced, is_listed)
            _copy_documents(original, copy, merge, Writer(new, copy, lease), progress)
        settle(state, new, copy)
        for kind in KEPT_RECORDS:
            state.copy(kind.key(old), kind.key(new))
        hand_over_cursor(state, new, original, copy)
        delete_stored(catalog, old)
    delete_records(catalog, old)


@dataclass(frozen=True)
class _Merge:
    source: str
    default_readers: frozenset[str]
    was_synced: bool
    """A job has listed the source under its new name, so a file that the new index lacks may well have gone."""
    is_listed: Callable[[Item], bool]

    def __call__(self, old: Document, current: Document | None) -> Document | None:
        if old.pushed:
            pushed = current.pushed.replacing(old.pushed) if current and current.pushed else old.pushed
            return document_of(pushed, self.source, self.default_readers)
        if not current and self.was_synced and self.is_listed(old.item):
            return None  # It has moved, and may have been hidden at its new place.
        if not current:
            held = old.place.model_copy(update={"held_at": datetime.now(UTC)})
            return replace(old, place=held) if self.was_synced else Document.reconciled(old.item, old.place, old)
        if current.pending and same_bytes(old.item, current.item):
            return Document.reconciled(current.item, current.place, old)
        return replace(current, takedown=old.takedown) if old.takedown else current


@contextmanager
def _listed_files(index: SourceIndex) -> Iterator[Callable[[Item], bool]]:
    """Yield a function that tells whether the index has an item with the same identity or version."""
    with scratch("CREATE TABLE marks (mark PRIMARY KEY) WITHOUT ROWID") as db:
        index.refresh()
        marks = (mark for item in map(decode_item, index.scan()) for mark in (item.identity, item.version) if mark)
        db.executemany("INSERT OR IGNORE INTO marks VALUES (?)", zip(marks))
        find = "SELECT 1 FROM marks WHERE mark IN (?, ?)"
        yield lambda item: db.execute(find, (item.identity, item.version)).fetchone() is not None


def _copy_documents(
    original: SourceIndex, copy: SourceIndex, merge: _Merge, writer: Writer, progress: Progress
) -> None:
    original.refresh()
    progress.begin("copying")
    for batch in load_in_batches(original, original.scan(), with_body=True):
        present, refusals = load(copy, batch.keys(), with_body=True), dict[str, str]()
        writer.commit(
            [Edit(id_, present.get(id_), partial(merge, one.document)) for id_, one in batch.items()], refusals
        )
        for item_id, reason in refusals.items():
            raise SyncError(
                f"Elasticsearch refused {batch[item_id].document.place.path}: {reason}. "
                "Nothing was deleted. Mend the ingest pipeline, and run again."
            )
        progress.advance(len(batch))
    copy.refresh()
