"""Gets one file's content: from what is known already, or else from the source and Tika."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import IO

from connectors import FileRefused, Interrupted, Item
from pipelines.extract import Content, TikaAbsent, TikaError, TikaInterrupted, chunks_of, digest_of
from sync.document import Document, Reading
from sync.errors import SyncError
from sync.overlap import Budget
from sync.retries import setback
from sync.reuse import KnownContent
from sync.source import Source

DISK_BUDGET = 500_000_000
USUAL_EXPORT = 10_000_000
IN_MEMORY = 1_000_000  # Making and removing a file on disk takes longer than reading one as small as this.
TRIALS = 2


class _NotWhole(Exception):
    """The outcome for a file that is empty or too large. No hash vouches for it, so no other file may reuse it."""

    def __init__(self, content: Content) -> None:
        self.content = content


class Reader:
    def __init__(self, source: Source, known: KnownContent) -> None:
        self._source = source
        self._extractor = source.extractor
        self._known = known
        self._disk = Budget(DISK_BUDGET)
        self._counting = threading.Lock()
        self.downloads = 0

    def read(self, document: Document) -> Reading:
        """Raises `Interrupted` or `TikaInterrupted` when it is unclear whether the file or a service is at fault."""
        item = document.item
        if content := self._extractor.without_reading(item.size_to_fetch):
            return Reading(content)
        own = self._known.own(document)
        if own and (content := self._extractor.revised(own.content, item.size_to_fetch)):
            return Reading(content, own.key)
        extract = partial(self._extractor.extract, earlier=own.content if own else None)
        try:
            if item.hash and not self._extractor.is_too_large(item.size_to_fetch):
                return Reading(self._known.get(item.hash, lambda: self._fetch_and(extract, item)), item.hash)
            with self._fetch(item) as file:
                key = f"fetched:{(digest := digest_of(file))}"
                return Reading(self._known.get(key, lambda: extract(file, digest)), key)
        except _NotWhole as outcome:
            return Reading(outcome.content)
        except FileRefused as refusal:
            status, reason = refusal.barrier.status, refusal.barrier.reason
            return setback(Content(status, reason), document.attempts, lasting=status != "failed")

    def read_alone(self, document: Document) -> Reading:
        """Try again with nothing else in flight. A file is blamed only if it fails while the service works."""
        for _ in range(TRIALS):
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
        return setback(content, document.attempts, lasting=lasting)

    def _read_once_tika_is_there(self, document: Document) -> Reading:
        """A try that never reached Tika does not count against the file."""
        for _ in range(TRIALS):
            with suppress(TikaAbsent):
                return self.read(document)
            self._extractor.tika.wait_until_ready()
        raise TikaError("Tika keeps going away between one request and the next. See its log, then run again.")

    def _confirm_downloads_work(self, doubt: Interrupted) -> None:
        self._source.index.refresh()
        if not (witness := self._source.index.smallest_read_file()):
            raise doubt
        with suppress(FileRefused):
            for _ in self._source.connector.read(Document.from_json(witness).item.locator):
                pass

    def _fetch_and(self, extract: Callable[[IO[bytes]], Content], item: Item) -> Content:
        with self._fetch(item) as file:
            return extract(file)

    @contextmanager
    def _fetch(self, item: Item) -> Iterator[IO[bytes]]:
        extractor, limit = self._extractor, self._extractor.settings.max_file_size
        with self._disk.borrow(min(item.size or USUAL_EXPORT, limit)), _temporary_file() as file:
            with self._counting:
                self.downloads += 1
            with closing(self._source.connector.read(item.locator)) as chunks:
                if extractor.is_too_large(item.size_to_fetch):
                    raise _NotWhole(extractor.extract_beginning(chunks))
                for chunk in chunks:
                    file.write(chunk)
                    if file.tell() > limit:
                        raise _NotWhole(extractor.extract_beginning(chunks_of(file)))
            if content := extractor.without_reading(file.tell()):
                raise _NotWhole(content)
            yield file


@contextmanager
def _temporary_file() -> Iterator[IO[bytes]]:
    try:
        with tempfile.SpooledTemporaryFile(IN_MEMORY) as file:
            yield file
    except OSError as error:
        raise SyncError(
            f"Cannot use the temporary folder ({error.strerror}). Make room there, or set TMPDIR."
        ) from error
