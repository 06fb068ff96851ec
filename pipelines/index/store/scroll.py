"""Reads the `sync` field of every match of a query, in pages of a bounded size in bytes."""

from collections.abc import Iterator
from contextlib import suppress

from pipelines.depth import MAX_DEPTH
from pipelines.index.cluster import Cluster, ClusterError, Json, whole

MAX_PAGE_HITS = 2000
MAX_PAGE_BYTES = 12_000_000
# For documents that were stored without `sync.size`, or in an index that does not map it.
ASSUMED_SIZE = 200_000
ASSUMED_DEEP_SIZE = 5_000_000

DEEP: Json = {
    "bool": {
        "should": [
            {"regexp": {"path": f"(/[^/]*){{{MAX_DEPTH},}}"}},
            # A path that is too long to be indexed whole.
            {"bool": {"filter": {"exists": {"field": "path.text"}}, "must_not": {"exists": {"field": "path"}}}},
        ]
    }
}
"""Every document at `MAX_DEPTH` or below."""


def scroll(cluster: Cluster, alias: str, query: Json, fields: Json) -> Iterator[Json]:
    """All pages of a scroll have as many hits, so the largest match decides how many."""
    sizes = {"largest": {"max": {"field": "sync.size"}}, "unknown": {"missing": {"field": "sync.size"}}}
    found = cluster.search(alias, query=query, size=0, aggs=sizes)["aggregations"]
    largest = int(found["largest"]["value"] or 0)
    if found["unknown"]["doc_count"]:
        shallow, deep = {"bool": {"filter": query, "must_not": DEEP}}, {"bool": {"filter": [query, DEEP]}}
        yield from _hits(cluster, alias, shallow, fields, max(largest, ASSUMED_SIZE))
        yield from _hits(cluster, alias, deep, fields, max(largest, ASSUMED_DEEP_SIZE))
    elif largest:
        yield from _hits(cluster, alias, query, fields, largest)


def _hits(cluster: Cluster, alias: str, query: Json, fields: Json, hit_size: int) -> Iterator[Json]:
    size = min(max(MAX_PAGE_BYTES // hit_size, 1), MAX_PAGE_HITS)
    page = cluster.search(
        alias, query=query, source=fields, size=size, sort=["_doc"], scroll="5m", track_total_hits=True
    )
    missing = page["hits"]["total"]["value"]
    try:
        while hits := page["hits"].pop("hits"):
            missing -= len(hits)
            yield from (hit["_source"] for hit in hits)
            if not missing:
                break
            hits.clear()  # Before the next page arrives.
            with cluster.client() as client:
                page = whole(client.scroll(scroll_id=page["_scroll_id"], scroll="5m").body)
    finally:
        with suppress(ClusterError), cluster.client() as client:
            client.options(max_retries=0).clear_scroll(scroll_id=page["_scroll_id"])
    if missing:  # A scroll moves on even when its answer is lost.
        raise ClusterError(f"A page went missing while {alias} was read. Run again.")
