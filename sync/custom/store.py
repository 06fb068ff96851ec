"""Writes what is pushed to one custom source."""

import hashlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from pipelines.extract.settings import MOST_FIELDS
from pipelines.index import Catalog, SourceIndex
from pipelines.index.cluster import Json
from sync.custom import validation
from sync.errors import AlreadyRunning
from sync.model.document import Document, ExtractionResult, stored_size
from sync.model.placement import Placement, Placer
from sync.model.pushed import Pushed, Upload
from sync.store.lease import Lease, is_held
from sync.store.writer import Edit, Writer, batches_by_size, stored_in_batches

PATIENCE = 30.0


@dataclass(frozen=True)
class CustomStore:
    name: str
    catalog: Callable[[], Catalog]
    """Ready for writing."""
    default_readers: frozenset[str]
    max_text_size: int
    _turn: threading.Lock = field(default_factory=threading.Lock)

    def index(self) -> SourceIndex:
        return self.catalog().serving(self.name)

    def push(self, documents: Sequence[object], upload: Upload | None = None) -> list[Json]:
        """Each one's id and errors."""
        results: list[Json] = []
        accepted: dict[str, Pushed] = {}
        refusals: dict[str, str] = {}
        with self._writing() as (index, writer):
            known = set(index.info.fields)
            for document_id, fields, errors in map(validation.checked, documents):
                if document_id and not errors:
                    pushed = Pushed(
                        id=document_id,
                        sent=fields,
                        pushed_at=datetime.now(UTC),
                        max_text_size=self.max_text_size,
                        upload=upload,
                    )
                    if earlier := accepted.get(document_id):
                        pushed = pushed.replacing(earlier)
                    if len(names := known | pushed.own_fields().keys()) > MOST_FIELDS:
                        errors = [f"A source can have {MOST_FIELDS} fields, and this would give it {len(names)}."]
                    else:
                        known, accepted[document_id] = names, pushed
                results.append({"id": document_id, "errors": errors})
            sizes = {own["ref"]: stored_size(own) for own in index.with_any("sync.ref", list(accepted))}
            for batch in batches_by_size(accepted.values(), lambda one: one.size() + sizes.get(one.id, 0)):
                stored = index.get([one.id for one in batch], with_body=False)
                writer.commit([Edit(one.id, stored.get(one.id), partial(self._over, one)) for one in batch], refusals)
        for result in results:
            if result["id"] in refusals:
                result["errors"].append(f"Elasticsearch refused it: {refusals[result['id']]}.")
        return results

    def destroy(self, ids: Sequence[str]) -> set[str]:
        """Return those that there were."""
        with self._writing() as (index, writer):
            return set(self._delete(index, writer, {"terms": {"sync.ref": ids}}))

    def destroy_matching(self, query: Json) -> int:
        with self._writing() as (index, writer):
            return sum(1 for _ in self._delete(index, writer, query))

    def renew_readers(self) -> int:
        """Bring documents with no readers of their own in line with the source's. Return how many there were."""
        query = {
            "bool": {
                "filter": {"prefix": {"extraction.conditions": "readers="}},
                "must_not": {"term": {"extraction.conditions": self._readers_condition()}},
            }
        }
        renewed = 0
        with self._writing() as (index, writer):
            index.refresh()
            for stored in stored_in_batches(index, index.matching(query), with_body=False):
                renewed += len(writer.commit([Edit(id_, one, self._renewed) for id_, one in stored.items()]))
        return renewed

    def _delete(self, index: SourceIndex, writer: Writer, query: Json) -> Iterator[str]:
        """Yield the id of each document once it is deleted."""
        index.refresh()
        for stored in stored_in_batches(index, index.matching(query), with_body=False):
            writer.commit([Edit(id_, one, lambda _: None) for id_, one in stored.items()])
            yield from stored

    def _over(self, pushed: Pushed, current: Document | None) -> Document:
        return self._document(pushed.replacing(current.pushed) if current and current.pushed else pushed)

    def _renewed(self, current: Document | None) -> Document | None:
        return self._document(current.pushed) if current and current.pushed else current

    def _document(self, pushed: Pushed) -> Document:
        item, content = pushed.item(self.name, self.default_readers), pushed.content()
        content.conditions.extend([] if pushed.has_own_readers() else [self._readers_condition()])
        return Document(item, Placer().place(item) or Placement(), ExtractionResult(content), pushed=pushed)

    def _readers_condition(self) -> str:
        return f"readers={hashlib.sha256(repr(sorted(self.default_readers)).encode()).hexdigest()[:16]}"

    @contextmanager
    def _writing(self) -> Iterator[tuple[SourceIndex, Writer]]:
        """Under the lease that a rebuild needs for its last step, so that no write falls between two indexes."""
        deadline = time.monotonic() + PATIENCE
        with self._turn:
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
                    "Another process is writing to this source, as a rebuild does. Send it again later."
                )
            time.sleep(0.1)
