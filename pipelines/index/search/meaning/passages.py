"""Fetches the passages to show for the files that were found by their meaning."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.fields import Field
from pipelines.index.search.file_ids import FileId, any_of_files
from pipelines.index.search.highlights.snippet import Snippet
from pipelines.index.search.scope import Scope

if TYPE_CHECKING:
    from pipelines.embed.query import QueryVector

FILES_AT_ONCE = 10  # Each comes with its whole text.
MIN_LENGTH = 200


class Passage(NamedTuple):
    start: int
    end: int
    """With `start`, it says where the passage is in the file's text."""
    snippet: Snippet
    """The passage as its one match, and the text after it if it is short."""


def nearest_passages(scope: Scope, vector: "QueryVector", files: Sequence[FileId]) -> dict[FileId, Passage]:
    passages = {}
    for first in range(0, len(files), FILES_AT_ONCE):
        # A file that has been written since the search may have another text.
        same_text = [
            any_of_files(files[first : first + FILES_AT_ONCE]),
            {"term": {Field.INDEXED_MODEL: vector.fingerprint}},
        ]
        answer = scope.search({"bool": {"filter": same_text}}, source=[Field.BODY, Field.EMBEDDING], size=FILES_AT_ONCE)
        for hit in answer["hits"]["hits"]:
            document = IndexedDocument.from_hit(hit)
            if (embedding := document.sync.embedding) and embedding.dimensions == vector.dimensions:
                start, end = embedding.spans[vector.nearest(embedding.of_passages())]
                shown = Snippet(document.text[start : end + MIN_LENGTH], [(0, end - start)])
                passages[FileId.of(hit)] = Passage(start, end, shown.shortened(max(MIN_LENGTH, end - start)))
    return passages
