"""The index `<prefix>.audit`, with one record for each search and for each file that was opened."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from elasticsearch import NotFoundError, helpers
from pydantic import BaseModel

from pipelines.index.cluster import Cluster
from pipelines.index.raw import Json
from pipelines.index.schema.fields import Field
from pipelines.index.schema.mapping import AUDIT_MAPPING
from pipelines.index.schema.readers import NOBODY
from pipelines.index.schema.seen import SeenFile
from pipelines.index.schema.timestamps import Timestamp

Action = Literal["search", "suggest", "open", "fetch", "download"]
MAX_KEY_LENGTH = 200


class Event(BaseModel, frozen=True):
    at: Timestamp
    expires_at: Timestamp
    """For when the audit has been switched off, and so there is no `keep`."""
    person: str
    acting_as: str | None = None
    channel: str
    action: Action
    query: str | None = None
    is_first_page: bool = True
    total: int | None = None
    files: list[SeenFile] = []


@dataclass(frozen=True)
class AuditLog:
    cluster: Cluster

    @property
    def _alias(self) -> str:
        return f"{self.cluster.settings.index_prefix}.audit"

    def add(self, event: Event) -> None:
        # Readable by nobody, in case a hand-written role covers every index with our prefix.
        record = event.model_dump(mode="json", exclude_none=True) | {Field.READERS: [NOBODY]}
        if event.query:
            record["query_key"] = " ".join(event.query.lower().split())[:MAX_KEY_LENGTH]
        with self.cluster.client() as client:
            try:  # Through an alias, since a write to a missing index would create it with no mapping.
                client.index(index=self._alias, document=record, require_alias=True)
            except NotFoundError:
                client.options(ignore_status=400).indices.create(
                    index=f"{self._alias}-log", aliases={self._alias: {}}, mappings=AUDIT_MAPPING
                )
                client.index(index=self._alias, document=record, require_alias=True)

    def events(self, since: datetime, person: str | None, files: Sequence[SeenFile] | None) -> Iterator[Event]:
        """Yield the events, newest first. With `files`, only those that may have shown one of them."""
        conditions: list[Json] = [_since(since), *([{"term": {"person": person}}] if person else [])]
        if files is not None:
            names = ("id", "identity", "path", "copy_of")
            values = {name: list(filter(None, (getattr(file, name) for file in files))) for name in names}
            conditions.append({"bool": {"should": [{"terms": {f"files.{name}": values[name]}} for name in values]}})
        query = {"query": {"bool": {"filter": conditions}}, "sort": [{"at": "desc"}]}
        return (Event.model_validate(hit["_source"]) for hit in self._scan(query))

    def commonest_queries(self, since: datetime, limit: int, *, with_no_results: bool) -> dict[str, int]:
        conditions = [_since(since), {"term": {"action": "search"}}, {"term": {"is_first_page": True}}]
        query = {"bool": {"filter": [*conditions, *[{"term": {"total": 0}}] * with_no_results]}}
        aggregation = {"queries": {"terms": {"field": "query_key", "size": limit}}}
        self._refresh()
        answer = self.cluster.search(self._alias, query=query, size=0, aggs=aggregation, ignore_unavailable=True)
        buckets = answer["aggregations"]["queries"]["buckets"] if "aggregations" in answer else []
        return {bucket["key"]: bucket["doc_count"] for bucket in buckets}

    def delete_before(self, field: Literal["at", "expires_at"], moment: datetime) -> None:
        old = self._scan({"query": {"range": {field: {"lt": moment.isoformat()}}}, "_source": False})
        with self.cluster.client() as client:
            deletions = ({"_op_type": "delete", "_index": hit["_index"], "_id": hit["_id"]} for hit in old)
            helpers.bulk(client, deletions, ignore_status=404, refresh=True)

    def _scan(self, request: Json) -> Iterator[Json]:
        if self._refresh():
            with self.cluster.client() as client:
                yield from helpers.scan(client, index=self._alias, query=request, preserve_order="sort" in request)

    def _refresh(self) -> bool:
        """Return whether the index exists."""
        with self.cluster.client() as client:
            return bool(client.indices.refresh(index=self._alias, ignore_unavailable=True)["_shards"]["total"])


def _since(moment: datetime) -> Json:
    return {"range": {"at": {"gte": moment.isoformat()}}}
