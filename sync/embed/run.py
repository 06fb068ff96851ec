"""Runs the embedding stage on one source, in this process or through workers, until no file is due."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import takewhile
from typing import TYPE_CHECKING

import structlog

from pipelines.index import Catalog, ClusterError, SourceIndex
from pipelines.index.store.embeddings import DueFile, EmbeddingQueue
from sync.batching import batches_by_size
from sync.dispatch import Dispatcher
from sync.embed.batches import BatchEmbedder
from sync.embed.last_error import record_error
from sync.errors import AlreadyRunning, SourceRemoved, SyncError, describe
from sync.progress import Progress
from sync.report import Report
from sync.source import Source
from sync.store.lease import WAIT_TIMEOUT, BorrowedLease, Lease, is_held, when_free
from sync.store.source_state import SourceState
from sync.workers import Batch, Workers, WorkersUnavailable

if TYPE_CHECKING:
    from pipelines.embed.embedder import Embedder

log = structlog.get_logger()

MAX_BATCH_TEXT = 100_000
ROUND_SECONDS = 60.0
"""After this long the queue is read again, so that a renamed or new file does not wait behind a long backlog."""
MAX_IDLE_ROUNDS = 3
REBUILD_CHECK_INTERVAL = 2.0


@dataclass(frozen=True)
class EmbeddingStage:
    source: str
    catalog: Catalog
    embedder: "Embedder"
    workers: Workers | None = None

    def has_work(self) -> bool:
        """Whether any file is due, as of the index's last refresh. It is cheap enough to ask often."""
        index = self.catalog.index(self.source)
        return bool(index and EmbeddingQueue(index, self.embedder.fingerprint).count_due(datetime.now(UTC)))

    def restore(self, report: Report, progress: Progress) -> None:
        """Index the vectors that renamed and shared files have kept. That is quick, and needs no model.

        If another process is at work on this source, it does so itself.
        """
        index = self.catalog.index(self.source)
        if index and index.info.vector_type and self._refreshed_queue(index).has_restorable(datetime.now(UTC)):
            with suppress(AlreadyRunning):
                self._run(report, progress, max_rounds=0, timeout=0)

    def run(self, report: Report, progress: Progress, *, max_rounds: float = math.inf, wait: bool = True) -> None:
        """Restore and embed. Raises `AlreadyRunning` if another process goes on embedding, or is copying the index."""
        state = SourceState(self.catalog, self.source)
        try:
            if (index := self.catalog.index(self.source)) and self._refreshed_queue(index).count_due(datetime.now(UTC)):
                self._run(report, progress, max_rounds, WAIT_TIMEOUT if wait else 0)
                record_error(state, self.source, None)
        except AlreadyRunning:
            raise
        except Exception as error:
            with suppress(ClusterError, SourceRemoved):
                record_error(state, self.source, describe(error))
            raise

    def _run(self, report: Report, progress: Progress, max_rounds: float, timeout: float) -> None:
        state, progress = SourceState(self.catalog, self.source), _YieldingToRebuild(self, progress)
        with when_free(state, self.source, "embed", timeout, progress).held() as lease:
            # Only under the lease is this sure to stay the serving index.
            if not (index := self.catalog.index(self.source)):
                raise SourceRemoved
            if not index.info.vector_type:
                raise AlreadyRunning("The index cannot hold vectors until it has been migrated.")
            here = BatchEmbedder(index, self.embedder, lease, report.embedded, progress)
            for files, needs_model in self._rounds(index, progress, max_rounds):
                if not (needs_model and self._dispatch(files, lease, report, progress)):
                    here.run(_batches(files))

    def _rounds(
        self, index: SourceIndex, progress: Progress, max_rounds: float
    ) -> Iterator[tuple[list[DueFile], bool]]:
        """Yield pages of due files, and whether they need the model. Only those that do count as rounds."""
        began = datetime.now(UTC)  # A retry that this run sets is for a later one.
        last, repeats = None, 0
        while True:
            restorable = (queue := self._refreshed_queue(index)).restorable(began)
            if not (files := restorable or (queue.embeddable(began) if max_rounds else [])):
                return
            last, repeats = files, repeats + 1 if files == last else 0
            if repeats > MAX_IDLE_ROUNDS:
                raise ClusterError(f"Another program keeps changing the documents in {index.alias}. Stop that program.")
            max_rounds -= not restorable
            progress.begin("embedding", queue.count_due(began))
            yield files, not restorable

    def _dispatch(self, files: list[DueFile], lease: Lease, report: Report, progress: Progress) -> bool:
        """Give these files to the workers, and return whether there were any."""
        if not self.workers:
            return False
        batch = Batch(stage="embed", source=self.source, lease=lease.token, fingerprint=self.embedder.fingerprint)
        try:
            Dispatcher(self.workers, batch, report, progress).run(_batches(files))
        except WorkersUnavailable as error:
            log.warning("No worker can be used, so this process embeds the files itself for now", cause=str(error))
            return False
        return True

    def _refreshed_queue(self, index: SourceIndex) -> EmbeddingQueue:
        index.refresh()
        return EmbeddingQueue(index, self.embedder.fingerprint)


class _YieldingToRebuild(Progress):
    """Ends the stage when a rebuild or a migration begins, which could otherwise wait days for the stage's lease."""

    def __init__(self, stage: EmbeddingStage, progress: Progress) -> None:
        self._stage, self._progress, self._next_check = stage, progress, 0.0

    def begin(self, stage: str, total: int | None = None) -> None:
        self._progress.begin(stage, total)
        self.advance(0)

    def advance(self, steps: int = 1) -> None:
        self._progress.advance(steps)
        if time.monotonic() >= self._next_check:
            self._next_check = time.monotonic() + REBUILD_CHECK_INTERVAL
            if is_held(self._stage.catalog.state, self._stage.source, "rebuild"):
                raise AlreadyRunning("Another process is copying the index. Run again when it has finished.")


def _batches(files: list[DueFile]) -> Iterator[list[str]]:
    """Yield batches of ids for as long as one round lasts."""
    deadline = time.monotonic() + ROUND_SECONDS
    batches = batches_by_size(files, lambda file: file.text_length, MAX_BATCH_TEXT)
    yield [file.id for file in next(batches)]
    yield from ([file.id for file in batch] for batch in takewhile(lambda _: time.monotonic() < deadline, batches))


def embed_batch(
    source: Source, embedder: "Embedder | None", batch: Batch, counts: Counter[str], progress: Progress
) -> None:
    """Embed one batch for another process, as a worker."""
    if not embedder or batch.fingerprint != embedder.fingerprint:
        raise SyncError(
            "The worker's `semantic` settings differ from the job's. Give it the same configuration, and restart it."
        )
    (lease := BorrowedLease(source.state, source.name, "embed", batch.lease)).confirm()
    BatchEmbedder(source.index, embedder, lease, counts, progress).run([batch.ids])
