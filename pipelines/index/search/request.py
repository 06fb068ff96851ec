"""What a search asks for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Literal

from pipelines.index.search.facets import Filters


@dataclass(frozen=True, kw_only=True)
class SearchRequest:
    query: str | None = None
    """As it was typed. None lists the newest files."""
    sources: Sequence[str] = ()
    """The sources to search. None named means all."""
    filters: Filters = field(default_factory=Filters)
    time_zone: tzinfo = UTC
    """The one in which the days of the query and the filters are meant."""
    strict: bool = False
    """Show only files that have every word, and correct no typo."""
    sort: Literal["relevance", "date"] = "relevance"
    start: int = 0
    size: int = 10

    merge_copies: bool = True
    """Give one hit for all the files that have the same bytes."""
    mask_folders: bool = True
    """Hide the names of folders that the person may not open. Only an operator may be shown results without this."""
    with_facets: bool = False
    whole_facet: str | None = None
    """A facet of which to count every choice, and not only the commonest."""
    snippet_length: int = 160
    with_thumbnails: bool = False
    with_suggestion: bool = False
    """If a strict search finds nothing, look for a query that may have been meant."""
