"""The questions that a job asks of one source's index."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import datetime

from pipelines.index.cluster import Cluster, ClusterError, Json, Revision, reason
from pipelines.index.schema.mapping import IndexInfo, searchable_fields
from pipelines.index.search.readers import NOBODY
from pipelines.index.store import bulk
from pipelines.index.store.scroll import DEEP, scroll

MAX_UNSIZED_READ = 25
"""How many documents to read at once when their sizes are unknown."""
BULKY_FIELDS = ["body", "thumbnail", "_allow_access_control", "_deny_access_control"]
MAX_ID_LENGTH = 512
MAX_CONDITIONS = 10_000
FILES: Json = {"term": {"type": "file"}}
HELD: Json = {"exists": {"field": "sync.held_at"}}
EXCLUDED: Json = {"term": {"extraction.status": "excluded"}}


@dataclass(frozen=True)
class Stored:
    source: Json
    revision: Revision


def document_id(item_id: str) -> str:
    encoded = item_id.encode()
    return item_id if len(encoded) <= MAX_ID_LENGTH else hashlib.sha256(encoded).hexdigest()


class SourceIndex:
    def __init__(self, cluster: Cluster, alias: str, info: IndexInfo) -> None:
        self._cluster = cluster
        self.alias = alias
        self.info = info
        self._fields = info.fields

    def make_searchable(self, fields: Set[str]) -> None:
        if new := fields - self._fields:
            with self._cluster.client() as client:
                client.indices.put_mapping(index=self.alias, properties=searchable_fields(new, self.info.analyzer))
            self._fields |= new

    def refresh(self) -> None:
        """Make every acknowledged write visible to searches."""
        with self._cluster.client() as client:
            if client.indices.refresh(index=self.alias)["_shards"]["failed"]:
                raise ClusterError(f"Elasticsearch could not refresh {self.alias}. Check the cluster's health.")

    def get(self, item_ids: Collection[str], *, with_body: bool) -> dict[str, Stored]:
        """Those of these documents that exist, as they are this instant. It is for the caller to bound their size."""
        if not item_ids:
            return {}
        with self._cluster.client() as client:
            hits = client.mget(
                index=self.alias,
                ids=[document_id(item_id) for item_id in item_ids],
                source_excludes=None if with_body else BULKY_FIELDS,
            )["docs"]
        if error := next((hit["error"] for hit in hits if "error" in hit), None):
            raise ClusterError(f"Elasticsearch could not read from {self.alias}: {reason(error)}.")
        return {
            item_id: Stored(hit["_source"], Revision.of(hit))
            for item_id, hit in zip(item_ids, hits, strict=True)
            if hit["found"]
        }

    def each(self, item_ids: Sequence[str]) -> Iterator[Stored]:
        """As `get` with no body, for documents of any number and size."""
        for start in range(0, len(item_ids), MAX_UNSIZED_READ):
            yield from self.get(item_ids[start : start + MAX_UNSIZED_READ], with_body=False).values()

    def write(self, writes: Sequence[bulk.Write], before_sending: Callable[[], None]) -> list[bulk.Outcome]:
        return bulk.send(self._cluster, self.alias, writes, before_sending)

    def everything(self) -> Iterator[Json]:
        return self._scroll({"match_all": {}})

    def matching(self, query: Json) -> Iterator[Json]:
        return self._scroll(query)

    def page(self, query: Json, fields: list[str], **paging: object) -> Json:
        hits: Json = self._cluster.search(self.alias, query=query, source=fields, track_total_hits=True, **paging)[
            "hits"
        ]
        return hits

    def with_any(self, field: str, values: Sequence[str]) -> Iterator[Json]:
        return self._scroll({"terms": {field: values}})

    def with_phrase_or_type(self, phrases: Sequence[str], mime_types: Sequence[str]) -> Iterator[Json]:
        in_body: list[Json] = [{"match_phrase": {"body": phrase}} for phrase in phrases]
        return self._scroll({"bool": {"should": [*in_body, {"terms": {"mime_type": mime_types}}]}})

    def needing_attention(self, now: datetime) -> Iterator[Json]:
        """Documents that every job must consider, with no word from the source.

        Their readers may have changed, or they mark where the source goes too deep.
        """
        reasons = [
            {"term": {"sync.recheck": "always"}},
            {"range": {"sync.readers_until": {"lte": now.isoformat()}}},
            HELD,
            DEEP,
        ]
        return self._scroll({"bool": {"should": reasons}})

    def outlines(self) -> Iterator[Json]:
        fields = {"includes": ["sync", "extraction"], "excludes": ["sync.pushed"]}
        return scroll(self._cluster, self.alias, {"match_all": {}}, fields)

    def conditions(self) -> list[str]:
        """All that any file was read under."""
        terms = {"terms": {"field": "extraction.conditions", "size": MAX_CONDITIONS}}
        result = self._cluster.search(self.alias, size=0, aggs={"conditions": terms})
        return [bucket["key"] for bucket in result["aggregations"]["conditions"]["buckets"]]

    def due(self, now: datetime, outdated: Sequence[str], among: Sequence[str] | None = None) -> Iterator[Json]:
        """The files that are pending, whose retry is due, or that were read under one of these conditions."""
        reasons = [
            {"term": {"extraction.status": "pending"}},
            {"range": {"extraction.retry_at": {"lt": now.isoformat()}}},
            {"terms": {"extraction.conditions": outdated}},
        ]
        files = FILES if among is None else {"ids": {"values": list(map(document_id, among))}}
        return self._scroll({"bool": {"filter": files, "must_not": HELD, "should": reasons, "minimum_should_match": 1}})

    def has_extractions(self) -> bool:
        return self._first({"exists": {"field": "extraction.key"}}) is not None

    def extracted_as(self, key: str) -> Json | None:
        return self._first({"term": {"extraction.key": key}})

    def smallest_read_file(self) -> Json | None:
        return self._first(
            {"bool": {"filter": {"term": {"extraction.status": "ok"}}, "must_not": HELD}}, sort=[{"size": "asc"}]
        )

    def count_files_by_status(self) -> dict[str, int]:
        statuses = {"terms": {"field": "extraction.status", "size": 100}}
        result = self._cluster.search(self.alias, query=FILES, size=0, aggs={"statuses": statuses})
        return {bucket["key"]: bucket["doc_count"] for bucket in result["aggregations"]["statuses"]["buckets"]}

    def count_files(self, having: str = "type") -> int:
        return self._paths({"exists": {"field": having}}, 0)[0]

    def count_pending(self) -> int:
        return self._paths({"bool": {"filter": {"term": {"extraction.status": "pending"}}, "must_not": HELD}}, 0)[0]

    def held_files(self, limit: int) -> tuple[int, list[str]]:
        return self._paths(HELD, limit)

    def files_for_nobody(self, limit: int) -> tuple[int, list[str]]:
        for_nobody = {"term": {"_allow_access_control": NOBODY}}
        return self._paths({"bool": {"filter": for_nobody, "must_not": [HELD, EXCLUDED]}}, limit)

    def unread_files(self, limit: int) -> list[Json]:
        """Some of the files whose text is missing or cut."""
        query = {"bool": {"filter": FILES, "must_not": {"terms": {"extraction.status": ["ok", "pending"]}}}}
        result = self._cluster.search(self.alias, query=query, size=limit, sort=["path"], source=["path", "extraction"])
        return [hit["_source"] for hit in result["hits"]["hits"]]

    def _paths(self, condition: Json, limit: int) -> tuple[int, list[str]]:
        """How many files meet a condition, and the paths of the first."""
        query = {"bool": {"filter": [FILES, condition]}}
        result = self._cluster.search(
            self.alias, query=query, size=limit, sort=["path"], source=["path"], track_total_hits=True
        )
        return result["hits"]["total"]["value"], [hit["_source"]["path"] for hit in result["hits"]["hits"]]

    def _first(self, query: Json, sort: list[Json] | None = None) -> Json | None:
        result = self._cluster.search(self.alias, query=query, size=1, sort=sort, track_total_hits=False)
        return next((hit["_source"] for hit in result["hits"]["hits"]), None)

    def _scroll(self, query: Json) -> Iterator[Json]:
        """The `sync` field of every match, without its content."""
        fields = {"includes": ["sync"], "excludes": ["sync.content", "sync.unstored", "sync.pushed"]}
        return (found["sync"] for found in scroll(self._cluster, self.alias, query, fields))
