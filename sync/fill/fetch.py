"""Gets one file's content: from text that is stored already, or else from the source and Tika."""

import tempfile
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import IO

from connectors import FileRefused, Interrupted, Item, SourceError
from connectors.http import on_pause
from pipelines.extract.content import Content
from pipelines.extract.extractor import chunks_of, digest_of
from pipelines.extract.tika.errors import TikaAbsent, TikaError, TikaInterrupted
from sync.errors import JOB_ERRORS, describe
from sync.fill import temporary_folder
from sync.fill.cache import ContentCache
from sync.fill.pool import ByteSemaphore
from sync.fill.stall import IdleTimer
from sync.model.codec import decode_item
from sync.model.document import Document, ExtractionResult
from sync.model.retries import schedule_retry
from sync.source import Source, concurrency_of

ASSUMED_EXPORT_SIZE = 10_000_000
MAX_IN_MEMORY = 1_000_000  # Making and removing a file on disk takes longer than reading one this small.
MAX_TRIES = 2


class _NotFetched(Exception):
    """Carries the outcome for a file that is empty or too large. It has no hash, so no other file may reuse it."""

    def __init__(self, content: Content) -> None:
        self.content = content


def may_be_the_files_fault(error: Exception) -> bool:
    return isinstance(error, Interrupted | TikaInterrupted) or not isinstance(error, JOB_ERRORS)


def unexpected_failure(document: Document, error: Exception) -> ExtractionResult:
    reason = f"docferry fails on this file while it reads others. {describe(error)}"
    return schedule_retry(Content("failed", reason), document.attempts)


class Fetcher:
    """Downloads and extracts files, from several threads at once."""

    def __init__(self, source: Source, cache: ContentCache, idle: IdleTimer, threads: int) -> None:
        self._source = source
        self._extractor = source.extractor
        self._cache = cache
        self._disk = ByteSemaphore(temporary_folder.download_budget())
        self._download_slots = threading.Semaphore(concurrency_of(source.connector, threads))
        self._idle = idle
        self._counting = threading.Lock()
        self.downloads = 0

    def read(self, document: Document) -> ExtractionResult:
        """Get a file's content. After an error that `may_be_the_files_fault`, call `read_alone` to find out."""
        item = document.item
        if content := self._extractor.without_reading(item.size_to_fetch):
            return ExtractionResult(content)
        own = self._cache.own_result(document)
        if own and (content := self._extractor.revised(own.content, item.size_to_fetch)):
            return ExtractionResult(content, own.key)

        def extract(file: IO[bytes], digest: str | None = None) -> Content:
            with self._extracting():
                return self._extractor.extract(file, digest, earlier=own.content if own else None)

        try:
            if item.hash and not self._extractor.is_too_large(item.size_to_fetch):
                return ExtractionResult(self._cache.get(item.hash, lambda: self._fetch_and(extract, item)), item.hash)
            with self._fetch(item) as file:
                key = f"fetched:{(digest := digest_of(file))}"
                return ExtractionResult(self._cache.get(key, lambda: extract(file, digest)), key)
        except _NotFetched as outcome:
            return ExtractionResult(outcome.content)
        except FileRefused as refusal:
            status, reason = refusal.barrier.status, refusal.barrier.reason
            return schedule_retry(Content(status, reason), document.attempts, lasting=status != "failed")

    def read_alone(self, document: Document) -> ExtractionResult:
        """Try again with nothing else in flight. A file is blamed only if it fails while the service works."""
        for _ in range(MAX_TRIES):
            try:
                return self._read_once_tika_is_there(document)
            except TikaInterrupted as error:
                self._extractor.tika.wait_until_ready()
                content = self._extractor.failure(f"Tika fails on this file while it reads others. {error}")
                lasting = True
            except Interrupted as error:
                self._confirm_downloads_work(error)
                content = Content("failed", f"The source fails on this file while it serves others. {error}")
                lasting = False
            except JOB_ERRORS:
                raise
            except Exception as error:
                return self._after_local_error(document, error)
        return schedule_retry(content, document.attempts, lasting=lasting)

    def _read_once_tika_is_there(self, document: Document) -> ExtractionResult:
        """A try that never reached Tika does not count against the file."""
        for _ in range(MAX_TRIES):
            with suppress(TikaAbsent):
                return self.read(document)
            self._extractor.tika.wait_until_ready()
        raise TikaError("Tika keeps becoming unreachable between requests. Check Tika's log, then run again.")

    def _after_local_error(self, document: Document, error: Exception) -> ExtractionResult:
        """Fail the file, unless this machine can read none just now."""
        temporary_folder.confirm_usable()
        if isinstance(error, OSError) and error.errno in temporary_folder.NO_ROOM:
            return schedule_retry(
                Content("failed", temporary_folder.explain_no_room(document.item.size)), document.attempts
            )
        with tempfile.TemporaryFile() as sample:
            sample.write(b"Are you there?")
            self._extractor.extract(sample)
        return unexpected_failure(document, error)

    def _confirm_downloads_work(self, error: Interrupted) -> None:
        """Download a file that was read before, and raise if that fails too or there is none."""
        self._source.index.refresh()
        if not (readable := self._source.index.smallest_read_file()):
            raise error
        with suppress(FileRefused):
            for _ in self._download(decode_item(readable.sync).locator):
                pass

    def _fetch_and(self, extract: Callable[[IO[bytes]], Content], item: Item) -> Content:
        with self._fetch(item) as file:
            return extract(file)

    @contextmanager
    def _fetch(self, item: Item) -> Iterator[IO[bytes]]:
        extractor, limit = self._extractor, self._extractor.settings.max_file_size
        size = min(item.size or ASSUMED_EXPORT_SIZE, limit)
        with self._disk.reserve(size), tempfile.SpooledTemporaryFile(MAX_IN_MEMORY) as file:
            if MAX_IN_MEMORY < (item.size_to_fetch or 0) <= limit:
                temporary_folder.require_room(size)
            with self._counting:
                self.downloads += 1
            with closing(self._download(item.locator)) as chunks:
                if extractor.is_too_large(item.size_to_fetch):
                    raise _NotFetched(self._extract_beginning(chunks))
                for chunk in chunks:
                    file.write(chunk)
                    if file.tell() > limit:
                        raise _NotFetched(self._extract_beginning(chunks_of(file)))
            if content := extractor.without_reading(file.tell()):
                raise _NotFetched(content)
            yield file

    def _download(self, locator: str) -> Generator[bytes, None, None]:
        """Yield a file's bytes. Any error in the connector counts as the source's, and never as this machine's."""
        on_pause.set(self._idle.pause)
        try:
            with self._download_slots, closing(self._source.connector.read(locator)) as chunks:
                for chunk in chunks:
                    self._idle.received(len(chunk))
                    yield chunk
        except (SourceError, FileRefused):
            raise
        except Exception as error:
            raise Interrupted(f"A download failed. {describe(error)}") from error

    def _extract_beginning(self, chunks: Iterator[bytes]) -> Content:
        with self._extracting():
            return self._extractor.extract_beginning(chunks)

    def _extracting(self) -> AbstractContextManager[None]:
        return self._idle.extracting(self._extractor.settings.timeout.total_seconds())
