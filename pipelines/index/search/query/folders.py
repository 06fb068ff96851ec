"""Matches files by the folders that they lie in, but only by folders that the person may open.

A path cannot be matched directly, since it can name folders that are closed to them.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pipelines.index.raw import Json
from pipelines.index.schema.clauses import FOLDERS
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.fields import Field
from pipelines.index.search.locations import LOCATION_FIELDS, MAX_FOLDERS, masked_location, readable_folders
from pipelines.index.search.query.words import any_of, has_name
from pipelines.index.search.scope import Scope
from pipelines.index.search.syntax.scripts import folded


def below_folders_with(scope: Scope, words: Sequence[str]) -> dict[str, Json]:
    """For each of these words that a folder has in its name, return the query for the files below such folders."""
    named = [{"match_phrase": {Field.NAME: {"query": word, "_name": str(n)}}} for n, word in enumerate(words)]
    found = scope.search(any_of(named), FOLDERS, source=[Field.SOURCE, Field.REF], size=MAX_FOLDERS)
    folders = defaultdict(list)
    for hit in found["hits"]["hits"]:
        for number in hit["matched_queries"]:
            folders[words[int(number)]].append(IndexedDocument.from_hit(hit))
    return {word: _below(matches) for word, matches in folders.items()}


def below_folder(scope: Scope, path: str) -> Json:
    """Match the files below a folder, given its name or the end of its path, or its whole path after a slash."""
    if not (names := [folded(name) for name in path.split("/") if name]):
        return {"match_all": {}}
    name = path.rstrip("/").rpartition("/")[2]
    found = scope.search(has_name(name), FOLDERS, source=[*LOCATION_FIELDS, Field.REF], size=MAX_FOLDERS)
    folders = [IndexedDocument.from_hit(hit) for hit in found["hits"]["hits"]]
    readable = readable_folders(scope, folders) if len(names) > 1 else None

    def is_meant(folder: IndexedDocument) -> bool:
        shown = list(map(folded, masked_location(folder, readable).path.split("/")[1:]))
        return shown == names if path.startswith("/") else shown[-len(names) :] == names

    return _below(filter(is_meant, folders))


def _below(folders: Iterable[IndexedDocument]) -> Json:
    """Each source has its own clause, since a closed folder in one can have the ref of an open one in another."""
    refs = defaultdict(list)
    for folder in folders:
        refs[folder.source].append(folder.sync.ref)
    return any_of(
        [
            {"bool": {"filter": [{"term": {Field.SOURCE: source}}, {"terms": {Field.ANCESTORS: in_source}}]}}
            for source, in_source in refs.items()
        ]
    )
