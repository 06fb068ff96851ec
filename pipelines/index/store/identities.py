"""The index of external identities, through which a custom source gives permissions to people."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from pipelines.index.cluster import Cluster, ClusterError, reason
from pipelines.index.raw import Json
from pipelines.index.schema.mapping import IDENTITIES_MAPPING

MAX_PAGE_SIZE = 1000
SCAN_PAGE_SIZE = 100  # One identity can have half a megabyte of permissions.


@dataclass(frozen=True)
class ExternalIdentity:
    """A user of the system that a custom source's documents come from, with Workplace Search's field names."""

    external_user_id: str
    external_user_properties: list[dict[str, object]]
    permissions: list[str]


@dataclass(frozen=True)
class ExternalIdentities:
    cluster: Cluster
    index: str

    def get(self, source: str, user_id: str) -> ExternalIdentity | None:
        with self.cluster.client() as client:
            found = client.options(ignore_status=404).get(index=self.index, id=_id(source, user_id)).body
        return _identity(found) if "_source" in found else None

    def put(self, source: str, identities: Sequence[tuple[ExternalIdentity, Collection[str]]]) -> None:
        """Store some identities, each with the names by which `named` then finds it."""
        operations: list[Json] = []
        for identity, names in identities:
            user_id = identity.external_user_id
            record = {"source": source, "id": user_id, "names": sorted(names), "identity": vars(identity)}
            operations += [{"index": {"_id": _id(source, user_id)}}, record]
        if not operations:
            return
        with self.cluster.client() as client:
            client.options(ignore_status=400).indices.create(index=self.index, mappings=IDENTITIES_MAPPING)
            items = client.bulk(index=self.index, operations=operations, refresh=True)["items"]
        if error := next((item["index"]["error"] for item in items if "error" in item["index"]), None):
            raise ClusterError(f"Elasticsearch refuses to write to {self.index}: {reason(error)}.")

    def delete(self, source: str, user_id: str) -> None:
        with self.cluster.client() as client:
            client.options(ignore_status=404).delete(index=self.index, id=_id(source, user_id), refresh=True)

    def delete_all(self, source: str) -> None:
        while hits := self._search({"term": {"source": source}}, size=MAX_PAGE_SIZE, source=False)["hits"]:
            with self.cluster.client() as client:
                client.bulk(
                    index=self.index, operations=[{"delete": {"_id": hit["_id"]}} for hit in hits], refresh=True
                )

    def page(self, source: str, start: int, size: int) -> tuple[int, list[ExternalIdentity]]:
        """Return how many identities the source has, and one page of them."""
        found = self._search({"term": {"source": source}}, from_=start, size=size, sort=["id"])
        return found["total"]["value"], list(map(_identity, found["hits"]))

    def scan(self, source: str) -> Iterator[ExternalIdentity]:
        """Yield all of the source's identities."""
        return (_identity(hit) for page in self._pages(source) for hit in page)

    def copy(self, source: str, other: str) -> None:
        """Give another source those of this one's identities that it lacks."""
        for page in self._pages(source):
            lacking = (hit for hit in page if not self.get(other, hit["_source"]["id"]))
            self.put(other, [(_identity(hit), hit["_source"]["names"]) for hit in lacking])

    def named(self, source: str, names: Collection[str]) -> list[ExternalIdentity]:
        """Return the source's identities that belong to a person with any of these names."""
        query = {"bool": {"filter": [{"term": {"source": source}}, {"terms": {"names": list(names)}}]}}
        return list(map(_identity, self._search(query, size=MAX_PAGE_SIZE)["hits"]))

    def _pages(self, source: str) -> Iterator[list[Json]]:
        after: Json = {}
        while hits := self._search({"term": {"source": source}}, size=SCAN_PAGE_SIZE, sort=["id"], **after)["hits"]:
            yield hits
            after = {"search_after": hits[-1]["sort"]}

    def _search(self, query: Json, **request: object) -> Json:
        found = self.cluster.search(self.index, query=query, ignore_unavailable=True, track_total_hits=True, **request)
        hits: Json = found["hits"]
        return hits


def _id(source: str, user_id: str) -> str:
    return f"{source}:{hashlib.sha256(user_id.encode()).hexdigest()}"


def _identity(hit: Json) -> ExternalIdentity:
    return ExternalIdentity(**hit["_source"]["identity"])
