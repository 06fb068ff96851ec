"""Moves a source's index from an older format to today's, from its stored text, while jobs and searches go on."""

import time
from collections.abc import Sequence

import structlog

from pipelines.index import Catalog
from pipelines.index.admin.generations import Generations
from pipelines.index.schema.formats import FORMAT
from sync.progress import Progress
from sync.rebuild.checks import failed_checks, finds
from sync.rebuild.switch import IndexSwitch
from sync.store.lease import Lease
from sync.store.source_state import SourceState

log = structlog.get_logger()

RETIREMENT_DELAY = 3.0
"""Seconds between the switch and the deletion of the old index, in which searches that began on it can finish."""


def migrate(catalog: Catalog, source: str, must_find: Sequence[str], progress: Progress) -> bool:
    """Migrate a source's index if it has an older format, and return whether it had.

    It is a rebuild that changes nothing but the format. It keeps the analyzer, the cursor and the previous index, and
    one that was interrupted goes on where it stopped. Raises `AlreadyRunning` if another process is at it.
    """
    Generations(catalog, source).drop("retired")  # A migration that was killed at its very end leaves this.
    if not ((index := catalog.index(source)) and index.info.needs_migration):
        return False
    with Lease(SourceState(catalog, source), source, "rebuild").held() as lease:
        switch = IndexSwitch(catalog, source, lease, progress)
        old, generations = switch.serving, switch.generations
        if not old.info.needs_migration:  # Another process has just done it.
            return False
        log.info("Migrating the index to a new format", source=source, old_format=old.info.format, new_format=FORMAT)
        new = generations.candidate_for_migration(old)
        # The operator may still want to undo their last rebuild. If there was none, the old index is the way back.
        has_previous = generations.get("previous") is not None
        switch.to_candidate(
            new,
            # A query that no longer finds anything in the old index says nothing against the new one.
            lambda: failed_checks(old, new, [query for query in must_find if finds(old, query)]),
            old_becomes="retired" if has_previous else "previous",
        )
    if has_previous:
        time.sleep(RETIREMENT_DELAY)
        generations.drop("retired")
    log.info("Migrated the index", source=source, index=new.info.name)
    return True
