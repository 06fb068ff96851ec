"""Finds the documents that an operator means by a path, a name or a link."""

import posixpath
import unicodedata
from difflib import SequenceMatcher

from pipelines.index.raw import Json
from pipelines.index.schema.clauses import has_link, wildcard_literal
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.fields import Field
from pipelines.index.store.documents import SourceIndex

MAX_MATCHES = 20
MAX_NAME_LENGTH = 60
MAX_CANDIDATES = 50
MAX_NEAR = 5
MIN_LIKENESS = 0.6


def by_path(index: SourceIndex, path: str) -> list[IndexedDocument]:
    """Find the documents at this path or, failing that, at one that differs only in case or Unicode form.

    A path with no leading slash may be just the end of a longer one.
    """
    literal = wildcard_literal(path.strip("/"))
    start = "/" if path.startswith("/") else "*/"
    forms = {unicodedata.normalize("NFC", literal), unicodedata.normalize("NFD", literal)}
    loosely = [{"wildcard": {Field.PATH: {"value": start + form, "case_insensitive": True}}} for form in forms]
    return _matching(index, [{"term": {Field.PATH: path}}]) or _matching(index, loosely)


def by_link(index: SourceIndex, link: str) -> list[IndexedDocument]:
    return _matching(index, [has_link(link)])


def _matching(index: SourceIndex, any_of: list[Json]) -> list[IndexedDocument]:
    result = index.cluster.search(
        index.alias, query={"bool": {"should": any_of}}, size=MAX_MATCHES, sort=[Field.PATH], source_excludes=Field.BODY
    )
    return [IndexedDocument.from_json(hit["_source"]) for hit in result["hits"]["hits"]]


def near(index: SourceIndex, name: str) -> list[str]:
    """Return the paths of the files and folders whose names are most like this one."""
    stem = (posixpath.splitext(name)[0] or name)[:MAX_NAME_LENGTH]
    fuzzy = {"query": stem, "fuzziness": "AUTO", "max_expansions": 10}
    query = {"bool": {"should": [{"match": {Field.NAME.exact: fuzzy}}, {"match": {Field.NAME: fuzzy}}]}}
    hits = index.cluster.search(index.alias, query=query, size=MAX_CANDIDATES, source=[Field.PATH])["hits"]["hits"]

    def likeness(path: str) -> float:
        other = posixpath.splitext(path.rpartition("/")[2])[0].casefold()
        return max(SequenceMatcher(None, stem.casefold(), other).ratio(), MIN_LIKENESS * (stem.casefold() in other))

    paths = sorted((IndexedDocument.from_hit(hit).path for hit in hits), key=likeness, reverse=True)
    return [path for path in paths[:MAX_NEAR] if likeness(path) >= MIN_LIKENESS]
