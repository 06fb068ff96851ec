"""Finds the documents that a person means by a path, a name or a link."""

import re
import unicodedata
from urllib.parse import parse_qs, urlsplit

from pipelines.index.cluster import Cluster, Json
from pipelines.index.search.scope import wildcard_literal
from pipelines.index.store.documents import SourceIndex

MOST = 20
ID_IN_A_LINK = re.compile(r"/(?:d|folders)/([^/]+)")


def by_path(cluster: Cluster, index: SourceIndex, path: str) -> list[Json]:
    """Those at this path, or else one that differs only in case or form. With no leading slash, it is a path's end."""
    literal = wildcard_literal(path.strip("/"))
    start = "/" if path.startswith("/") else "*/"
    forms = {unicodedata.normalize("NFC", literal), unicodedata.normalize("NFD", literal)}
    loosely = [{"wildcard": {"path": {"value": start + form, "case_insensitive": True}}} for form in forms]
    return _matching(cluster, index, [{"term": {"path": path}}]) or _matching(cluster, index, loosely)


def by_link(cluster: Cluster, index: SourceIndex, link: str) -> list[Json]:
    """Google has many links to one file, and each holds its id."""
    url = urlsplit(link)
    ids = [*ID_IN_A_LINK.findall(url.path), *parse_qs(url.query).get("id", [])]
    return _matching(cluster, index, [{"terms": {"url": [link, link.partition("?")[0]]}}, {"terms": {"id": ids}}])


def _matching(cluster: Cluster, index: SourceIndex, any_of: list[Json]) -> list[Json]:
    query = {"bool": {"should": any_of}}
    result = cluster.search(index.alias, query=query, size=MOST, sort=["path"], source={"excludes": ["body"]})
    return [hit["_source"] for hit in result["hits"]["hits"]]
