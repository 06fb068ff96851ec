"""Hides files and folders, and brings them back. It needs neither the source nor a job's lease."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

import structlog

from connectors.toolkit.sketch import sketch_of
from pipelines.index import SourceIndex
from pipelines.index.schema.document import SyncFields
from pipelines.index.schema.fields import Field
from pipelines.index.schema.state_keys import SourceRecord
from pipelines.index.schema.takedowns import Takedown, Takedowns
from pipelines.index.store.conditions import Combination, Terms
from pipelines.index.store.state import Conflict, State
from pipelines.index.store.trash import Trash, TrashError
from sync.errors import SyncError
from sync.model.document import Document
from sync.store.lease import NoLease
from sync.store.loader import load_in_batches
from sync.store.takedowns import change_takedowns, takedowns_of, target_of
from sync.store.writer import Writer

log = structlog.get_logger()

MAX_TAKEDOWNS = 2000
IS_HIDDEN = Terms(Field.STATUS, ["hidden"])


def hide(state: State, source: str, index: SourceIndex, items: Sequence[SyncFields], by: str, reason: str) -> int:
    """Hide these files and folders, and return how many files that newly covers."""
    batches = load_in_batches(index, items, with_body=True)
    new = [_takedown_of(stored.document, by, reason) for batch in batches for stored in batch.values()]
    add_takedowns(state, source, new)
    files = _apply(state, source, index)
    try:
        Trash(state.cluster, source).empty()  # It may have an earlier version under any name, and only saves time.
    except TrashError as error:
        log.warning(f"{error} No search looks there, but an earlier version may remain. Hide it again later.")
    return files


def _takedown_of(document: Document, by: str, reason: str) -> Takedown:
    content = document.result.content if document.result else None
    return Takedown(
        path=document.place.path,
        by=by,
        reason=reason,
        at=datetime.now(UTC),
        targets=(target_of(document.item),),
        sketch=sketch_of(content.body or "") if content else "",
        digest=content.digest if content else None,
    )


def add_takedowns(state: State, source: str, new: Sequence[Takedown]) -> None:
    """Record them, or just their reasons for items that have one. They apply to every search and write from then on."""

    def with_them(entries: Sequence[Takedown]) -> list[Takedown]:
        known = {target.id for entry in entries for target in entry.targets if entry.is_of(target.id)}
        again = {one.targets[0].id: one for one in new}
        kept = (_with_reason_of(again.get(entry.targets[0].id), entry) for entry in entries)
        if len(together := [*kept, *(one for one in new if one.targets[0].id not in known)]) > MAX_TAKEDOWNS:
            raise SyncError(f"A source can have {MAX_TAKEDOWNS:,} take-downs. Hide a folder in place of its files.")
        return together

    change_takedowns(state, source, with_them)


def _with_reason_of(later: Takedown | None, entry: Takedown) -> Takedown:
    if not later or later.reason in entry.reason:
        return entry
    return entry.model_copy(update={"reason": f"{entry.reason} (added by {later.by}: {later.reason})".lstrip()})


def unhide(state: State, source: str, index: SourceIndex, takedown_id: str) -> None:
    """End a take-down. The next fill reads its files again."""
    change_takedowns(state, source, lambda entries: (entry for entry in entries if entry.id != takedown_id))
    _apply(state, source, index)


def settle(state: State, source: str, index: SourceIndex) -> None:
    """Finish a take-down that broke off, or that a running job overtook. The caller holds the reconcile's lease."""
    record = state.get(SourceRecord.TAKEDOWNS.key(source), Takedowns)
    if record.value and not record.value.is_settled:
        _apply(state, source, index)
        with suppress(Conflict):
            state.replace(record, Takedowns(entries=record.value.entries))


def _apply(state: State, source: str, index: SourceIndex) -> int:
    """Pass each document that is wrongly shown or hidden through the writer, which puts that right."""
    takedowns, writer = takedowns_of(state, [source])[source], Writer(source, index, NoLease())
    index.refresh()
    shown = index.scan(Combination("all", [takedowns, Combination("none", [IS_HIDDEN])]))
    files = writer.revise_each(shown, with_body=False)
    index.refresh()
    released = (own for own in index.scan(IS_HIDDEN) if not takedowns.with_id(own.takedown))
    files += writer.revise_each(released, with_body=False)
    index.refresh()
    return files
