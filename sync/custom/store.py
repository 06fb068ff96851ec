"""Writes, reads and deletes the documents of one custom source."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from pipelines.extract.extractor import Extractor
from pipelines.extract.settings import MAX_FIELDS
from pipelines.index import Catalog, SourceIndex
from pipelines.index.schema.fields import Field
from pipelines.index.store.conditions import Combination, Condition, Prefix, Terms
from sync.batching import batches_by_size
from sync.custom.validation import validate
from sync.errors import AlreadyRunning
from sync.model.document import Document
from sync.model.pushed import Pushed, Upload
from sync.model.pushed_document import READERS_CONDITION, document_of, readers_condition
from sync.progress import Progress
from sync.settings import SourceSettings
from sync.store.lease import Lease, is_held
from sync.store.loader import load, load_in_batches
from sync.store.writer import Edit, Writer

LEASE_TIMEOUT = 30.0

# This process's writers to one source queue up here, so that they need not poll for the lease.
_write_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


@dataclass(frozen=True)
class PushResult:
    """The outcome for one pushed document. It was stored if there are no errors."""

    id: str | None
    errors: list[str]


@dataclass(frozen=True)
class CustomStore:
    name: str
    catalog: Callable[[], Catalog]
    """Returns a catalog that is ready for writing."""
    settings: SourceSettings
    extractor: Extractor

    def index(self) -> SourceIndex:
        return self.catalog().serving(self.name)

    def get(self, document_id: str) -> Pushed | None:
        stored = load(self.index(), [document_id], with_body=False).get(document_id)
        return stored.document.pushed if stored else None

    def push(self, documents: Sequence[object], upload: Upload | None = None) -> list[PushResult]:
        """Validate and store documents as a script sent them. One that is refused does not stop the others."""
        results, valid = [], []
        now, max_text_size = datetime.now(UTC), self.extractor.settings.max_text_size
        for document_id, fields, errors in map(validate, documents):
            results.append(PushResult(document_id, errors))
            if document_id and not errors:
                valid.append(
                    Pushed(id=document_id, sent=fields, pushed_at=now, max_text_size=max_text_size, upload=upload)
                )
        written = iter(self.write(valid))
        return [result if result.errors else next(written) for result in results]

    def write(self, documents: Sequence[Pushed]) -> list[PushResult]:
        """Store valid documents, each as an update of any that has its id."""
        results: list[PushResult] = []
        accepted: dict[str, Pushed] = {}
        refusals: dict[str, str] = {}
        with self._writing() as (index, writer):
            known = set(index.info.fields)
            for pushed in documents:
                results.append(result := PushResult(pushed.id, []))
                if len(names := known | pushed.own_fields().keys()) > MAX_FIELDS:
                    result.errors.append(
                        f"A source can have at most {MAX_FIELDS} custom fields, "
                        f"and this document would bring it to {len(names)}. Send fewer distinct field names."
                    )
                else:
                    earlier = accepted.get(pushed.id)
                    known, accepted[pushed.id] = names, pushed.replacing(earlier) if earlier else pushed
            sizes = {own.ref: own.document_size for own in index.scan(Terms(Field.REF, list(accepted)))}
            for batch in batches_by_size(accepted.values(), lambda one: one.size() + sizes.get(one.id, 0)):
                stored = load(index, [one.id for one in batch], with_body=False)
                edits = [Edit(one.id, stored.get(one.id), partial(self._updated, one)) for one in batch]
                writer.commit(edits, refusals)
        for result in results:
            if result.id in refusals:
                result.errors.append(f"Elasticsearch refused it: {refusals[result.id]}.")
        return results

    def delete(self, ids: Sequence[str]) -> set[str]:
        """Delete documents by their ids, and return the ids of those that existed."""
        return set(self._edit_all(Terms(Field.REF, ids), lambda _: None, Progress()))

    def delete_matching(self, condition: Condition) -> int:
        return sum(1 for _ in self._edit_all(condition, lambda _: None, Progress()))

    def renew_readers(self, progress: Progress) -> int:
        """Give the source's current `readers` to the documents that name none. Return how many there were."""
        return sum(1 for _ in self._edit_all(with_outdated_readers(self.settings), self._renewed, progress))

    def _edit_all(
        self, condition: Condition, revise: Callable[[Document | None], Document | None], progress: Progress
    ) -> Iterator[str]:
        """Revise every document that meets the condition, and yield the id of each once that is done."""
        with self._writing() as (index, writer):
            index.refresh()
            for batch in load_in_batches(index, index.scan(condition), with_body=False):
                # A job whose configuration was replaced while it waited for the lease is stopped here.
                progress.advance(len(batch))
                writer.commit([Edit(item_id, stored, revise) for item_id, stored in batch.items()])
                yield from batch

    def _updated(self, pushed: Pushed, current: Document | None) -> Document:
        return self._document(pushed.replacing(current.pushed) if current and current.pushed else pushed)

    def _renewed(self, current: Document | None) -> Document | None:
        return self._document(current.pushed) if current and current.pushed else current

    def _document(self, pushed: Pushed) -> Document:
        return document_of(pushed, self.name, self.settings.readers or frozenset())

    @contextmanager
    def _writing(self) -> Iterator[tuple[SourceIndex, Writer]]:
        """Hold the lease that a rebuild needs for its last step, so that no write falls between two indexes."""
        deadline = time.monotonic() + LEASE_TIMEOUT
        with _write_locks[self.name]:
            catalog = self.catalog()
            with self._lease(catalog, deadline).held() as lease:
                index = catalog.serving(self.name)
                yield index, Writer(self.name, index, lease)
                index.refresh()

    def _lease(self, catalog: Catalog, deadline: float) -> Lease:
        while True:
            # A rebuild takes the fill's lease first. Giving way then keeps a stream of pushes from starving it.
            if not is_held(catalog.state, self.name, "fill"):
                with suppress(AlreadyRunning):
                    return Lease(catalog.state, self.name, "reconcile")
            if time.monotonic() > deadline:
                raise AlreadyRunning(
                    "Another process, such as a rebuild, is writing to this source. Send the request again later."
                )
            time.sleep(0.1)


def with_outdated_readers(settings: SourceSettings) -> Condition:
    """Select the documents that took their readers from the source's `readers` when that was set otherwise."""
    is_current = Terms(Field.CONDITIONS, [readers_condition(settings.readers or frozenset())])
    return Combination("all", [Prefix(Field.CONDITIONS, READERS_CONDITION), Combination("none", [is_current])])
