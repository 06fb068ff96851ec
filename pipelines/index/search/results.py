"""Runs a search."""

from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING

from pipelines.index.raw import Json
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.fields import Field
from pipelines.index.search.facets import DISTINCT_FILES, Facet, FilterQuery
from pipelines.index.search.file_ids import FileId
from pipelines.index.search.highlights.highlighter import Highlighter
from pipelines.index.search.hits.copies import Copies, copies_of
from pipelines.index.search.hits.hit import HIT_FIELDS, Hit, to_hit
from pipelines.index.search.locations import locator, true_location
from pipelines.index.search.meaning.passages import nearest_passages
from pipelines.index.search.query.pins import PINNED
from pipelines.index.search.request import SearchRequest
from pipelines.index.search.scope import Scope
from pipelines.index.search.selection import Selection, selections, suggestion
from pipelines.index.search.syntax.parse import parse_query

if TYPE_CHECKING:
    from pipelines.embed.embedder import Embedder

MAX_OTHER_LOCATIONS = 5


@dataclass(frozen=True)
class Results:
    total: int = 0
    hits: list[Hit] = field(default_factory=list)
    facets: dict[str, Facet] = field(default_factory=dict)
    suggestion: str | None = None
    """A query that may have been meant, if this one has no full match. It has results under the same filters."""
    is_corrected: bool = False
    """The hits are those of the suggestion."""


def search(scope: Scope, request: SearchRequest, embedder: "Embedder | None" = None) -> Results:
    """With an embedder it searches by meaning too, and raises `ModelError` if that cannot be used."""
    if request.query is not None:
        parse_query(request.query)  # An empty query is refused even where there is nothing to search.
    results = Results()
    if scope.is_empty:
        return results
    filters = FilterQuery(scope, request.filters)
    has_vectors = any(info.vector_type for info in scope.infos.values())
    for selection in selections(scope, request, filters, embedder if has_vectors else None):
        results = _run(scope, request, selection, filters)
        if results.total:
            return replace(results, suggestion=selection.correction, is_corrected=selection.correction is not None)
        # A filter never makes a query looser, so that its counts hold once it is chosen.
        if filters and not selection.correction and scope.has_match(selection.query):
            return results
        if request.strict and request.with_suggestion and selection.ranked:
            results = replace(results, suggestion=suggestion(scope, selection.ranked, filters.to_json()))
    return results


def _run(scope: Scope, request: SearchRequest, selection: Selection, filters: FilterQuery) -> Results:
    by_score = ["_score"] if selection.parsed.text_clauses and request.sort == "relevance" else []
    order: list[str | Json] = [*by_score, {Field.UPDATED_AT: "desc"}, Field.ID]
    aggregations = filters.aggregations(request.whole_facet) if request.with_facets else {}
    if request.merge_copies:
        aggregations["total"] = {"filter": filters.to_json(), "aggs": DISTINCT_FILES}
    answer = scope.search(
        selection.query,
        post_filter=filters.to_json(),
        aggs=aggregations or None,
        collapse={"field": Field.COPY_OF} if request.merge_copies else None,
        source=[*HIT_FIELDS, Field.THUMBNAIL] if request.with_thumbnails else HIT_FIELDS,
        sort=order,
        from_=request.start,
        size=request.size,
        track_total_hits=not request.merge_copies,
        search_type="dfs_query_then_fetch",  # It makes the scores of different sources comparable.
    )
    found = answer["hits"]["hits"]
    copies = [Copies() for _ in found]
    if request.merge_copies:
        matching = {"bool": {"must": selection.query, "filter": filters.to_json()}}
        copies = copies_of(scope, found, matching, order, MAX_OTHER_LOCATIONS)
    return Results(
        (answer["aggregations"]["total"]["files"] if request.merge_copies else answer["hits"]["total"])["value"],
        _hits(scope, request, selection, found, copies),
        filters.facets(answer["aggregations"]) if request.with_facets else {},
    )


def _hits(
    scope: Scope,
    request: SearchRequest,
    selection: Selection,
    found: list[Json],
    copies: list[Copies],
) -> list[Hit]:
    marks = Highlighter(scope, selection.parsed, request.snippet_length).marks(found)
    files = list(map(IndexedDocument.from_hit, found))
    located = chain(files, *(one.first for one in copies))
    locate = locator(scope, located) if request.mask_folders else true_location
    hits = []
    for one, file, others, marked in zip(found, files, copies, marks, strict=True):
        hit = to_hit(file, others, marked, locate)
        matched = one.get("matched_queries", ())
        if PINNED in matched:
            hit = replace(hit, is_pinned=True)
        elif selection.ranked:
            hit = replace(hit, missing=selection.ranked.missing(matched))
        hits.append(hit)
    return _with_passages(scope, selection, dict(zip(map(FileId.of, found), hits, strict=True)))


def _with_passages(scope: Scope, selection: Selection, hits: dict[FileId, Hit]) -> list[Hit]:
    """Where a file lacks words and is near in meaning, its nearest passage shows best why it was found."""
    wanted = [file for file, hit in hits.items() if hit.missing and file in selection.by_meaning]
    passages = nearest_passages(scope, selection.vector, wanted) if selection.vector else {}
    return [
        replace(hit, snippets=[passage.snippet], passage=(passage.start, passage.end))
        if (passage := passages.get(file))
        else hit
        for file, hit in hits.items()
    ]
