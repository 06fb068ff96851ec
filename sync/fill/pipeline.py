"""Fetches, extracts and writes files, with the three steps overlapping."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace

import structlog

from sync.errors import JOB_ERRORS, describe
from sync.fill.cache import SCHEMA, ContentCache
from sync.fill.fetch import Fetcher, may_be_the_files_fault, unexpected_failure
from sync.fill.pool import WorkerPool
from sync.fill.stall import IdleTimer
from sync.model.document import Document, ExtractionResult, same_bytes
from sync.progress import Progress
from sync.report import Report
from sync.source import Source
from sync.store.lease import BorrowedLease, Lease
from sync.store.loader import Stored
from sync.store.scratch import scratch
from sync.store.writer import Edit, Writer

log = structlog.get_logger()

DOWNLOAD_THREADS = 21  # These come on top of those that Tika keeps busy, and hide the source's latency.
BATCH_SIZE = 4_000_000
MIN_METADATA_SIZE = 10_000
PARSED_GROWTH = 6  # How much larger lists of readers are in memory than they are as text.
MAX_SUSPECTS = 8


@dataclass(frozen=True)
class Attempt:
    """One try at reading a file."""

    stored: Stored
    result: ExtractionResult | None
    """None after an error that may be the file's fault. The file is then a suspect, and is tried again alone."""

    @property
    def document(self) -> Document:
        return self.stored.document

    def size(self) -> int:
        """Estimate the memory that this takes until it is written."""
        metadata = max(MIN_METADATA_SIZE, PARSED_GROWTH * self.stored.metadata_size)
        vectors = self.document.embedding.size if self.document.embedding else 0
        return metadata + vectors + (self.result.content.size() if self.result else 0)

    def edit(self) -> Edit:
        return Edit(self.document.item.id, self.stored, self._applied_to)

    def _applied_to(self, current: Document | None) -> Document | None:
        """A reconcile may have written in between. Its path and readers stay, and our text counts if the bytes do."""
        if current and same_bytes(self.document.item, current.item):
            return replace(current, result=self.result, pending=False)
        return current


def read_files(
    source: Source,
    lease: Lease | BorrowedLease,
    files: Iterable[Stored],
    report: Report,
    progress: Progress,
    idle: IdleTimer,
    should_write: Callable[[ExtractionResult], bool] = lambda _: True,
) -> None:
    """Read these files, and write each one's result to the index."""
    with scratch(SCHEMA) as db:
        _Pipeline(source, lease, ContentCache(source, db), report, progress, idle, should_write).run(iter(files))


class _Pipeline:
    def __init__(
        self,
        source: Source,
        lease: Lease | BorrowedLease,
        cache: ContentCache,
        report: Report,
        progress: Progress,
        idle: IdleTimer,
        should_write: Callable[[ExtractionResult], bool],
    ) -> None:
        self._threads = source.extractor.tika.concurrency + DOWNLOAD_THREADS
        self._cache = cache
        self._fetcher = Fetcher(source, cache, idle, self._threads)
        self._writer = Writer(source.name, source.index, lease)
        self._report = report
        self._progress = progress
        self._idle = idle
        self._should_write = should_write
        self._suspects: list[Attempt] = []

    def run(self, files: Iterator[Stored]) -> None:
        try:
            self._read_together(files)
            while self._suspects:
                self._read_suspects_alone()
                self._read_together(files)
        finally:
            self._report.downloaded += self._fetcher.downloads

    def _read_together(self, files: Iterator[Stored]) -> None:
        """Read files in parallel, but stop early once so many are suspects that an outage is the likelier cause."""
        tasks = iter(lambda: next(files, None) if len(self._suspects) < MAX_SUSPECTS else None, None)
        pool = WorkerPool(tasks, self._attempt, Attempt.size, BATCH_SIZE)
        with closing(pool.batches(threads=self._threads)) as batches:
            for batch in batches:
                self._write(batch)

    def _attempt(self, stored: Stored) -> Attempt:
        try:
            return Attempt(stored, self._fetcher.read(stored.document))
        except Exception as error:
            if not may_be_the_files_fault(error):
                raise
            log.debug("Will try a file again, alone", path=stored.document.place.path, cause=describe(error))
            self._suspects.append(suspect := Attempt(stored, None))
            return suspect

    def _read_suspects_alone(self) -> None:
        while self._suspects:
            suspect = self._suspects.pop()
            self._write([replace(suspect, result=self._fetcher.read_alone(suspect.document))])

    def _write(self, attempts: list[Attempt]) -> None:
        attempts = list(filter(self._is_to_be_written, attempts))
        for document in self._commit(attempts):
            if content := document.result and document.result.content:
                self._report.read[content.status] += 1
                log.debug("Read a file", path=document.place.path, status=content.status, reason=content.reason)
        for attempt in attempts:
            if attempt.result and attempt.result.key:
                self._cache.mark_written(attempt.result.key, attempt.document.item.id)
        if attempts:
            self._idle.reset()
        self._progress.advance(len(attempts))

    def _commit(self, attempts: list[Attempt]) -> list[Document]:
        """If one file's result cannot be made into a document, that file fails and the others are written."""
        try:
            return self._writer.commit([attempt.edit() for attempt in attempts])
        except JOB_ERRORS:
            raise
        except Exception as error:
            if len(attempts) > 1:
                return [document for attempt in attempts for document in self._commit([attempt])]
            failures = (replace(one, result=unexpected_failure(one.document, error)) for one in attempts)
            return self._writer.commit([failure.edit() for failure in failures if self._is_to_be_written(failure)])

    def _is_to_be_written(self, attempt: Attempt) -> bool:
        return attempt.result is not None and self._should_write(attempt.result)
