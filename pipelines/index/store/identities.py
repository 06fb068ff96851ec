"""External identities: the permissions that a custom source gives to people."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass

from pipelines.index.cluster import Cluster, Json
from pipelines.index.schema.mapping import FORMAT, KEYWORD

MAPPING = {
    "dynamic": False,
    "_meta": {"format": FORMAT},
    "properties": dict.fromkeys(("source", "id", "names"), KEYWORD),
}
MAX_PAGE_SIZE = 1000


@dataclass(frozen=True)
class ExternalIdentities:
    cluster: Cluster
    index: str

    def get(self, source: str, user_id: str) -> Json | None:
        with self.cluster.client() as client:
            found = client.options(ignore_status=404).get(index=self.index, id=_id(source, user_id))
        identity: Json | None = found.body.get("_source", {}).get("identity")
        return identity

    def put(self, source: str, user_id: str, names: Collection[str], identity: Json) -> None:
        """`names` are those by which it is found."""
        record = {"source": source, "id": user_id, "names": sorted(names), "identity": identity}
        with self.cluster.client() as client:
            client.options(ignore_status=400).indices.create(index=self.index, mappings=MAPPING)
            client.index(index=self.index, id=_id(source, user_id), document=record, refresh=True)

    def delete(self, source: str, user_id: str) -> None:
        with self.cluster.client() as client:
            client.options(ignore_status=404).delete(index=self.index, id=_id(source, user_id), refresh=True)

    def delete_all(self, source: str) -> None:
        while hits := self._search({"term": {"source": source}}, size=MAX_PAGE_SIZE, source=False)["hits"]:
            with self.cluster.client() as client:
                client.bulk(
                    index=self.index, operations=[{"delete": {"_id": hit["_id"]}} for hit in hits], refresh=True
                )

    def page(self, source: str, start: int, size: int) -> tuple[int, list[Json]]:
        found = self._search({"term": {"source": source}}, from_=start, size=size, sort=["id"])
        return found["total"]["value"], [hit["_source"]["identity"] for hit in found["hits"]]

    def named(self, source: str, names: Collection[str]) -> list[Json]:
        query = {"bool": {"filter": [{"term": {"source": source}}, {"terms": {"names": list(names)}}]}}
        return [hit["_source"]["identity"] for hit in self._search(query, size=MAX_PAGE_SIZE)["hits"]]

    def _search(self, query: Json, **request: object) -> Json:
        found: Json = self.cluster.search(
            self.index, query=query, ignore_unavailable=True, track_total_hits=True, **request
        )
        hits: Json = found["hits"]
        return hits


def _id(source: str, user_id: str) -> str:
    return f"{source}:{hashlib.sha256(user_id.encode()).hexdigest()}"
