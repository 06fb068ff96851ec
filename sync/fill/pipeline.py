"""Fetches, extracts and writes some files, all at once."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace

import structlog

from pipelines.index.store.documents import Stored
from sync.errors import JOB_ERRORS, describe
from sync.fill.cache import SCHEMA, ContentCache
from sync.fill.fetch import Fetcher, may_be_the_files_fault, unexpected_failure
from sync.fill.pool import WorkerPool
from sync.fill.stall import IdleTimer
from sync.model.document import Document, ExtractionResult, metadata_size, same_bytes
from sync.progress import Progress
from sync.report import Report
from sync.source import Source
from sync.store.lease import BorrowedLease, Lease
from sync.store.scratch import scratch
from sync.store.writer import Edit, Writer

log = structlog.get_logger()

DOWNLOADS = 21  # Threads beyond those that Tika keeps busy. They hide the source's latency.
BATCH_SIZE = 4_000_000
METADATA_SIZE = 10_000
PARSED_GROWTH = 6  # How much larger lists of readers are in memory than they are as text.
MAX_SUSPECTS = 8


@dataclass(frozen=True)
class Attempt:
    stored: Stored
    document: Document
    reading: ExtractionResult | None
    """None if it met an error, which makes the file a suspect."""

    def size(self) -> int:
        own = self.stored.source["sync"]
        metadata = max(METADATA_SIZE, PARSED_GROWTH * metadata_size(own["item"], own["place"]))
        return metadata + (self.reading.content.size() if self.reading else 0)

    def edit(self) -> Edit:
        return Edit(self.document.item.id, self.stored, self.applied_to)

    def applied_to(self, current: Document | None) -> Document | None:
        """A reconcile may have got in between. Its path and readers stand, and our text does if the bytes do."""
        if current and same_bytes(self.document.item, current.item):
            return replace(current, reading=self.reading, pending=False)
        return current


def read_files(
    source: Source,
    lease: Lease | BorrowedLease,
    files: Iterable[Stored],
    report: Report,
    progress: Progress,
    idle: IdleTimer,
    keeps: Callable[[ExtractionResult], bool] = lambda _: True,
) -> None:
    with scratch(SCHEMA) as db:
        _Round(source, lease, ContentCache(source, db), report, progress, idle, keeps).run(iter(files))


class _Round:
    def __init__(
        self,
        source: Source,
        lease: Lease | BorrowedLease,
        known: ContentCache,
        report: Report,
        progress: Progress,
        idle: IdleTimer,
        keeps: Callable[[ExtractionResult], bool],
    ) -> None:
        self._tika = source.extractor.tika
        self._known = known
        self._reader = Fetcher(source, known, idle)
        self._writer = Writer(source.name, source.index, lease)
        self._report = report
        self._progress = progress
        self._idle = idle
        self._keeps = keeps
        self._suspects: list[Attempt] = []

    def run(self, files: Iterator[Stored]) -> None:
        try:
            self._read_together(files)
            while self._suspects:
                self._read_suspects_alone()
                self._read_together(files)
        finally:
            self._report.downloaded += self._reader.downloads

    def _read_together(self, files: Iterator[Stored]) -> None:
        """Stop early when so many files are interrupted that a service is the likelier cause."""
        tasks = iter(lambda: next(files, None) if len(self._suspects) < MAX_SUSPECTS else None, None)
        pool = WorkerPool(tasks, self._attempt, Attempt.size, BATCH_SIZE)
        with closing(pool.batches(threads=self._tika.concurrency + DOWNLOADS)) as batches:
            for batch in batches:
                self._write(batch)

    def _attempt(self, stored: Stored) -> Attempt:
        document = Document.from_json(stored.source)
        try:
            return Attempt(stored, document, self._reader.read(document))
        except Exception as error:
            if not may_be_the_files_fault(error):
                raise
            log.debug("Will try a file again, alone", path=document.place.path, cause=describe(error))
            self._suspects.append(suspect := Attempt(stored, document, None))
            return suspect

    def _read_suspects_alone(self) -> None:
        while self._suspects:
            suspect = self._suspects.pop()
            self._write([replace(suspect, reading=self._reader.read_alone(suspect.document))])

    def _write(self, attempts: list[Attempt]) -> None:
        attempts = [attempt for attempt in attempts if self._is_kept(attempt)]
        for document in self._commit(attempts):
            if content := document.reading and document.reading.content:
                self._report.read[content.status] += 1
                log.debug("Read a file", path=document.place.path, status=content.status, reason=content.reason)
        for attempt in attempts:
            if attempt.reading and attempt.reading.key:
                self._known.was_written(attempt.reading.key, attempt.document.item.id)
        if attempts:
            self._idle.reset()
        self._progress.advance(len(attempts))

    def _commit(self, attempts: list[Attempt]) -> list[Document]:
        """If what one file gave cannot be made into a document, that file fails and the others are written."""
        try:
            return self._writer.commit([attempt.edit() for attempt in attempts])
        except JOB_ERRORS:
            raise
        except Exception as error:
            if len(attempts) > 1:
                return [document for attempt in attempts for document in self._commit([attempt])]
            failures = (replace(one, reading=unexpected_failure(one.document, error)) for one in attempts)
            return self._writer.commit([failure.edit() for failure in failures if self._is_kept(failure)])

    def _is_kept(self, attempt: Attempt) -> bool:
        return attempt.reading is not None and self._keeps(attempt.reading)
