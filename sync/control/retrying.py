"""Makes a source's failed files due at once."""

from datetime import UTC, datetime

from pipelines.index import SourceIndex
from pipelines.index.schema.fields import Field
from pipelines.index.store.conditions import Combination, Range, Terms
from sync.model.document import Document
from sync.store.lease import NoLease
from sync.store.writer import Writer

HAS_FAILED = Combination(
    "any", [Terms(Field.STATUS, ["failed"]), Range(Field.RETRY_AT, 0), Terms(Field.EMBEDDING_STATUS, ["failed"])]
)


def retry(source: str, index: SourceIndex) -> int:
    """Return how many files the next job will try again."""
    index.refresh()
    files = Writer(source, index, NoLease()).revise_each(index.scan(HAS_FAILED), _due_if_failed, with_body=True)
    index.refresh()
    return files


def _due_if_failed(document: Document) -> Document:
    if document.embedding and document.embedding.status == "failed":
        return document.with_embedding(document.embedding.model_copy(update={"retry_at": datetime.now(UTC)}))
    has_failed = document.result and (document.result.content.status == "failed" or document.result.retry_at)
    return document.due_again() if has_failed and not document.place.held_at else document
