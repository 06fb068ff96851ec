"""Finds the documents that an operator means by a path, a name or a link."""

import re
import unicodedata
from urllib.parse import parse_qs, urlsplit

from pipelines.index.raw import Json
from pipelines.index.schema.clauses import wildcard_literal
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.fields import Field
from pipelines.index.store.documents import SourceIndex

MAX_MATCHES = 20
ID_IN_A_LINK = re.compile(r"/(?:d|folders)/([^/]+)")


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
    """Find the documents that have this link, or whose id is in it, as it is in each of Google's many links."""
    url = urlsplit(link)
    ids = [*ID_IN_A_LINK.findall(url.path), *parse_qs(url.query).get("id", [])]
    return _matching(index, [{"terms": {Field.URL: [link, link.partition("?")[0]]}}, {"terms": {Field.ID: ids}}])


def _matching(index: SourceIndex, any_of: list[Json]) -> list[IndexedDocument]:
    result = index.cluster.search(
        index.alias, query={"bool": {"should": any_of}}, size=MAX_MATCHES, sort=[Field.PATH], source_excludes=Field.BODY
    )
    return [IndexedDocument.from_json(hit["_source"]) for hit in result["hits"]["hits"]]
