"""Reads a search from a URL's query string, and writes URLs for related searches."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

from flask import abort, url_for
from werkzeug.datastructures import MultiDict

from docferry.web.time_zones import time_zone, zone_named
from pipelines.index.search.facets import FACETS, FIELD_NAME, MAX_FIELD_FACETS, PERIODS, Filters
from pipelines.index.search.request import SearchRequest
from pipelines.index.search.syntax.parse import parse_day, parse_query
from pipelines.index.search.syntax.terms import Operator

PAGE_SIZE = 10
MAX_PAGE_SIZE = 100
MAX_RESULTS = 1000
FIELD_FACET = re.compile(rf"fields\.{FIELD_NAME}")


@dataclass(frozen=True)
class SearchParams:
    query: str
    filters: Filters
    page: int
    size: int
    as_email: str | None
    """The person as whom the operator searches."""
    strict: bool
    by_date: bool
    whole_facet: str | None
    zone_name: str | None

    @classmethod
    def parse(cls, given: MultiDict[str, str]) -> Self:
        try:
            page, size = int(given.get("page") or 1), int(given.get("size") or PAGE_SIZE)
        except ValueError:
            abort(400, "`page` and `size` should be numbers.")
        if not (0 < size <= MAX_PAGE_SIZE and 0 < page * size <= MAX_RESULTS):
            abort(
                400,
                f"A page has up to {MAX_PAGE_SIZE} results, and you cannot page past result {MAX_RESULTS:,}. "
                "Narrow the search.",
            )
        strict, sort = given.get("strict", "").lower() or "0", given.get("sort") or "relevance"
        if strict not in ("0", "1", "false", "true") or sort not in ("relevance", "date"):
            abort(400, "`strict` should be 1 or 0, and `sort` relevance or date.")
        if (zone_name := given.get("tz")) and not zone_named(zone_name):
            abort(400, "`tz` should name a time zone, such as Asia/Tokyo.")
        return cls(
            given.get("q", "").strip(),
            _filters(given),
            page,
            size,
            given.get("as"),
            strict=strict in ("1", "true"),
            by_date=sort == "date",
            whole_facet=given.get("all"),
            zone_name=zone_name,
        )

    def to_request(self) -> SearchRequest:
        return SearchRequest(
            query=self.query or None,
            filters=self.filters,
            time_zone=time_zone(),
            strict=self.strict,
            sort="date" if self.by_date else "relevance",
            start=(self.page - 1) * self.size,
            size=self.size,
            with_facets=True,
            whole_facet=self.whole_facet,
            with_thumbnails=True,
            with_suggestion=True,
        )

    @property
    def active_filters(self) -> dict[str, object]:
        """The parameters that narrow the results, by their names in the URL."""
        filters = self.filters
        others = {"folder": filters.folder, "since": filters.since, "until": filters.until, "as": self.as_email}
        return {**filters.chosen, **{name: value for name, value in others.items() if value}}

    @property
    def kept(self) -> dict[str, object]:
        """The parameters that stay when the query changes."""
        options = {
            "strict": 1 if self.strict else None,
            "sort": "date" if self.by_date else None,
            "size": None if self.size == PAGE_SIZE else self.size,
            "tz": self.zone_name,
        }
        return self.active_filters | {name: value for name, value in options.items() if value}

    @property
    def has_reversed_days(self) -> bool:
        return bool(self.filters.since and self.filters.until and self.filters.since > self.filters.until)

    @property
    def has_reversed_operators(self) -> bool:
        """Whether the query's `after:` and `before:` leave no day between them."""
        terms = (clause.terms[0] for clause in parse_query(self.query).clauses) if self.query else ()
        days = {term.name: day for term in terms if isinstance(term, Operator) and (day := parse_day(term.text))}
        return days.keys() >= {"after", "before"} and days["after"] >= days["before"]

    def last_page(self, total: int) -> int:
        return max(min(-(-total // self.size), MAX_RESULTS // self.size), 1)

    def url(self, **changes: object) -> str:
        """Return the URL of this search's first page, with some parameters changed. None removes a parameter."""
        values: dict[str, Any] = {"q": self.query or None, **self.kept, **changes}
        return url_for("pages.search", **values)


def _filters(given: MultiDict[str, str]) -> Filters:
    if len(fields := list(filter(FIELD_FACET.fullmatch, given))) > MAX_FIELD_FACETS:
        abort(400, f"A search can be filtered by up to {MAX_FIELD_FACETS} fields.")
    chosen = {facet: given[facet] for facet in (*FACETS, "updated", *fields) if given.get(facet)}
    if chosen.get("updated", "day") not in PERIODS:
        abort(400, f"`updated` should be one of {', '.join(PERIODS)}.")
    try:
        since, until = (date.fromisoformat(day) if (day := given.get(edge)) else None for edge in ("since", "until"))
    except ValueError:
        abort(400, "`since` and `until` should be days, such as 2026-07-31.")
    return Filters(chosen, since, until, given.get("folder") or None)
