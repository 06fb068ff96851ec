"""Replaces a source's index while search goes on, goes back to the one before, and retires a source."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import structlog

from pipelines.index import Catalog, SourceIndex
from pipelines.index.admin.generations import Generations
from pipelines.index.search.highlights import search
from pipelines.index.search.parse import parse_query
from pipelines.index.search.scope import Scope
from pipelines.index.store.trash import Trash
from sync.errors import AlreadyRunning, SyncError
from sync.progress import Progress
from sync.rebuild.copy import forget_extractions, mirror
from sync.store import cursor
from sync.store.key_purge import purge_keys
from sync.store.lease import Lease
from sync.store.writer import Writer

log = structlog.get_logger()

JOB_PARTS = ("reconcile", "fill")
RECORDS = ("cursor", "history", "rules", "outage", "deletions", *(f"{part}-lease" for part in (*JOB_PARTS, "rebuild")))
COUNTED = {"id": "files", "body": "files with text", "_allow_access_control": "files with readers"}
WAIT_FOR_JOBS = 600


def rebuild(catalog: Catalog, source: str, must_find: Sequence[str], progress: Progress, *, extract: bool) -> None:
    generations = Generations(catalog, source)
    with Lease(catalog.state, source, "rebuild").held() as lease:
        serving = _serving(catalog, source)
        purge_keys(serving, Writer(source, serving, lease))  # The copy has none, and must not seem to have lost text.
        candidate = generations.new_candidate()
        writer = Writer(source, candidate, lease)
        mirror(serving, candidate, writer, progress)  # The long part, during which jobs and revocations go on.
        with _jobs_paused(catalog, source, patience=WAIT_FOR_JOBS) as pause:
            mirror(serving, candidate, writer, progress)
            if failures := _failed_checks(catalog, serving, candidate, must_find):
                lease.confirm()
                generations.drop_candidate()
                raise SyncError(
                    f"The new index was dropped and nothing has changed, because {'; '.join(failures)}. "
                    "Check the ingest pipeline, `analyzer` and `must_find`."
                )
            _switch(catalog, generations, serving, candidate, [lease, *pause])
        if extract:
            serving = _serving(catalog, source)
            forget_extractions(serving, Writer(source, serving, lease), progress)


def rollback(catalog: Catalog, source: str, progress: Progress) -> None:
    generations = Generations(catalog, source)
    with Lease(catalog.state, source, "rebuild").held() as lease:
        serving = _serving(catalog, source)
        if not (previous := generations.previous()):
            raise SyncError(f"{source} has no previous index. There is one after a `docferry rebuild`.")
        writer = Writer(source, previous, lease)
        mirror(serving, previous, writer, progress)
        with _jobs_paused(catalog, source, patience=WAIT_FOR_JOBS) as pause:
            mirror(serving, previous, writer, progress)
            _switch(catalog, generations, serving, previous, [lease, *pause])


def remove(catalog: Catalog, source: str) -> None:
    with Lease(catalog.state, source, "rebuild").held(), _jobs_paused(catalog, source, patience=0):
        Generations(catalog, source).delete_all()
        catalog.identities.delete_all(source)
        Trash(catalog.cluster, source).empty()
    for record in RECORDS:
        catalog.state.delete(f"{record}:{source}")
    catalog.state.delete_all(f"person:{source}:")


def _serving(catalog: Catalog, source: str) -> SourceIndex:
    if not (index := catalog.index(source)):
        raise SyncError(f"{source} has no index yet. Run `docferry sync {source}`.")
    return index


def _switch(
    catalog: Catalog, generations: Generations, old: SourceIndex, new: SourceIndex, leases: list[Lease]
) -> None:
    for lease in leases:
        lease.confirm()
    generations.switch(old, new)
    # A dead job's last write may yet land in the old index, or be missed in the new. Without a cursor, a scan follows.
    if not any(lease.taken_over for lease in leases[1:]):
        cursor.hand_over(catalog.state, generations.source, old, new)


def _failed_checks(catalog: Catalog, old: SourceIndex, new: SourceIndex, must_find: Sequence[str]) -> list[str]:
    failures = [
        f"it has {ours:,} {what} where the serving one has {theirs:,}"
        for field, what in COUNTED.items()
        if (ours := new.count_files(having=field)) < (theirs := old.count_files(having=field))
    ]
    return failures + [
        f"it finds nothing for {query!r}"
        for query in must_find
        if not search(Scope(catalog.cluster, [new]), parse_query(query), 0).total
    ]


@contextmanager
def _jobs_paused(catalog: Catalog, source: str, patience: float) -> Iterator[list[Lease]]:
    """The fill's lease comes first: waiting for a long fill must not hold up the reconciles that revoke."""
    with ExitStack() as held:
        yield [held.enter_context(_when_free(catalog, source, part, patience).held()) for part in reversed(JOB_PARTS)]


def _when_free(catalog: Catalog, source: str, part: str, patience: float) -> Lease:
    for waited in range(int(patience)):
        try:
            return Lease(catalog.state, source, part)
        except AlreadyRunning:
            if not waited:
                log.info(f"Waiting for a running {part} to finish")
            time.sleep(1)
    return Lease(catalog.state, source, part)
