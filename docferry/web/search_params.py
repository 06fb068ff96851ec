"""Reads a search from a URL's query string, and writes URLs for related searches."""

from dataclasses import dataclass
from datetime import date
from typing import Self

from flask import abort, url_for
from werkzeug.datastructures import MultiDict

from pipelines.index.search.facets import FACETS, PERIODS, Filters
from pipelines.index.search.request import SearchRequest

PAGE_SIZE = 10
MAX_PAGE_SIZE = 100
MAX_RESULTS = 1000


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

    @classmethod
    def parse(cls, given: MultiDict[str, str]) -> Self:
        chosen = {facet: given[facet] for facet in (*FACETS, "updated") if given.get(facet)}
        if chosen.get("updated", "day") not in PERIODS:
            abort(400, f"`updated` should be one of {', '.join(PERIODS)}.")
        try:
            since, until = (
                date.fromisoformat(day) if (day := given.get(edge)) else None for edge in ("since", "until")
            )
            page, size = int(given.get("page") or 1), int(given.get("size") or PAGE_SIZE)
        except ValueError:
            abort(400, "`since` and `until` should be days, such as 2026-07-31, and `page` and `size` numbers.")
        if not (0 < size <= MAX_PAGE_SIZE and 0 < page * size <= MAX_RESULTS):
            abort(
                400,
                f"A page has up to {MAX_PAGE_SIZE} results, and you cannot page past result {MAX_RESULTS:,}. "
                "Narrow the search.",
            )
        strict, sort = given.get("strict", "").lower() or "0", given.get("sort") or "relevance"
        if strict not in ("0", "1", "false", "true") or sort not in ("relevance", "date"):
            abort(400, "`strict` should be 1 or 0, and `sort` relevance or date.")
        query, filters = given.get("q", "").strip(), Filters(chosen, since, until)
        return cls(query, filters, page, size, given.get("as"), strict in ("1", "true"), by_date=sort == "date")

    def to_request(self) -> SearchRequest:
        return SearchRequest(
            query=self.query or None,
            filters=self.filters,
            strict=self.strict,
            sort="date" if self.by_date else "relevance",
            start=(self.page - 1) * self.size,
            size=self.size,
            with_facets=True,
            with_thumbnails=True,
            with_suggestion=True,
        )

    @property
    def active_filters(self) -> dict[str, object]:
        """The parameters that narrow the results, by their names in the URL."""
        others = {"since": self.filters.since, "until": self.filters.until, "as": self.as_email}
        return {**self.filters.chosen, **{name: value for name, value in others.items() if value}}

    @property
    def options(self) -> dict[str, object]:
        """The other parameters that stay when the query changes."""
        size = None if self.size == PAGE_SIZE else self.size
        options = {"strict": 1 if self.strict else None, "sort": "date" if self.by_date else None, "size": size}
        return {name: value for name, value in options.items() if value}

    def last_page(self, total: int) -> int:
        return max(min(-(-total // self.size), MAX_RESULTS // self.size), 1)

    def url(self, **changes: object) -> str:
        """Return the URL of this search's first page, with some parameters changed. None removes a parameter."""
        return url_for("pages.search", **{"q": self.query or None, **self.active_filters, **self.options, **changes})  # type: ignore[arg-type]
