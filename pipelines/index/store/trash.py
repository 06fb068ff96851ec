"""Keeps documents that have just been deleted from a source's index, where no search looks."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from elasticsearch import Elasticsearch, helpers

from pipelines.index.cluster import Cluster, ClusterError
from pipelines.index.raw import Json
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.fields import Field
from pipelines.index.schema.mapping import TRASH_MAPPING
from pipelines.index.schema.readers import NOBODY

MAX_REQUEST_BYTES = 4_000_000
PAGE_SIZE = 20  # Each can have megabytes of text.


class TrashError(ClusterError):
    """The trash cannot be used, though the source's own index may work."""


@dataclass(frozen=True)
class Trash:
    """One source's part of the index `<prefix>.trash`. Documents go in and out by batches, which the caller names."""

    cluster: Cluster
    source: str

    @property
    def _index(self) -> str:
        return f"{self.cluster.settings.index_prefix}.trash"

    def put(self, batch: str, documents: Iterable[IndexedDocument]) -> None:
        # Readable by nobody, in case a hand-written role covers every index with our prefix.
        common = {"source": self.source, "batch": batch, Field.READERS: [NOBODY]}
        with self._client() as client:
            client.options(ignore_status=400).indices.create(index=self._index, mappings=TRASH_MAPPING)
            records = ({"_source": common | {"document": one.to_json()}} for one in documents)
            helpers.bulk(client, records, index=self._index, max_chunk_bytes=MAX_REQUEST_BYTES)

    def documents(self, batch: str) -> Iterator[IndexedDocument]:
        with self._client() as client:
            hits = self._scan(client, {"term": {"batch": batch}}, fields=True, size=PAGE_SIZE)
            yield from (IndexedDocument.from_json(hit["_source"]["document"]) for hit in hits)

    def empty(self, keep: Iterable[str] = ()) -> None:
        """Delete the source's documents, except for those in these batches."""
        with self._client() as client:
            hits = self._scan(client, {"bool": {"must_not": {"terms": {"batch": list(keep)}}}}, fields=False, size=1000)
            deletions = ({"_op_type": "delete", "_id": hit["_id"]} for hit in hits)
            helpers.bulk(client, deletions, index=self._index, ignore_status=404, refresh=True)

    def _scan(self, client: Elasticsearch, condition: Json, *, fields: bool, size: int) -> Iterable[Json]:
        client.indices.refresh(index=self._index, ignore_unavailable=True)
        query = {"query": {"bool": {"filter": [{"term": {"source": self.source}}, condition]}}, "_source": fields}
        return helpers.scan(client, index=self._index, query=query, size=size, ignore_unavailable=True)

    @contextmanager
    def _client(self) -> Iterator[Elasticsearch]:
        try:
            with self.cluster.client() as client:
                yield client
        except (ClusterError, helpers.BulkIndexError, helpers.ScanError) as error:
            raise TrashError(f"Elasticsearch could not use {self._index}. Check the cluster's health.") from error
