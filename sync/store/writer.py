"""The one way that documents are written: on condition that they are still as we last read them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from pipelines.extract.content import Content
from pipelines.index import ClusterError, SourceIndex
from pipelines.index.schema.document import SyncFields
from pipelines.index.schema.takedowns import Takedowns
from pipelines.index.store.bulk import Write
from pipelines.index.store.other_indexes import delete_from_other_indexes
from pipelines.index.store.state import State
from sync.batching import batched
from sync.errors import LateWrite
from sync.model.codec import encode
from sync.model.document import Document
from sync.model.retries import schedule_retry
from sync.store import loader
from sync.store.lease import BorrowedLease, Lease, NoLease
from sync.store.loader import Stored
from sync.store.takedowns import takedowns_of

MAX_ROUNDS = 6


@dataclass(frozen=True)
class Edit:
    """A change to one document, in a form that can be applied again after a conflict."""

    id: str
    stored: Stored | None
    revise: Callable[[Document | None], Document | None]
    """Maps the document as it is to what it should be, where None is no document.

    It skips the write by returning its argument itself.
    """
    refusal: str | None = None
    """Why the cluster would not take this edit in full."""


class Writer:
    """Writes to one index for as long as a lease holds. It keeps out private keys, and whatever is hidden."""

    def __init__(self, source: str, index: SourceIndex, lease: Lease | BorrowedLease | NoLease) -> None:
        self._source = source
        self._index = index
        self._lease = lease

    def commit(self, edits: Sequence[Edit], refusals: dict[str, str] | None = None) -> list[Document]:
        """Apply the edits, and return the documents that were written once every edit is acknowledged.

        A document that the cluster refuses is written without its text. If the caller passes `refusals`, it is not
        written at all, and the reason is put there under its id.
        """
        return self._commit(edits, refusals, MAX_ROUNDS)

    def revise_each(
        self,
        scanned: Iterable[SyncFields],
        revise: Callable[[Document], Document] = lambda same: same,
        *,
        with_body: bool,
    ) -> int:
        """Revise the scanned documents, or just apply the writer's own rules. Returns how many files changed."""
        files = 0
        for batch in loader.load_in_batches(self._index, scanned, with_body=with_body):
            edits = [Edit(id_, stored, lambda current: current and revise(current)) for id_, stored in batch.items()]
            files += sum(not document.item.is_folder for document in self.commit(edits))
        return files

    def _commit(self, edits: Sequence[Edit], refusals: dict[str, str] | None, rounds_left: int) -> list[Document]:
        if not rounds_left:
            raise ClusterError(
                f"Another program keeps changing the documents in {self._index.alias}. Stop that program, "
                "then run again."
            )
        if not edits:
            return []
        # Read anew each time, since an operator hides a file without waiting for any job.
        takedowns = takedowns_of(State.of(self._index.cluster), [self._source])[self._source]
        needed = [change for edit in edits if (change := self._prepare(edit, takedowns))]
        self._lease.confirm()
        delete_from_other_indexes(
            self._index, self._source, [one.id for one, after, _ in needed if _is_withdrawn(after)]
        )
        contents = (document.result.content for _, document, _ in needed if document and document.result)
        self._index.make_searchable({one.name for content in contents for one in content.fields if one.searchable})
        outcomes = self._index.write([write for _, _, write in needed], self._lease.confirm)
        if needed and not self._lease.is_valid():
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
        for batch in batched(conflicts, loader.MAX_UNSIZED_READ):  # The other write may have made them much larger.
            current = loader.load(self._index, [edit.id for edit in batch], with_body=True)
            again = [replace(edit, stored=current.get(edit.id)) for edit in batch]
            written += self._commit(again, refusals, rounds_left - 1)
        return written

    def _prepare(self, edit: Edit, takedowns: Takedowns) -> tuple[Edit, Document | None, Write] | None:
        before = edit.stored.document if edit.stored else None
        after = (revised := edit.revise(before)) and revised.under(takedowns, before).keeping_embedding_of(
            before
        ).without_private_keys()
        if after is before:
            return None
        if after and not self._index.info.vector_type:
            after = after.with_embedding(None)
        if after and edit.refusal:
            after = _without_text(after, edit.refusal, attempts=before.attempts if before else 0)
        write = Write(
            edit.id,
            encode(after, self._source) if after else None,
            edit.stored.revision if edit.stored else None,
            # Whatever a user's processor makes of a document, its name, path and readers must still be right.
            through_pipeline=edit.refusal is None,
        )
        return edit, after, write


def _is_withdrawn(document: Document | None) -> bool:
    return document is None or bool(document.takedown or document.place.held_at)


def _without_text(document: Document, refusal: str, attempts: int) -> Document:
    if not (document.result and document.result.content.size()):
        return document
    # A pushed document's conditions tell where its readers came from, which is still true.
    kept = document.result.content.conditions if document.pushed else []
    content = Content("failed", f"Elasticsearch refused the file's text: {refusal}.", conditions=kept)
    return replace(document, result=schedule_retry(content, attempts))
