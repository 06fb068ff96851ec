"""Fetches one file by its id."""

from dataclasses import dataclass, replace

from pipelines.index.raw import Json
from pipelines.index.schema.document import IndexedDocument, document_id
from pipelines.index.schema.fields import Field
from pipelines.index.search.highlights.highlighter import Highlighter
from pipelines.index.search.highlights.snippet import Snippet
from pipelines.index.search.hits.copies import copies_of
from pipelines.index.search.hits.hit import Hit, to_hit
from pipelines.index.search.locations import locator
from pipelines.index.search.opaque_ids import true_id
from pipelines.index.search.scope import Scope
from pipelines.index.search.selection import prepared
from pipelines.index.search.syntax.parse import parse_query
from pipelines.index.search.syntax.terms import Query

MAX_OTHER_LOCATIONS = 50


@dataclass(frozen=True)
class FoundFile:
    hit: Hit
    """Its `file` has every public field but the body, the readers and those that only repeat the body or the path."""
    body: Snippet | None
    stored: IndexedDocument
    """The whole document, unmasked. Its `sync` has copies of facts that the ingest pipeline has not seen."""


def has_file(scope: Scope, source: str, item_id: str) -> bool:
    return source in scope.infos and scope.has_match(by_id(scope, source, item_id))


def get_file(scope: Scope, source: str, item_id: str, query: str | None = None) -> FoundFile | None:
    """Return a file, with a query's words marked and its copies in the scope. None if it is missing or closed."""
    if source not in scope.infos:
        return None
    if not (found := scope.search(by_id(scope, source, item_id), size=1)["hits"]["hits"]):
        return None
    highlighter = Highlighter(scope, prepared(scope, parse_query(query)) if query else Query(), snippet_length=None)
    (marks,) = highlighter.marks(found)
    stored = IndexedDocument.from_hit(found[0])
    (copies,) = copies_of(scope, found, {"match_all": {}}, [Field.SOURCE, Field.ID], MAX_OTHER_LOCATIONS)
    shown = replace(stored, body=None, headings=None, properties=None, readers=None, denied=None, foreign={})
    hit = to_hit(shown, copies, marks._replace(body=[]), locator(scope, [stored, *copies.first]))
    body = next(iter(marks.body), Snippet(stored.body, [])) if stored.body else None
    return FoundFile(hit, body, stored)


def by_id(scope: Scope, source: str, item_id: str) -> Json:
    ids = {"ids": {"values": [document_id(true_id(scope.infos[source].id, item_id))]}}
    return {"bool": {"filter": [{"term": {Field.SOURCE: source}}, ids]}}
