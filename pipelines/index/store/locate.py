"""Finds the documents that an operator means by a path, a name or a link."""

import unicodedata

from pipelines.index.raw import Json
from pipelines.index.schema.clauses import has_link, wildcard_literal
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.fields import Field
from pipelines.index.store.documents import SourceIndex

MAX_MATCHES = 20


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
