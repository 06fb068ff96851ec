"""Reads every match of a query, in pages of a bounded size in bytes."""

from collections.abc import Iterator
from contextlib import suppress

from pipelines.index.cluster import Cluster, ClusterError, require_complete
from pipelines.index.raw import Json
from pipelines.index.schema.clauses import DEEP
from pipelines.index.schema.document import SyncFields
from pipelines.index.schema.fields import Field

MAX_PAGE_HITS = 2000
MAX_PAGE_BYTES = 12_000_000
# For an index in format 3, whose documents or mapping may lack `sync.size`.
ASSUMED_SIZE = 200_000
ASSUMED_DEEP_SIZE = 5_000_000

VECTORS = [Field.EMBEDDING_SPANS, Field.EMBEDDING_VECTORS, Field.INDEXED_VECTORS]
METADATA = {"includes": [Field.SYNC], "excludes": [Field.CONTENT, Field.UNSTORED, Field.PUSHED, *VECTORS]}


def scroll_metadata(cluster: Cluster, alias: str, query: Json) -> Iterator[SyncFields]:
    """Yield the `sync` field of every match, without its content."""
    return (SyncFields.model_validate(found[Field.SYNC]) for found in scroll(cluster, alias, query, METADATA))


def scroll_keywords(
    cluster: Cluster, alias: str, query: Json, first: Field, second: Field
) -> Iterator[tuple[str, str]]:
    """Yield two keyword fields of every match that has both. It loads no document, so large ones cost no more."""
    options = {"source": False, "docvalue_fields": [first, second], "size": MAX_PAGE_HITS, "sort": ["_doc"]}
    found = (hit.get("fields", {}) for hit in _scroll(cluster, alias, query, options))
    return ((one[first][0], one[second][0]) for one in found if first in one and second in one)


def scroll(cluster: Cluster, alias: str, query: Json, fields: Json, order: str = "_doc") -> Iterator[Json]:
    """Yield these fields of every match. All pages have the same number of hits, so the largest match sets it."""
    sizes = {"largest": {"max": {"field": Field.SYNC_SIZE}}, "unknown": {"missing": {"field": Field.SYNC_SIZE}}}
    found = cluster.search(alias, query=query, size=0, aggs=sizes)["aggregations"]
    largest = int(found["largest"]["value"] or 0)
    if found["unknown"]["doc_count"]:
        shallow, deep = {"bool": {"filter": query, "must_not": DEEP}}, {"bool": {"filter": [query, DEEP]}}
        yield from _hits(cluster, alias, shallow, fields, max(largest, ASSUMED_SIZE), order)
        yield from _hits(cluster, alias, deep, fields, max(largest, ASSUMED_DEEP_SIZE), order)
    elif largest:
        yield from _hits(cluster, alias, query, fields, largest, order)


def _hits(cluster: Cluster, alias: str, query: Json, fields: Json, hit_size: int, order: str) -> Iterator[Json]:
    size = min(max(MAX_PAGE_BYTES // hit_size, 1), MAX_PAGE_HITS)
    return (hit["_source"] for hit in _scroll(cluster, alias, query, {"source": fields, "size": size, "sort": [order]}))


def _scroll(cluster: Cluster, alias: str, query: Json, options: Json) -> Iterator[Json]:
    page = cluster.search(alias, query=query, scroll="5m", track_total_hits=True, **options)
    missing = page["hits"]["total"]["value"]
    try:
        while hits := page["hits"].pop("hits"):
            missing -= len(hits)
            yield from hits
            if not missing:
                break
            hits.clear()  # Frees this page before the next one arrives.
            with cluster.client() as client:
                page = require_complete(client.scroll(scroll_id=page["_scroll_id"], scroll="5m").body)
    finally:
        with suppress(ClusterError), cluster.client() as client:
            client.options(max_retries=0).clear_scroll(scroll_id=page["_scroll_id"])
    if missing:  # A scroll moves on even when its answer is lost.
        raise ClusterError(f"Part of Elasticsearch's answer was lost while docferry read {alias}. Run again.")
