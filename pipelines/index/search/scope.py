"""The part of the index that one person may search."""

from collections.abc import Iterator, Mapping
from datetime import UTC, tzinfo
from typing import Any

from pipelines.index.raw import Json
from pipelines.index.schema.clauses import EXCLUDED, FILES
from pipelines.index.schema.embedding import has_vector_mapping, nearest_neighbours
from pipelines.index.schema.fields import Field
from pipelines.index.schema.readers import Viewer
from pipelines.index.schema.takedowns import Takedowns
from pipelines.index.search.tuning import NO_TUNING, Tuning
from pipelines.index.store.documents import SourceIndex
from pipelines.index.store.scroll import scroll

# Each of these works on the query's matches alone. Others, such as `suggest`, `knn` and `global`, see every document.
SAFE_OPTIONS = frozenset(
    {"aggs", "collapse", "from_", "highlight", "post_filter", "search_type", "size", "sort", "source"}
    | {"track_total_hits"}
)
SAFE_AGGREGATIONS = frozenset({"aggs", "cardinality", "filter", "filters", "terms"})


class Scope:
    """Some sources' indexes, as one viewer sees them.

    It is the only way to the cluster that the other modules of this package have, and it adds the reader filter to
    every request. So no hit, count or suggestion can come from a file that the viewer may not read.
    """

    def __init__(
        self,
        indexes: Mapping[str, SourceIndex],
        viewer: Viewer,
        tuning: Tuning = NO_TUNING,
        time_zone: tzinfo = UTC,
        takedowns: Mapping[str, Takedowns] | None = None,
    ) -> None:
        """`indexes` has each source's index, by the source's name.

        What `takedowns` cover is left out at once, though a large folder's documents take a while to be rewritten.
        """
        self.__hidden = [
            {"bool": {"filter": [{"term": {Field.SOURCE: source}}, of_one.to_json()]}}
            for source, of_one in (takedowns or {}).items()
            if of_one.entries
        ]
        self.__indexes = list(indexes.values())
        self.viewer = viewer
        self.tuning = tuning
        self.time_zone = time_zone
        """The one in which the viewer's days begin and end."""
        self.infos = {source: index.info for source, index in indexes.items()}
        self.is_empty = not indexes
        self.unmigrated = [info.name for info in self.infos.values() if info.has_old_format]
        self.has_own_analyzer = any(info.analyzer for info in self.infos.values())
        """Whether any of the indexes was made with `elasticsearch.analyzer`, and so lacks our analyzers."""

    def fields(self, source: str | None = None) -> list[str]:
        """Return the full names of the mapped and pushed fields that may be shown, of one source or of all."""
        names = {name for one, info in self.infos.items() if source in (None, one) for name in info.fields}
        return [f"{Field.MAPPED}.{name}" for name in sorted(names - self.tuning.unstored_fields)]

    def has_match(self, query: Json) -> bool:
        return bool(self.search(query, size=0, track_total_hits=1)["hits"]["total"]["value"])

    def search(self, query: Json, among: Json = FILES, **options: Any) -> Json:
        """Run a query on the files, or else the folders, that the viewer may read. The scope must not be empty."""
        if unsafe := (options.keys() - SAFE_OPTIONS) | _unsafe_aggregations(options):
            raise ValueError(f"These options could bypass the reader filter: {', '.join(sorted(unsafe))}")
        aliases = [index.alias for index in self.__indexes]
        return self.__indexes[0].cluster.search(aliases, query=self._readable(query, among), **options)

    def scan(self, fields: list[Field]) -> Iterator[tuple[str, Json]]:
        """Yield the source and these fields of every file that the viewer may read, by source and then by path."""
        query = self._readable({"match_all": {}}, FILES)
        for source, index in zip(self.infos, self.__indexes, strict=True):
            for found in scroll(index.cluster, index.alias, query, {"includes": fields}, Field.PATH):
                yield source, found

    def nearest(self, vector: bytes, count: int, query: Json) -> list[Json]:
        """Return the hits with the nearest vectors, of the files that match a query and that the viewer may read."""
        indexes = [index for index in self.__indexes if has_vector_mapping(index.info.properties, len(vector))]
        if not (indexes and (vector_type := indexes[0].info.vector_type)):
            return []
        request = nearest_neighbours(vector_type, vector, count, self._readable(query, FILES))
        answer = indexes[0].cluster.search(
            [index.alias for index in indexes], source=False, docvalue_fields=[Field.COPY_HASH], **request
        )
        hits: list[Json] = answer["hits"]["hits"]
        return hits

    def _readable(self, query: Json, among: Json) -> Json:
        return {
            "bool": {"filter": [among, self.viewer.filter()], "must": query, "must_not": [EXCLUDED, *self.__hidden]}
        }


def _unsafe_aggregations(parent: Json) -> set[str]:
    unsafe = set()
    for one in (parent.get("aggs") or {}).values():
        unsafe |= (one.keys() - SAFE_AGGREGATIONS) | _unsafe_aggregations(one)
        unsafe |= one.get("terms", {}).keys() & {"min_doc_count"}  # With 0, it lists the values of all documents.
    return unsafe
