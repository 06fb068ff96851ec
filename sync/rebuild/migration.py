"""Copies a source's index into today's format, or into one that can hold vectors, while jobs and searches go on."""

import time
from collections.abc import Sequence
from functools import partial

import structlog

from pipelines.index import Catalog, ClusterError, SourceIndex
from pipelines.index.admin.generations import Generations
from pipelines.index.schema.formats import FORMAT
from pipelines.index.schema.migrations import migrated_document
from pipelines.index.store.bulk import Write
from sync.progress import Progress
from sync.rebuild.checks import failed_checks, finds
from sync.rebuild.switch import IndexSwitch
from sync.store.lease import Lease, was_left_behind
from sync.store.source_state import SourceState

log = structlog.get_logger()

RETIREMENT_DELAY = 3.0
"""Seconds between the switch and the deletion of the old index, in which searches that began on it can finish."""


def migrate(catalog: Catalog, source: str, must_find: Sequence[str], progress: Progress) -> bool:
    """Migrate a source's index if it needs that, and return whether it did.

    Documents are copied as they are, with no second trip through the ingest pipeline. The cursor and the previous
    index stay, and an interrupted migration goes on where it stopped. Raises `AlreadyRunning` if another is running.
    """
    generations = Generations(catalog, source)
    if not (index := catalog.index(source)):
        return False
    # A migration that was killed after its switch leaves its lease, and perhaps the old index.
    has_leftovers = was_left_behind(catalog.state, source, "rebuild") and not generations.get("next")
    if not (catalog.needs_migration(index.info) or has_leftovers or generations.get("retired")):
        return False
    with Lease(SourceState(catalog, source), source, "rebuild").held() as lease:
        switch = IndexSwitch(catalog, source, lease, partial(_transfer, lease), progress)
        if is_needed := catalog.needs_migration(old := switch.serving.info):
            if old.has_old_format:
                log.info("Migrating the index to a new format", source=source, old=old.format, new=FORMAT)
            else:
                log.info("Copying the index into one that can hold vectors", source=source)
            _switch_to_new_format(switch, must_find)
        if generations.get("retired"):
            time.sleep(RETIREMENT_DELAY)
            generations.drop("retired")
    if is_needed:
        log.info("Migrated the index", source=source, index=switch.serving.info.name)
    return is_needed


def _switch_to_new_format(switch: IndexSwitch, must_find: Sequence[str]) -> None:
    old, new = switch.serving, switch.generations.candidate_for_migration(switch.serving)
    switch.to_candidate(
        new,
        # A query that no longer finds anything in the old index says nothing against the new one.
        lambda: failed_checks(old, new, [query for query in must_find if finds(old, query)]),
        # The operator may still want to undo their last rebuild, so the index from before that one stays.
        old_becomes="previous" if old.info.has_old_format and not switch.generations.get("previous") else "retired",
    )


def _transfer(lease: Lease, old: SourceIndex, new: SourceIndex, ids: list[str]) -> None:
    wanted = {item_id: migrated_document(document) for item_id, document, _ in old.get(ids, with_body=True)}
    present = {item_id: revision for item_id, _, revision in new.get(ids, with_body=False)}
    writes = [Write(id_, wanted.get(id_), present.get(id_), through_pipeline=False) for id_ in {*wanted, *present}]
    for write, outcome in zip(writes, new.write(writes, lease.confirm), strict=True):
        if outcome.result == "refused":  # After a conflict, the next pass finds the difference again.
            name = write.document.path if write.document else write.item_id
            raise ClusterError(f"The new index did not take {name}: {outcome.reason}.")
