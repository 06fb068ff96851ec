"""Finds the other files that have the same bytes as a hit."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pipelines.index.raw import Json
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.fields import Field
from pipelines.index.search.file_ids import FileId, any_of_files
from pipelines.index.search.locations import LOCATION_FIELDS
from pipelines.index.search.scope import Scope


@dataclass(frozen=True)
class Copies:
    """One hit's copies, without the hit itself."""

    count: int = 0
    first: list[IndexedDocument] = field(default_factory=list)
    """The first few, with the `LOCATION_FIELDS`."""


def copies_of(scope: Scope, hits: list[Json], query: Json, order: Sequence[str | Json], size: int) -> list[Copies]:
    """Return each hit's copies among the files that match a query. No two of the hits may have the same bytes.

    The cluster runs the query once more for each group that it expands, so only hits that have copies get a group.
    """
    keys = [hit["_source"].get(Field.COPY_OF) for hit in hits]
    if not any(keys):
        return [Copies() for _ in hits]
    same_bytes = {"terms": {Field.COPY_OF: list(filter(None, keys))}}
    others = {"bool": {"filter": same_bytes, "must": query, "must_not": any_of_files(list(map(FileId.of, hits)))}}
    members = {"name": "copies", "size": size, "_source": LOCATION_FIELDS, "sort": order}
    answer = scope.search(
        others, collapse={"field": Field.COPY_OF, "inner_hits": members}, source=False, size=len(hits)
    )
    groups = {one["fields"][Field.COPY_OF][0]: _copies(one["inner_hits"]["copies"]) for one in answer["hits"]["hits"]}
    return [groups.get(key, Copies()) for key in keys]


def _copies(group: Json) -> Copies:
    return Copies(group["hits"]["total"]["value"], list(map(IndexedDocument.from_hit, group["hits"]["hits"])))
