"""Small records beside the documents: cursors, leases, job history and the like."""

from collections.abc import Sequence
from dataclasses import dataclass

from elasticsearch import ConflictError, NotFoundError, helpers

from pipelines.index.cluster import Cluster, ClusterError, Json, Revision, reason

TIMEOUT = 15  # Well within a lease's term.


class Conflict(Exception):
    """Somebody else has written the record since it was read."""


@dataclass(frozen=True)
class Record:
    key: str
    value: Json | None
    revision: Revision | None


class State:
    def __init__(self, cluster: Cluster, index: str) -> None:
        self.cluster = cluster
        self.index = index

    def get(self, key: str) -> Record:
        with self.cluster.client(timeout=TIMEOUT) as client:
            try:
                hit = client.get(index=self.index, id=key).body
            except NotFoundError:
                return Record(key, None, None)
            return Record(key, hit["_source"], Revision.of(hit))

    def values(self, keys: Sequence[str]) -> list[Json | None]:
        """Of several records, in one request."""
        if not keys:
            return []
        with self.cluster.client(timeout=TIMEOUT) as client:
            hits = client.mget(index=self.index, ids=keys)["docs"]
        for error in (hit["error"] for hit in hits if "error" in hit):
            if error.get("type") != "index_not_found_exception":
                raise ClusterError(f"Elasticsearch could not read from {self.index}: {reason(error)}.")
        return [hit.get("_source") for hit in hits]

    def delete_all(self, key_prefix: str) -> None:
        with self.cluster.client() as client:
            client.indices.refresh(index=self.index)
            keys = (hit["_id"] for hit in helpers.scan(client, index=self.index, query={"_source": False}))
            deletions = ({"_op_type": "delete", "_id": key} for key in keys if key.startswith(key_prefix))
            helpers.bulk(client, deletions, index=self.index, ignore_status=404, refresh=True)

    def delete(self, key: str) -> None:
        with self.cluster.client(timeout=TIMEOUT) as client:
            client.options(ignore_status=404).delete(index=self.index, id=key, refresh=True)

    def replace(self, record: Record, value: Json) -> Record:
        """Write `value`, provided that the record is still as it was read."""
        with self.cluster.client(timeout=TIMEOUT) as client:
            try:
                if record.revision:
                    answer = client.index(index=self.index, id=record.key, document=value, **record.revision._asdict())
                else:
                    answer = client.create(index=self.index, id=record.key, document=value)
            except ConflictError:
                # A request that is sent again after a lost answer conflicts with its own first try.
                if (current := self.get(record.key)).value == value:
                    return current
                raise Conflict from None
            return Record(record.key, value, Revision.of(answer.body))
