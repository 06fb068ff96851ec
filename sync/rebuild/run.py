"""The operator's commands on a source's indexes: rebuild, rollback and remove."""

from collections.abc import Sequence

from pipelines.index import Catalog
from pipelines.index.admin.generations import Generations
from pipelines.index.schema.state_keys import person_prefix, source_keys
from pipelines.index.store.trash import Trash
from sync.progress import Progress
from sync.rebuild.checks import failed_checks
from sync.rebuild.copy import mark_all_due, rewriting
from sync.rebuild.switch import IndexSwitch, jobs_paused
from sync.store.lease import Lease
from sync.store.writer import Writer


def rebuild(catalog: Catalog, source: str, must_find: Sequence[str], progress: Progress, *, extract: bool) -> None:
    """Copy a source into a new index with today's settings. With `extract`, every file is then due to be read."""
    with Lease(catalog.state, source, "rebuild").held() as lease:
        switch = IndexSwitch(catalog, source, lease, rewriting(source, lease), progress)
        old, new = switch.serving, switch.generations.candidate_for_rebuild()
        switch.to_candidate(new, lambda: failed_checks(old, new, must_find))
        if extract:
            mark_all_due(switch.serving, Writer(source, switch.serving, lease), progress)


def rollback(catalog: Catalog, source: str, progress: Progress) -> None:
    """Bring the previous index up to date, and let it serve again."""
    with Lease(catalog.state, source, "rebuild").held() as lease:
        IndexSwitch(catalog, source, lease, rewriting(source, lease), progress).to_previous()


def remove(catalog: Catalog, source: str) -> None:
    """Delete everything that the cluster holds for a source. Raises `AlreadyRunning` if a job is at work on it."""
    with Lease(catalog.state, source, "rebuild").held(), jobs_paused(catalog, source, 0, Progress()):
        delete_stored(catalog, source)
    delete_records(catalog, source)


def delete_stored(catalog: Catalog, source: str) -> None:
    """Delete a source's documents and identities. The caller holds all of its leases."""
    Generations(catalog, source).delete_all()
    catalog.identities.delete_all(source)
    Trash(catalog.cluster, source).empty()


def delete_records(catalog: Catalog, source: str) -> None:
    """Delete a source's part of the state, once its leases are released."""
    for key in source_keys(source):
        catalog.state.delete(key)
    catalog.state.delete_all(person_prefix(source))
