"""The checks that a new index must pass before it serves."""

from collections.abc import Sequence

from pipelines.index import SourceIndex
from pipelines.index.schema.fields import Field
from pipelines.index.schema.readers import OPERATOR
from pipelines.index.search.request import SearchRequest
from pipelines.index.search.results import search
from pipelines.index.search.scope import Scope

COUNTED = {Field.ID: "files", Field.BODY: "files with text", Field.READERS: "files with readers"}


def failed_checks(old: SourceIndex, new: SourceIndex, must_find: Sequence[str]) -> list[str]:
    """Say in what ways the new index has less than the old one, and which of the queries it finds nothing for."""
    failures = [
        f"it has {ours:,} {what} where the serving one has {theirs:,}"
        for field, what in COUNTED.items()
        if (ours := new.statistics.count_files(having=field)) < (theirs := old.statistics.count_files(having=field))
    ]
    return failures + [f"it finds nothing for {query!r}" for query in must_find if not finds(new, query)]


def finds(index: SourceIndex, query: str) -> bool:
    request = SearchRequest(query=query, strict=True, size=0, merge_copies=False)
    return search(Scope({index.alias: index}, OPERATOR), request).total > 0
