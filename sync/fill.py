"""Makes text right: fetches, extracts and writes, all at once."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace

import structlog

from connectors import Interrupted
from pipelines.extract import TikaInterrupted
from pipelines.index.documents import Stored
from sync import backlog, reuse
from sync.document import Document, Reading, same_bytes
from sync.errors import SyncError
from sync.handout import Batch, WorkersAway, hand_out
from sync.lease import Borrowed, Lease
from sync.overlap import Crew
from sync.progress import Progress
from sync.reader import Reader
from sync.report import Report
from sync.scratch import scratch
from sync.source import Source
from sync.writer import Edit, Writer

log = structlog.get_logger()

DOWNLOADS = 21  # Threads beyond those that Tika keeps busy. They hide the source's latency.
BATCH_SIZE = 4_000_000
METADATA_SIZE = 10_000
MAX_SUSPECTS = 8


@dataclass(frozen=True)
class Attempt:
    stored: Stored
    document: Document
    reading: Reading | None
    """None if it was interrupted, which makes the file a suspect."""

    def size(self) -> int:
        return METADATA_SIZE + (self.reading.content.size() if self.reading else 0)

    def applied_to(self, current: Document | None) -> Document | None:
        """A reconcile may have got in between. Its path and readers stand, and our text does if the bytes do."""
        if current and same_bytes(self.document.item, current.item):
            return replace(current, reading=self.reading, pending=False)
        return current


def fill(source: Source, report: Report, progress: Progress) -> None:
    with (
        Lease(source.state, source.name, "fill").held() as lease,
        scratch(backlog.SCHEMA) as backlog_db,
        scratch(reuse.SCHEMA) as reuse_db,
    ):
        due, workers = backlog.Backlog(source, backlog_db), source.workers
        while count := due.refill():
            progress.begin("reading", count)
            if not workers:
                _Round(source, lease, reuse.KnownContent(source, reuse_db), report, progress).run(iter(due))
                continue
            try:
                batch = Batch(source=source.name, ids=[], began=due.began, lease=lease.token, setup=source.setup)
                hand_out(workers, batch, due.ids(), report, progress)
            except WorkersAway as error:
                log.warning("Reading here, without workers", cause=str(error))
                workers = None
                due.forget()


def fill_batch(source: Source, batch: Batch, report: Report) -> None:
    """A worker's share of somebody else's fill."""
    if batch.setup != source.setup:
        raise SyncError(f"Its settings for {source.name} differ from the job's. Give it the same, and restart it.")
    (lease := Borrowed(source.state, source.name, "fill", batch.lease)).confirm()
    stored = source.index.get(batch.ids, with_body=False).values()
    still_due = (one for one in stored if backlog.is_due(source, Document.from_json(one.source), batch.began))
    with scratch(reuse.SCHEMA) as db:
        _Round(source, lease, reuse.KnownContent(source, db), report, Progress()).run(iter(list(still_due)))


class _Round:
    def __init__(
        self, source: Source, lease: Lease | Borrowed, known: reuse.KnownContent, report: Report, progress: Progress
    ) -> None:
        self._tika = source.extractor.tika
        self._known = known
        self._reader = Reader(source, known)
        self._writer = Writer(source.name, source.index, lease)
        self._report = report
        self._progress = progress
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
        crew = Crew(tasks, self._attempt, Attempt.size, BATCH_SIZE)
        with closing(crew.batches(threads=self._tika.concurrency + DOWNLOADS)) as batches:
            for batch in batches:
                self._write([attempt for attempt in batch if attempt.reading])

    def _attempt(self, stored: Stored) -> Attempt:
        document = Document.from_json(stored.source)
        try:
            return Attempt(stored, document, self._reader.read(document))
        except (Interrupted, TikaInterrupted) as error:
            log.debug("Will try a file again, alone", path=document.place.path, cause=str(error))
            self._suspects.append(suspect := Attempt(stored, document, None))
            return suspect

    def _read_suspects_alone(self) -> None:
        while self._suspects:
            suspect = self._suspects.pop()
            self._write([replace(suspect, reading=self._reader.read_alone(suspect.document))])

    def _write(self, attempts: list[Attempt]) -> None:
        edits = [Edit(attempt.document.item.id, attempt.stored, attempt.applied_to) for attempt in attempts]
        for document in self._writer.commit(edits):
            if content := document.reading and document.reading.content:
                self._report.read[content.status] += 1
                log.debug("Read a file", path=document.place.path, status=content.status, reason=content.reason)
        for attempt in attempts:
            if attempt.reading and attempt.reading.key:
                self._known.was_written(attempt.reading.key, attempt.document.item.id)
        self._progress.advance(len(attempts))
