"""One page of results as the search page shows them: filtered, counted, and with copies of a file as one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby
from urllib.parse import unquote

from pipelines.index.cluster import Json
from pipelines.index.search.highlights import COMPARABLE_SCORES, Snippet, highlighting, snippets
from pipelines.index.search.scope import Scope

FACETS = {"source": "source", "type": "kind", "owner": "owner"}
PERIODS = {"day": "now-1d", "week": "now-7d", "month": "now-1M", "year": "now-1y"}
CHOICES_SHOWN = 12
COPIES_SHOWN = 5
MAX_RESULTS = 1000
PLACE = ["source", "path", "url", "sync.ancestors"]
SHOWN = ["name", "title", "author", "owner", "kind", "extension", "mime_type", "size", "updated_at", "thumbnail"]
HIDDEN_FOLDER = "…"
# By a number, since looking up `copy_of` for each match would take nine tenths of a broad search's time.
FILES_COUNTED: Json = {"files": {"cardinality": {"field": "sync.copy_hash"}}}


@dataclass(frozen=True)
class Filters:
    chosen: Mapping[str, str] = field(default_factory=dict)
    """By the names in `FACETS`, and `updated` for one of the `PERIODS`."""
    since: date | None = None
    until: date | None = None

    def clause(self, without: str | None = None) -> Json:
        clauses = [_choice(facet, value) for facet, value in self.chosen.items() if facet != without]
        if without != "updated" and (days := {"gte": self.since, "lte": self.until}) != {"gte": None, "lte": None}:
            clauses.append({"range": {"updated_at": {edge: f"{day}||/d" for edge, day in days.items() if day}}})
        return {"bool": {"filter": clauses}}


@dataclass(frozen=True)
class HitLocation:
    source: str
    path: str
    """With `HIDDEN_FOLDER` for folders that the person cannot open."""
    url: str | None
    """Only an http or https address, and only one that gives away no such folder."""


@dataclass(frozen=True)
class Entry:
    fields: Json
    place: HitLocation
    title: Snippet
    snippets: list[Snippet]
    status: str | None
    is_held: bool
    copies: int
    """How many more places it has."""
    other_places: list[HitLocation]


@dataclass(frozen=True)
class Listing:
    total: int = 0
    entries: list[Entry] = field(default_factory=list)
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each facet, what each choice would give."""


def listing(scope: Scope, terms: Sequence[str], filters: Filters, start: int, size: int) -> Listing:
    if not scope.indexes:
        return Listing()
    choices = {facet: {"terms": {"field": name, "size": CHOICES_SHOWN}} for facet, name in FACETS.items()}
    choices["updated"] = {"filters": {"filters": {period: _choice("updated", period) for period in PERIODS}}}
    aggregations = {
        facet: {"filter": filters.clause(without=facet), "aggs": {"choices": split | {"aggs": FILES_COUNTED}}}
        for facet, split in choices.items()
    }
    order = [*(["_score"] if terms else []), {"updated_at": "desc"}, "id"]
    copies = {"name": "copies", "size": COPIES_SHOWN + 1, "_source": PLACE, "sort": order}
    result = scope.search(
        scope.match_query(terms),
        post_filter=filters.clause(),
        aggs=aggregations | {"chosen": {"filter": filters.clause(), "aggs": FILES_COUNTED}},
        collapse={"field": "copy_of", "inner_hits": copies},
        highlight=highlighting(scope, terms),
        source=[*SHOWN, *PLACE, "description", "extraction.status", "sync.held_at"],
        sort=order,
        from_=start,
        size=size,
        track_total_hits=False,
        search_type=COMPARABLE_SCORES,
    )
    hits, counted = result["hits"]["hits"], result["aggregations"]
    places = _Places(scope, [one for hit in hits for one in (hit, *_copies(hit)["hits"])])
    counts = {facet: _counts(counted[facet]["choices"]["buckets"]) for facet in choices}
    return Listing(counted["chosen"]["files"]["value"], [_entry(hit, places) for hit in hits], counts)


def _choice(facet: str, value: str) -> Json:
    return (
        {"range": {"updated_at": {"gte": PERIODS[value]}}} if facet == "updated" else {"term": {FACETS[facet]: value}}
    )


def _counts(buckets: list[Json] | Json) -> dict[str, int]:
    if isinstance(buckets, dict):
        return {period: buckets[period]["files"]["value"] for period in PERIODS}
    return {bucket["key"]: bucket["files"]["value"] for bucket in buckets}


def _copies(hit: Json) -> Json:
    copies: Json = hit["inner_hits"]["copies"]["hits"]
    return copies


def _entry(hit: Json, places: "_Places") -> Entry:
    stored = hit["_source"]
    others = [copy for copy in _copies(hit)["hits"] if (copy["_index"], copy["_id"]) != (hit["_index"], hit["_id"])]
    return Entry(
        {name: stored.get(name) for name in SHOWN},
        places.of(hit),
        next(iter(snippets(hit, "title")), Snippet(stored.get("title", ""), [])),
        snippets(hit, "body") or [Snippet(text, []) for text in [stored.get("description")] if text],
        stored.get("extraction", {}).get("status"),
        "held_at" in stored.get("sync", {}),
        _copies(hit)["total"]["value"] - 1,
        [places.of(copy) for copy in others[:COPIES_SHOWN]],
    )


class _Places:
    def __init__(self, scope: Scope, hits: list[Json]) -> None:
        self._open = None
        if scope.principals is not None:
            refs = {ref for hit in hits for ref in hit["_source"].get("sync", {}).get("ancestors", [])}
            self._open = scope.open_folders(refs) if refs else set()

    def of(self, hit: Json) -> HitLocation:
        source, path, url = (hit["_source"].get(name) or "" for name in ("source", "path", "url"))
        *folders, name = path.split("/")[1:] or [""]
        hidden = {
            depth: folder
            for depth, folder in enumerate(folders)
            if self._open is not None and (source, "/".join(["", *folders[: depth + 1]])) not in self._open
        }
        shown = (HIDDEN_FOLDER if depth in hidden else folder for depth, folder in enumerate(folders))
        steps = [step for key, run in groupby(shown) for step in ([key] if key == HIDDEN_FOLDER else run)]
        address = unquote(url).casefold()
        tells = any(re.search(rf"[/=]{re.escape(one.casefold())}(?:[/?&#]|$)", address) for one in hidden.values())
        is_link = re.match(r"https?://", url, re.IGNORECASE) and not tells
        return HitLocation(source, "/".join(["", *steps, name]), url if is_link else None)
