"""The index as the embedding stage's work queue, and the counts of that stage."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from pipelines.index.raw import Json
from pipelines.index.schema.clauses import FILES, HELD
from pipelines.index.schema.document import IndexedDocument, document_id
from pipelines.index.schema.embedding import Embedding
from pipelines.index.schema.fields import Field
from pipelines.index.store.documents import SourceIndex
from pipelines.index.store.queue import PENDING
from pipelines.index.store.scroll import VECTORS

PAGE_SIZE = 2000


class DueFile(NamedTuple):
    id: str
    text_length: int


@dataclass(frozen=True)
class EmbeddingQueue:
    """One index's files, as far as one model has got with them."""

    index: SourceIndex
    fingerprint: str

    def restorable(self, now: datetime) -> list[DueFile]:
        """Return a page of the files that have their vectors, but have been written since those were indexed."""
        return self._page(self._restorable(now))

    def embeddable(self, now: datetime) -> list[DueFile]:
        """Return a page of the files that have text but no vectors, or whose retry has come. The newest are first."""
        return self._page(self._embeddable(now))

    def count_due(self, now: datetime) -> int:
        query = {"bool": {"should": [self._restorable(now), self._embeddable(now)]}}
        return int(self._search(query, size=0, track_total_hits=True)["hits"]["total"]["value"])

    def has_restorable(self, now: datetime) -> bool:
        return self._has(self._restorable(now))

    def is_done(self, item_id: str) -> bool:
        """Whether this file's embedding is in the vector index, or has failed."""
        return self._has({"bool": {"filter": [self._is_done, {"ids": {"values": [document_id(item_id)]}}]}})

    def count_by_status(self) -> dict[str, int]:
        """Count the files that have text. One is `pending` until it can be found by meaning, or has failed."""
        statuses = {"terms": {"field": Field.EMBEDDING_STATUS}}
        answer = self._search(
            {"bool": {"filter": [FILES, {"exists": {"field": Field.BODY}}], "must_not": HELD}},
            size=0,
            track_total_hits=True,
            aggs={"done": {"filter": self._is_done, "aggs": {"statuses": statuses}}},
        )
        done = answer["aggregations"]["done"]
        counts = {bucket["key"]: bucket["doc_count"] for bucket in done["statuses"]["buckets"]}
        return counts | {"pending": answer["hits"]["total"]["value"] - done["doc_count"]}

    def incomplete(self, limit: int) -> list[IndexedDocument]:
        """Return the first files that have failed or were cut, with their paths, ids and embeddings' statuses."""
        query = {"bool": {"filter": self._is_done, "must_not": {"term": {Field.EMBEDDING_STATUS: "ok"}}}}
        fields = {"includes": [Field.ID, Field.PATH, Field.EMBEDDING], "excludes": VECTORS}
        hits = self._search(query, size=limit, sort=[Field.PATH], source=fields)["hits"]["hits"]
        return [IndexedDocument.from_hit(hit) for hit in hits]

    def with_keys(self, keys: Collection[str]) -> Iterator[Embedding]:
        """Yield an embedding for each of these keys that any file has."""
        has_failed = {"term": {Field.EMBEDDING_STATUS: "failed"}}
        query = {"bool": {"filter": {"terms": {Field.EMBEDDING_KEY: list(keys)}}, "must_not": has_failed}}
        answer = self._search(query, size=len(keys), collapse={"field": Field.EMBEDDING_KEY}, source=[Field.EMBEDDING])
        documents = (IndexedDocument.from_json(hit["_source"]) for hit in answer["hits"]["hits"])
        return (document.sync.embedding for document in documents if document.sync.embedding)

    @property
    def _is_done(self) -> Json:
        return {"term": {Field.INDEXED_MODEL: self.fingerprint}}

    @property
    def _has_embedding(self) -> Json:
        return {"term": {Field.EMBEDDING_MODEL: self.fingerprint}}

    def _restorable(self, now: datetime) -> Json:
        return {"bool": {"filter": self._has_embedding, "must_not": [self._is_done, _retry_has_come(now), HELD]}}

    def _embeddable(self, now: datetime) -> Json:
        """A file that waits to be read is not due, since its text is about to be replaced."""
        lacks_vectors = {"bool": {"should": [{"bool": {"must_not": self._has_embedding}}, _retry_has_come(now)]}}
        has_text = {"exists": {"field": Field.BODY}}
        return {"bool": {"filter": [FILES, has_text, lacks_vectors], "must_not": [HELD, PENDING]}}

    def _page(self, query: Json) -> list[DueFile]:
        order = [{Field.UPDATED_AT: "desc"}]
        hits = self._search(query, size=PAGE_SIZE, sort=order, source=[Field.TEXT_LENGTH])["hits"]["hits"]
        return [DueFile(hit["_id"], IndexedDocument.from_json(hit["_source"]).sync.text_length) for hit in hits]

    def _has(self, query: Json) -> bool:
        return bool(self._search(query, size=0, track_total_hits=1)["hits"]["total"]["value"])

    def _search(self, query: Json, **options: object) -> Json:
        return self.index.cluster.search(self.index.alias, query=query, **options)


def _retry_has_come(now: datetime) -> Json:
    return {"range": {Field.EMBEDDING_RETRY_AT: {"lt": now.isoformat()}}}
