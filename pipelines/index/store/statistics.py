"""Counts of one source's files, for the status, the metrics, the brake and a rebuild's checks."""

from dataclasses import dataclass
from typing import NamedTuple

from pipelines.index.cluster import Cluster
from pipelines.index.raw import Json
from pipelines.index.schema.clauses import EXCLUDED, FILES, HELD
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.fields import Field
from pipelines.index.schema.readers import NOBODY

SAMPLE_FIELDS = [Field.ID, Field.PATH, Field.EXTRACTION, Field.PUSHED_AT]


class Sample(NamedTuple):
    """How many files there are of some kind, and the first few. Each has the `SAMPLE_FIELDS`."""

    total: int
    files: list[IndexedDocument]

    @property
    def paths(self) -> list[str]:
        return [file.path for file in self.files]


@dataclass(frozen=True)
class Statistics:
    cluster: Cluster
    alias: str

    def count_files(self, having: Field = Field.TYPE) -> int:
        """Count the files, or those that have a value in this field."""
        return self._sample({"exists": {"field": having}}, 0).total

    def count_files_by_status(self) -> dict[str, int]:
        statuses = {"terms": {"field": Field.STATUS, "size": 100}}
        result = self.cluster.search(self.alias, query=FILES, size=0, aggs={"statuses": statuses})
        return {bucket["key"]: bucket["doc_count"] for bucket in result["aggregations"]["statuses"]["buckets"]}

    def held_files(self, limit: int = 0) -> Sample:
        return self._sample(HELD, limit)

    def files_without_readers(self, limit: int) -> Sample:
        """Sample the files that nobody may read, apart from those that are hidden on purpose."""
        return self._sample(
            {"bool": {"filter": {"term": {Field.READERS: NOBODY}}, "must_not": [HELD, EXCLUDED]}}, limit
        )

    def unread_files(self, limit: int) -> Sample:
        """Sample the files whose text is missing or cut."""
        return self._sample({"bool": {"must_not": {"terms": {Field.STATUS: ["ok", "pending", "hidden"]}}}}, limit)

    def latest_pushed(self, limit: int) -> Sample:
        """Sample a custom source's documents, starting with the one that was sent last."""
        return self._sample({"exists": {"field": Field.PUSHED_AT}}, limit, {Field.PUSHED_AT: "desc"})

    def _sample(self, condition: Json, limit: int, order: Json | Field = Field.PATH) -> Sample:
        found = self.cluster.search(
            self.alias,
            query={"bool": {"filter": [FILES, condition]}},
            size=limit,
            sort=[order],
            source=SAMPLE_FIELDS,
            track_total_hits=True,
        )["hits"]
        return Sample(found["total"]["value"], [IndexedDocument.from_json(hit["_source"]) for hit in found["hits"]])
