"""Reads and writes the documents in one source's index."""

from collections.abc import Callable, Collection, Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import datetime

from pipelines.index.cluster import Cluster, ClusterError, Revision, reason
from pipelines.index.raw import Json
from pipelines.index.schema.clauses import DEEP, FILES, HELD
from pipelines.index.schema.document import IndexedDocument, SyncFields, document_id
from pipelines.index.schema.embedding import has_vector_mapping, vector_mapping
from pipelines.index.schema.fields import Field
from pipelines.index.schema.formats import IndexInfo
from pipelines.index.schema.mapping import searchable_fields
from pipelines.index.store import bulk
from pipelines.index.store.conditions import Condition, SortKey
from pipelines.index.store.queue import FillQueue
from pipelines.index.store.scroll import VECTORS, scroll, scroll_keywords, scroll_metadata
from pipelines.index.store.statistics import Statistics

HAS_KEY = {"exists": {"field": Field.EXTRACTION_KEY}}
BULKY_FIELDS = [Field.BODY, Field.THUMBNAIL, Field.READERS, Field.DENIED]


@dataclass(frozen=True)
class PushedPage:
    """One page of a custom source's documents, each with only its `sync.pushed`."""

    total: int
    documents: list[IndexedDocument]
    last_sort_values: list[object]


