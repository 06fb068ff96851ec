"""Runs a search, or fetches one file, and turns the cluster's answer into hits."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from pipelines.index.raw import Json
from pipelines.index.schema.document import IndexedDocument, SyncFields, document_id
from pipelines.index.schema.fields import Field
from pipelines.index.search.facets import DISTINCT_FILES, FacetCounts, Filters, facet_aggregations, facet_counts
from pipelines.index.search.highlights import Snippet, highlight_options, partial_highlight_options, snippets
from pipelines.index.search.locations import LOCATION_FIELDS, HitLocation, masked_id, masked_location, readable_folders
from pipelines.index.search.request import SearchRequest
from pipelines.index.search.scope import Scope
from pipelines.index.search.selection import Selection, selections, suggestion
from pipelines.index.search.syntax.parse import parse_query
from pipelines.index.search.syntax.terms import Query

MAX_OTHER_LOCATIONS = 5
MAX_HIGHLIGHTED_AGAIN = 20
HIT_FIELDS = [
    *LOCATION_FIELDS,
    *(Field.ID, Field.NAME, Field.TITLE, Field.AUTHOR, Field.OWNER, Field.DESCRIPTION),
    *(Field.KIND, Field.EXTENSION, Field.MIME_TYPE, Field.SIZE, Field.UPDATED_AT),
    *(Field.STATUS, Field.REASON, Field.HELD_AT),
]

Locate = Callable[[IndexedDocument], HitLocation]


@dataclass(frozen=True)
class Hit:
    file: IndexedDocument
    """Has the `HIT_FIELDS`. Its `path` and `url` are masked, unless the request says otherwise."""
    title: Snippet
    snippets: list[Snippet]
    """From its body."""
    missing: list[str] = field(default_factory=list)
    """The query's words that it lacks, apart from function words."""
    copies: int = 0
    """How many more files have the same bytes, if copies are merged."""
    other_locations: list[HitLocation] = field(default_factory=list)

    @property
    def is_held(self) -> bool:
        return self.file.sync.held_at is not None

    @property
    def summary(self) -> list[Snippet]:
        """The snippets or, for a file with no text, its stored description."""
        return self.snippets or ([Snippet(self.file.description, [])] if self.file.description else [])


@dataclass(frozen=True)
class Results:
    total: int = 0
    hits: list[Hit] = field(default_factory=list)
    facets: FacetCounts = field(default_factory=dict)
    suggestion: str | None = None
    """A query that may have been meant, if this one has no full match."""
    is_corrected: bool = False
    """The hits are those of the suggestion."""


def search(scope: Scope, request: SearchRequest) -> Results:
    if request.query is not None:
        parse_query(request.query)  # An empty query is refused even where there is nothing to search.
    results = Results()
    for selection in () if scope.is_empty else selections(scope, request):
        results = _run(scope, request, selection)
        # The filters play no part in the choice, so that their counts hold once one of them is chosen.
        if results.total or (request.filters != Filters() and scope.has_match(selection.query)):
            return replace(results, suggestion=selection.correction, is_corrected=selection.correction is not None)
        if request.strict and request.with_suggestion and selection.ranked:
            results = replace(results, suggestion=suggestion(scope, selection.ranked))
    return results


