"""The state index, which holds small records beside the documents: cursors, leases, job history and the like."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from elasticsearch import ConflictError, NotFoundError, helpers
from pydantic import BaseModel

from pipelines.index.cluster import Cluster, ClusterError, Revision, reason
from pipelines.index.raw import Json
from pipelines.index.schema.names import state_index

T = TypeVar("T", bound=BaseModel)

TIMEOUT = 15  # Well within a lease's term.


class Conflict(Exception):
    """Another process has written the record since it was read."""


@dataclass(frozen=True)
class Record(Generic[T]):
    """A record as it was last read or written."""

    key: str
    value: T | None
    """None if the record does not exist, or is empty."""
    revision: Revision | None
    """None if the record does not exist."""


class State:
    """Reads records as pydantic models, and writes them on condition that nobody else has done so in between."""

    def __init__(self, cluster: Cluster, index: str) -> None:
        self.cluster = cluster
        self.index = index

    @staticmethod
    def of(cluster: Cluster) -> "State":
        return State(cluster, state_index(cluster.settings.index_prefix))

    def get(self, key: str, model: type[T]) -> Record[T]:
        stored, revision = self._get(key)
        return Record(key, model.model_validate(stored) if stored else None, revision)

    def values(self, keys: Sequence[str], model: type[T]) -> list[T | None]:
        """Read several records in one request."""
        if not keys:
            return []
        with self.cluster.client(timeout=TIMEOUT) as client:
            hits = client.mget(index=self.index, ids=keys)["docs"]
        for error in (hit["error"] for hit in hits if "error" in hit):
            if error.get("type") != "index_not_found_exception":
                raise ClusterError(f"Elasticsearch could not read from {self.index}: {reason(error)}.")
        return [model.model_validate(hit["_source"]) if hit.get("_source") else None for hit in hits]

    def replace(self, record: Record[T], value: T | None) -> Record[T]:
        """Write `value`, or empty the record. Raises `Conflict` if the record has changed since it was read."""
        stored = value.model_dump(mode="json") if value else {}
        with self.cluster.client(timeout=TIMEOUT) as client:
            try:
                if record.revision:
                    answer = client.index(index=self.index, id=record.key, document=stored, **record.revision._asdict())
                else:
                    answer = client.create(index=self.index, id=record.key, document=stored)
            except ConflictError:
                # A request that is sent again after a lost answer conflicts with its own first try.
                current, revision = self._get(record.key)
                if current == stored:
                    return replace(record, value=value, revision=revision)
                raise Conflict from None
            return replace(record, value=value, revision=Revision.of(answer.body))

    def update(self, key: str, model: type[T], change: Callable[[T | None], T]) -> None:
        """Read, change and write a record, and start over whenever another process gets in between."""
        while True:
            record = self.get(key, model)
            with suppress(Conflict):
                self.replace(record, change(record.value))
                return

    def exists(self, key: str) -> bool:
        return bool(self._get(key)[0])

    def copy(self, key: str, new_key: str) -> None:
        """Copy a record, unless it is missing or one with the new key exists."""
        if stored := self._get(key)[0]:
            with self.cluster.client(timeout=TIMEOUT) as client:
                client.options(ignore_status=409).create(index=self.index, id=new_key, document=stored)

    def delete(self, key: str) -> None:
        with self.cluster.client(timeout=TIMEOUT) as client:
            client.options(ignore_status=404).delete(index=self.index, id=key, refresh=True)

    def keys(self, prefix: str) -> list[str]:
        """Return the keys that have this prefix. It goes through the key of every record."""
        with self.cluster.client() as client:
            client.indices.refresh(index=self.index)
            hits = helpers.scan(client, index=self.index, query={"_source": False})
            return [hit["_id"] for hit in hits if hit["_id"].startswith(prefix)]

    def delete_all(self, key_prefix: str) -> None:
        deletions = [{"_op_type": "delete", "_id": key} for key in self.keys(key_prefix)]
        with self.cluster.client() as client:
            helpers.bulk(client, deletions, index=self.index, ignore_status=404, refresh=True)

    def _get(self, key: str) -> tuple[Json | None, Revision | None]:
        with self.cluster.client(timeout=TIMEOUT) as client:
            try:
                hit = client.get(index=self.index, id=key).body
            except NotFoundError:
                return None, None
            return hit["_source"], Revision.of(hit)