class SourceIndex:
    """One index of one source, reached through an alias."""

    def __init__(self, cluster: Cluster, alias: str, info: IndexInfo) -> None:
        self.cluster = cluster
        self.alias = alias
        self.info = info
        self.queue = FillQueue(cluster, alias)
        self.statistics = Statistics(cluster, alias)
        self._searchable_fields = info.fields
        self._mapped_dimensions: set[int] = set()

    def make_searchable(self, names: Set[str]) -> None:
        """Add these names under `fields` to the mapping, unless it has them already."""
        if new := names - self._searchable_fields:
            with self.cluster.client() as client:
                client.indices.put_mapping(index=self.alias, properties=searchable_fields(new, self.info.analyzer))
            self._searchable_fields |= new

    def map_vectors(self, dimensions: int) -> None:
        """Add the field for vectors of this size to the mapping, unless it has it already."""
        assert self.info.vector_type
        if dimensions not in self._mapped_dimensions and not has_vector_mapping(self.info.properties, dimensions):
            with self.cluster.client() as client:
                client.indices.put_mapping(
                    index=self.alias, properties=vector_mapping(self.info.vector_type, dimensions)
                )
            self._mapped_dimensions.add(dimensions)

    def refresh(self) -> None:
        """Make every acknowledged write visible to searches."""
        with self.cluster.client() as client:
            if client.indices.refresh(index=self.alias)["_shards"]["failed"]:
                raise ClusterError(f"Elasticsearch could not refresh {self.alias}. Check the cluster's health.")

    def get(self, item_ids: Collection[str], *, with_body: bool) -> Iterator[tuple[str, IndexedDocument, Revision]]:
        """Yield the id, document and revision of each of these that exists. It needs no refresh.

        All are fetched in one request, so the caller must limit their total size.
        """
        if not item_ids:
            return
        with self.cluster.client() as client:
            hits = client.mget(
                index=self.alias,
                ids=[document_id(item_id) for item_id in item_ids],
                source_excludes=[Field.INDEXED_VECTORS, *([] if with_body else BULKY_FIELDS)],
            )["docs"]
        if error := next((hit["error"] for hit in hits if "error" in hit), None):
            raise ClusterError(f"Elasticsearch could not read from {self.alias}: {reason(error)}.")
        for item_id, hit in zip(item_ids, hits, strict=True):
            if hit["found"]:
                yield item_id, IndexedDocument.from_json(hit.pop("_source")), Revision.of(hit)

    def write(self, writes: Sequence[bulk.Write], before_sending: Callable[[], None]) -> list[bulk.Outcome]:
        return bulk.send(self.cluster, self.alias, writes, before_sending)

    def scan(self, condition: Condition | None = None) -> Iterator[SyncFields]:
        """Yield the metadata of every document, or of every one that meets the condition."""
        return scroll_metadata(self.cluster, self.alias, condition.to_json() if condition else {"match_all": {}})

    def scan_by_content(self, phrases: Sequence[str], mime_types: Sequence[str]) -> Iterator[SyncFields]:
        """Yield the metadata of the files that contain one of these phrases, or have one of these types."""
        in_body: list[Json] = [{"match_phrase": {Field.BODY: phrase}} for phrase in phrases]
        query = {"bool": {"should": [*in_body, {"terms": {Field.MIME_TYPE: mime_types}}]}}
        return scroll_metadata(self.cluster, self.alias, query)

    def scan_digests(self, condition: Condition) -> Iterator[str]:
        """Yield the `copy_of` of each file that meets the condition. Empty files are all alike, and are left out."""
        query = {"bool": {"filter": [FILES, condition.to_json()], "must_not": {"term": {Field.SIZE: 0}}}}
        found = scroll(self.cluster, self.alias, query, {"includes": [Field.COPY_OF]})
        return (one[Field.COPY_OF] for one in found if Field.COPY_OF in one)

    def scan_for_recheck(self, now: datetime) -> Iterator[SyncFields]:
        """Yield the metadata of the documents that every job must consider, even if the change feed omits them.

        Their readers may have changed or expired, their deletion is held, or they are at the limit of depth.
        """
        reasons = [
            {"term": {Field.RECHECK: "always"}},
            {"range": {Field.READERS_UNTIL: {"lte": now.isoformat()}}},
            HELD,
            DEEP,
        ]
        return scroll_metadata(self.cluster, self.alias, {"bool": {"should": reasons}})

    def scan_for_comparison(self) -> Iterator[IndexedDocument]:
        """Yield every document with just the fields that tell whether two indexes agree about its file."""
        fields = {"includes": [Field.SYNC, Field.EXTRACTION], "excludes": [Field.PUSHED, *VECTORS]}
        return map(IndexedDocument.from_json, scroll(self.cluster, self.alias, {"match_all": {}}, fields))

    def page_of_pushed(
        self, condition: Condition, order: Sequence[SortKey], size: int, start: int, after: list[object] | None
    ) -> PushedPage:
        """Return the pushed documents that follow the sort values in `after`, or else those from number `start`."""
        found = self.cluster.search(
            self.alias,
            query={"bool": {"filter": [{"exists": {"field": Field.PUSHED_AT}}, condition.to_json()]}},
            sort=[key.to_json() for key in order],
            source=[Field.PUSHED],
            size=size,
            track_total_hits=True,
            **({"search_after": after} if after else {"from_": start}),
        )["hits"]
        documents = [IndexedDocument.from_json(hit["_source"]) for hit in found["hits"]]
        return PushedPage(found["total"]["value"], documents, found["hits"][-1]["sort"] if documents else [])

    def count_extractions(self) -> int:
        """Count the documents whose text another file with the same bytes could reuse."""
        return int(
            self.cluster.search(self.alias, query=HAS_KEY, size=0, track_total_hits=True)["hits"]["total"]["value"]
        )

    def scan_extraction_keys(self) -> Iterator[tuple[str, str]]:
        """Yield the extraction key and the id of each of those."""
        return scroll_keywords(self.cluster, self.alias, HAS_KEY, Field.EXTRACTION_KEY, Field.ID)

    def with_extraction_key(self, key: str) -> IndexedDocument | None:
        return self._first({"term": {Field.EXTRACTION_KEY: key}})

    def smallest_read_file(self) -> IndexedDocument | None:
        was_read = {"bool": {"filter": [FILES, {"term": {Field.STATUS: "ok"}}], "must_not": HELD}}
        return self._first(was_read, sort=[{Field.SIZE: "asc"}])

    def _first(self, query: Json, sort: list[Json] | None = None) -> IndexedDocument | None:
        result = self.cluster.search(self.alias, query=query, size=1, sort=sort, track_total_hits=False)
        return next((IndexedDocument.from_json(hit["_source"]) for hit in result["hits"]["hits"]), None)