def _run(scope: Scope, request: SearchRequest, selection: Selection) -> Results:
    query = selection.ranked.query if selection.ranked else Query()
    by_score = ["_score"] if query.text_clauses and request.sort == "relevance" else []
    order = [*by_score, {Field.UPDATED_AT: "desc"}, Field.ID]
    chosen = request.filters.clause()
    aggregations = facet_aggregations(request.filters) if request.with_facets else {}
    collapse = None
    if request.merge_copies:
        copies = {"name": "copies", "size": MAX_OTHER_LOCATIONS + 1, "_source": LOCATION_FIELDS, "sort": order}
        collapse = {"field": Field.COPY_OF, "inner_hits": copies}
        aggregations["total"] = {"filter": chosen, "aggs": DISTINCT_FILES}
    answer = scope.search(
        selection.query,
        post_filter=chosen,
        aggs=aggregations or None,
        collapse=collapse,
        highlight=highlight_options(query),
        source=[*HIT_FIELDS, Field.THUMBNAIL] if request.with_thumbnails else HIT_FIELDS,
        sort=order,
        from_=request.start,
        size=request.size,
        track_total_hits=not request.merge_copies,
        search_type="dfs_query_then_fetch",  # It makes the scores of different sources comparable.
    )
    _mark_parts_of_words(scope, query, found := answer["hits"]["hits"])
    hits = _hits(scope, found, mask_folders=request.mask_folders)
    if ranked := selection.ranked:
        hits = [
            replace(hit, missing=ranked.missing(raw.get("matched_queries", ())))
            for hit, raw in zip(hits, found, strict=True)
        ]
    return Results(
        (answer["aggregations"]["total"]["files"] if request.merge_copies else answer["hits"]["total"])["value"],
        hits,
        facet_counts(answer["aggregations"]) if request.with_facets else {},
    )


def _mark_parts_of_words(scope: Scope, query: Query, found: list[Json]) -> None:
    """Highlight anew the hits that have no mark, since they may match by a prefix or by a part of a compound."""
    unmarked = {
        (hit["_index"], hit["_id"]): hit
        for hit in found[:MAX_HIGHLIGHTED_AGAIN]
        if not any(snippet.matches for field in (Field.TITLE, Field.BODY) for snippet in snippets(hit, field))
    }
    if unmarked and (highlight := partial_highlight_options(query)):
        ids = {"ids": {"values": [id_ for _, id_ in unmarked]}}
        size = len(unmarked) * scope.source_count
        for again in scope.search(ids, highlight=highlight, source=False, size=size)["hits"]["hits"]:
            unmarked.get((again["_index"], again["_id"]), {})["highlight"] = again.get("highlight", {})


def get_file(scope: Scope, item_id: str, *, with_body: bool = True) -> IndexedDocument | None:
    """Return a file's `HIT_FIELDS` and text, with its location masked. None if it is missing or may not be read."""
    if scope.is_empty:
        return None
    fields = [*HIT_FIELDS, Field.BODY] if with_body else HIT_FIELDS
    found = scope.search({"ids": {"values": [document_id(item_id)]}}, source=fields, size=1)
    return next((hit.file for hit in _hits(scope, found["hits"]["hits"], mask_folders=True)), None)


def _hits(scope: Scope, found: list[Json], *, mask_folders: bool) -> list[Hit]:
    groups = [[IndexedDocument.from_json(one["_source"]) for one in (hit, *_other_copies(hit))] for hit in found]
    readable = readable_folders(scope, (file for group in groups for file in group)) if mask_folders else None

    def locate(file: IndexedDocument) -> HitLocation:
        return masked_location(file, readable) if mask_folders else HitLocation(file.source, file.path, file.url)

    return [_hit(hit, group, locate) for hit, group in zip(found, groups, strict=True)]


def _hit(hit: Json, group: list[IndexedDocument], locate: Locate) -> Hit:
    file, *others = group
    location = locate(file)
    return Hit(
        # Its ancestors are left out, since their refs are paths in some sources.
        replace(file, **vars(location), id=masked_id(file, location), sync=SyncFields(held_at=file.sync.held_at)),
        next(iter(snippets(hit, Field.TITLE)), Snippet(file.title, [])),
        snippets(hit, Field.BODY),
        copies=_copies(hit)["total"]["value"] - 1,
        other_locations=list(map(locate, others)),
    )


def _copies(hit: Json) -> Json:
    """Return the files that were merged into a hit, the hit's own among them."""
    copies: Json = hit["inner_hits"]["copies"]["hits"] if "inner_hits" in hit else {"total": {"value": 1}, "hits": []}
    return copies


def _other_copies(hit: Json) -> list[Json]:
    others = [copy for copy in _copies(hit)["hits"] if (copy["_index"], copy["_id"]) != (hit["_index"], hit["_id"])]
    return others[:MAX_OTHER_LOCATIONS]
