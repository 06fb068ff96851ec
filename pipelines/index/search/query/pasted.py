"""Finds the files that a pasted path or link names."""

from pipelines.index.raw import Json
from pipelines.index.schema.clauses import has_link
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.fields import Field
from pipelines.index.search.locations import LOCATION_FIELDS, MAX_NAME_LENGTH, masked_location, readable_folders
from pipelines.index.search.query.words import any_of, has_name
from pipelines.index.search.scope import Scope
from pipelines.index.search.syntax.paths import PastedPath

MAX_CANDIDATES = 100
NO_FIT = (0, False)


def pasted_files(scope: Scope, pasted: PastedPath) -> Json | None:
    """Return the query for just the files that are meant, or None if there are none that the viewer may read."""
    if pasted.link and scope.has_match(by_link := has_link(pasted.link)):
        return by_link
    if not pasted.names:
        return None
    name = pasted.names[-1][:MAX_NAME_LENGTH]
    candidates = {
        "filter": has_name(name),
        "should": {"match": {Field.PATH_WORDS: " ".join(pasted.names[-10:])[-300:]}},
    }
    hits = scope.search({"bool": candidates}, source=LOCATION_FIELDS, size=MAX_CANDIDATES)["hits"]["hits"]
    files = [IndexedDocument.from_hit(hit) for hit in hits]
    readable = readable_folders(scope, files)
    fits = [_fit(pasted, file, masked_location(file, readable).path) for file in files]
    if (best := max(fits, default=NO_FIT)) == NO_FIT:
        return None
    meant = (hit for hit, fit in zip(hits, fits, strict=True) if fit == best)
    return any_of([{"bool": {"filter": [{"term": {key: hit[key]}} for key in ("_index", "_id")]}} for hit in meant])


def _fit(pasted: PastedPath, file: IndexedDocument, shown_path: str) -> tuple[int, bool]:
    """Return how many names a file's path shares with the pasted one, and whether that is its whole path.

    A closed folder's name counts only within the file's whole path, so that names cannot be guessed one by one.
    """
    if pasted.source not in (None, file.source):
        return NO_FIT
    # An absolute path may start above the source's top.
    common = pasted.common_ending(file.path)
    if common == file.path.count("/") and (pasted.is_absolute or common == len(pasted.names)):
        return common, True
    # Any path may start below it, as a mapped drive's does.
    shown = pasted.common_ending(shown_path)
    return (shown, False) if shown >= len(pasted.names) else NO_FIT
