"""Brings another index level with the serving one, and lets it serve instead, with no write lost in between."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from pipelines.index import Catalog, SourceIndex
from pipelines.index.admin.generations import Generations, Role
from pipelines.index.schema.state_keys import LeaseName
from sync.errors import SyncError
from sync.progress import Progress
from sync.rebuild.copy import Transfer, copy_index
from sync.store.cursor import hand_over_cursor, rewind_cursor
from sync.store.key_purge import purge_keys
from sync.store.lease import WAIT_TIMEOUT, Lease, when_free
from sync.store.writer import Writer

MAX_PAUSED_COPIES = 500
"""How many documents may be copied while jobs, and so revocations, are paused."""
MAX_PASSES = 5


class IndexSwitch:
    """Replaces one source's serving index. The caller holds the source's `rebuild` lease."""

    def __init__(self, catalog: Catalog, source: str, lease: Lease, transfer: Transfer, progress: Progress) -> None:
        self._catalog, self._source, self._lease = catalog, source, lease
        self._transfer, self._progress = transfer, progress
        self.generations = Generations(catalog, source)
        if not (serving := catalog.index(source)):
            raise SyncError(f"{source} has no index yet. Run `docferry sync {source}`.")
        self.serving = serving

    def to_candidate(
        self, candidate: SourceIndex, check: Callable[[], list[str]], old_becomes: Role = "previous"
    ) -> None:
        """Fill a new index and switch to it. If `check` returns any failures, drop it and raise instead."""
        # The copy gets no private keys, and must not seem to have lost text for that.
        purge_keys(self.serving, Writer(self._source, self.serving, self._lease))
        with self._caught_up(candidate) as job_leases:
            if failures := check():
                self._lease.confirm()
                self.generations.drop("next")
                raise SyncError(
                    f"The new index failed its checks and was deleted, so nothing has changed: {'; '.join(failures)}. "
                    "Check the ingest pipeline, `analyzer` and `must_find`."
                )
            self._switch(candidate, job_leases, old_becomes)

    def to_previous(self) -> None:
        if not (previous := self.generations.get("previous")):
            raise SyncError(f"{self._source} has no previous index. Only a rebuild or a migration leaves one.")
        with self._caught_up(previous) as job_leases:
            self._switch(previous, job_leases, "previous")

    @contextmanager
    def _caught_up(self, target: SourceIndex) -> Iterator[list[Lease]]:
        """Make the target equal to the serving index, and hold the jobs' leases so that it stays so."""
        for passes_left in reversed(range(MAX_PASSES)):
            copy_index(self.serving, target, self._transfer, self._progress)  # Jobs go on during this long part.
            with jobs_paused(self._catalog, self._source, WAIT_TIMEOUT, self._progress) as job_leases:
                # If they have changed much meanwhile, they go on again while that is copied.
                limit = MAX_PAUSED_COPIES if passes_left else math.inf
                if copy_index(self.serving, target, self._transfer, self._progress, limit):
                    yield job_leases
                    return

    def _switch(self, target: SourceIndex, job_leases: list[Lease], old_becomes: Role) -> None:
        for lease in (self._lease, *job_leases):
            lease.confirm()
        self.generations.switch(self.serving, target, old_becomes)
        hand_over_cursor(self._catalog.state, self._source, self.serving, target)
        self.serving = self._catalog.serving(self._source)


@contextmanager
def jobs_paused(catalog: Catalog, source: str, timeout: float, progress: Progress) -> Iterator[list[Lease]]:
    """Hold the leases of every stage of a job, and wait up to `timeout` seconds for each."""
    with ExitStack() as held:
        # The reconcile's lease comes last, since waiting for a long fill must not hold up revocations.
        stages: list[LeaseName] = ["embed", "fill", "reconcile"]
        leases = [held.enter_context(when_free(catalog.state, source, one, timeout, progress).held()) for one in stages]
        if any(lease.taken_over for lease in leases[1:]):
            # A dead job's last write may yet land, and be missed by a copy. Only a full job would then mend that.
            rewind_cursor(catalog.state, source)
        yield leases
