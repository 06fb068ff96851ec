"""The index as the fill's work queue. It decides whether a file is due to be read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from pipelines.index.cluster import Cluster
from pipelines.index.raw import Json
from pipelines.index.schema.clauses import FILES, HELD
from pipelines.index.schema.document import SyncFields, document_id
from pipelines.index.schema.fields import Field
from pipelines.index.store.scroll import scroll_metadata

MAX_CONDITIONS = 10_000
PENDING: Json = {"term": {Field.STATUS: "pending"}}


@dataclass(frozen=True)
class FillQueue:
    cluster: Cluster
    alias: str

    def due(self, now: datetime, outdated: Sequence[str], among: Sequence[str] | None = None) -> Iterator[SyncFields]:
        """Yield the files that are pending, whose retry has come, or that were read under an outdated condition."""
        retry_has_come = {"range": {Field.RETRY_AT: {"lt": now.isoformat()}}}
        query = _due_for(PENDING, retry_has_come, {"terms": {Field.CONDITIONS: outdated}})
        if among is not None:
            query = {"bool": {"filter": [query, {"ids": {"values": list(map(document_id, among))}}]}}
        return scroll_metadata(self.cluster, self.alias, query)

    def count_pending(self) -> int:
        """Count the files that are due because they have not been read since they last changed."""
        result = self.cluster.search(self.alias, query=_due_for(PENDING), size=0, track_total_hits=True)
        return int(result["hits"]["total"]["value"])

    def conditions(self) -> list[str]:
        """Return every extraction condition that any file was read under."""
        terms = {"terms": {"field": Field.CONDITIONS, "size": MAX_CONDITIONS}}
        result = self.cluster.search(self.alias, size=0, aggs={"conditions": terms})
        return [bucket["key"] for bucket in result["aggregations"]["conditions"]["buckets"]]


def _due_for(*reasons: Json) -> Json:
    """A held file is never due, since it has left the source."""
    return {"bool": {"filter": FILES, "must_not": HELD, "should": list(reasons), "minimum_should_match": 1}}
