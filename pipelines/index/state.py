"""Small records beside the documents: cursors, leases and job history."""

from dataclasses import dataclass

from elasticsearch import ConflictError, NotFoundError

from pipelines.index.cluster import Cluster, Json, Revision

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
        self._cluster = cluster
        self.index = index

    def get(self, key: str) -> Record:
        with self._cluster.client(timeout=TIMEOUT) as client:
            try:
                hit = client.get(index=self.index, id=key).body
            except NotFoundError:
                return Record(key, None, None)
        return Record(key, hit["_source"], Revision.of(hit))

    def delete(self, key: str) -> None:
        with self._cluster.client(timeout=TIMEOUT) as client:
            client.options(ignore_status=404).delete(index=self.index, id=key, refresh=True)

    def replace(self, record: Record, value: Json) -> Record:
        """Write `value`, provided that the record is still as it was read."""
        with self._cluster.client(timeout=TIMEOUT) as client:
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
