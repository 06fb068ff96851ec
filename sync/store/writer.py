"""The one way that documents are written: on condition that they are as we last read them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from connectors import Item
from pipelines.extract import Content
from pipelines.index import ClusterError, SourceIndex
from pipelines.index.cluster import Json
from pipelines.index.store.bulk import Write
from pipelines.index.store.documents import MAX_UNSIZED_READ, Stored, document_id
from sync.errors import LateWrite
from sync.model.document import Document, stored_size
from sync.model.retries import schedule_retry
from sync.store.lease import BorrowedLease, Lease
from sync.store.scratch import batched

T = TypeVar("T")

MAX_ROUNDS = 6
BATCH_EDITS = 500
BATCH_BYTES = 4_000_000


@dataclass(frozen=True)
class Edit:
    id: str
    stored: Stored | None
    revise: Callable[[Document | None], Document | None]
    """From the document as it is to what it should be, where None is no document. Called again after a conflict."""
    refusal: str | None = None
    """Why the cluster would not take this edit in full."""


class Writer:
    def __init__(self, source: str, index: SourceIndex, lease: Lease | BorrowedLease) -> None:
        self._source = source
        self._index = index
        self._lease = lease

    def commit(self, edits: Sequence[Edit], refusals: dict[str, str] | None = None) -> list[Document]:
        """Return the documents written, once every edit is acknowledged.

        One that the cluster refuses is written without its text, unless the caller takes the reason in `refusals`.
        """
        return self._commit(edits, refusals, MAX_ROUNDS)

    def _commit(self, edits: Sequence[Edit], refusals: dict[str, str] | None, rounds_left: int) -> list[Document]:
        if not rounds_left:
            raise ClusterError(f"Something else keeps writing to {self._index.alias}. Stop it, then run again.")
        needed = [change for edit in edits if (change := self._prepare(edit))]
        contents = (document.reading.content for _, document, _ in needed if document and document.reading)
        self._index.make_searchable({one.name for content in contents for one in content.fields if one.searchable})
        outcomes = self._index.write([write for _, _, write in needed], self._lease.confirm)
        if needed and not self._lease.is_good():
            raise LateWrite("This job lost its lease on the source in mid-write, and has stopped. Run again.")
        written: list[Document] = []
        conflicts, refused = [], []
        for (edit, document, write), outcome in zip(needed, outcomes, strict=True):
            if outcome.result == "conflict":
                conflicts.append(edit)
            elif outcome.result == "done":
                written += [document] if document else []
            elif document and refusals is not None:
                refusals[edit.id] = outcome.reason
            elif document and write.through_pipeline:
                refused.append(replace(edit, refusal=outcome.reason))
            else:
                raise ClusterError(f"Elasticsearch refuses to write to {self._index.alias}: {outcome.reason}.")
        if refused:
            written += self._commit(refused, refusals, rounds_left - 1)
        for batch in batched(conflicts, MAX_UNSIZED_READ):  # The other write may have made them much larger.
            current = self._index.get([edit.id for edit in batch], with_body=True)
            again = [replace(edit, stored=current.get(edit.id)) for edit in batch]
            written += self._commit(again, refusals, rounds_left - 1)
        return written

    def _prepare(self, edit: Edit) -> tuple[Edit, Document | None, Write] | None:
        before = Document.from_json(edit.stored.source) if edit.stored else None
        after = (revised := edit.revise(before)) and revised.screened()
        if after is before:
            return None
        if after and edit.refusal:
            after = _without_text(after, edit.refusal, attempts=before.attempts if before else 0)
        write = Write(
            document_id(edit.id),
            after.to_json(self._source) if after else None,
            edit.stored.revision if edit.stored else None,
            # Whatever a user's processor makes of a document, its name, path and readers must still be right.
            through_pipeline=edit.refusal is None,
        )
        return edit, after, write


def batches_by_size(edits: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """As many at a time as may be read and written together."""
    batch: list[T] = []
    size = 0
    for edit in edits:
        batch.append(edit)
        size += size_of(edit)
        if len(batch) == BATCH_EDITS or size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _without_text(document: Document, refusal: str, attempts: int) -> Document:
    if not (document.reading and document.reading.content.size()):
        return document
    kept = document.reading.content.conditions if document.pushed else []
    content = Content("failed", f"Elasticsearch refused the file's text: {refusal}.", conditions=kept)
    return replace(document, reading=schedule_retry(content, attempts))


def stored_in_batches(index: SourceIndex, records: Iterable[Json], *, with_body: bool) -> Iterator[dict[str, Stored]]:
    """The documents that have these `sync` fields, each batch as it is when it is asked for."""
    for batch in batches_by_size(records, stored_size):
        yield index.get([Item.model_validate_json(own["item"]).id for own in batch], with_body=with_body)
