"""Loads documents from the index, and decodes each just once."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from pipelines.index import SourceIndex
from pipelines.index.cluster import Revision
from pipelines.index.schema.document import SyncFields
from sync.batching import batched, batches_by_size
from sync.model.codec import decode, decode_item
from sync.model.document import Document

MAX_UNSIZED_READ = 25
"""How many documents to read at once when their sizes are unknown."""


@dataclass(frozen=True)
class Stored:
    """A document as it was read, with the revision that a write to it must name."""

    document: Document
    revision: Revision
    metadata_size: int


def load(index: SourceIndex, item_ids: Collection[str], *, with_body: bool) -> dict[str, Stored]:
    """Load those of these documents that exist, in one request. The caller must limit their total size."""
    return {
        item_id: Stored(decode(found), revision, found.sync.metadata_size)
        for item_id, found, revision in index.get(item_ids, with_body=with_body)
    }


def load_each(index: SourceIndex, item_ids: Iterable[str]) -> Iterator[Stored]:
    """Load any number of documents, without their bodies."""
    for batch in batched(item_ids, MAX_UNSIZED_READ):
        yield from load(index, batch, with_body=False).values()


def load_in_batches(
    index: SourceIndex, scanned: Iterable[SyncFields], *, with_body: bool
) -> Iterator[dict[str, Stored]]:
    """Load the documents that a scan has found. Each batch is read only when it is asked for, and so is fresh."""
    for batch in batches_by_size(scanned, lambda own: own.document_size):
        yield load(index, [decode_item(own).id for own in batch], with_body=with_body)
