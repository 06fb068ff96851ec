"""The parts of Workplace Search's answers that docferry reads, with the field names of Elastic's API reference."""

from datetime import time, timedelta
from typing import Any, Literal

from pydantic import BaseModel

DEFAULT_GROUP = "Default"


class Rule(BaseModel, frozen=True):
    filter_type: str
    include: str | None = None
    exclude: str | None = None


class BlockedWindow(BaseModel, frozen=True):
    day: Literal["all", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"] | None = None
    start: time | None = None
    end: time | None = None


class Schedule(BaseModel, frozen=True):
    full: timedelta | None = None
    incremental: timedelta | None = None
    delete: timedelta | None = None
    permissions: timedelta | None = None
    """Present only if the source's document-level permissions are on."""
    blocked_windows: list[BlockedWindow] | None = None


class Feature(BaseModel, frozen=True):
    enabled: bool = True


class Features(BaseModel, frozen=True):
    content_extraction: Feature = Feature()
    thumbnails: Feature = Feature()


class Indexing(BaseModel, frozen=True):
    enabled: bool = True
    default_action: Literal["include", "exclude"] = "include"
    rules: list[Rule] = []
    schedule: Schedule = Schedule()
    features: Features | None = None


class Group(BaseModel, frozen=True):
    name: str


class ContentSource(BaseModel, frozen=True):
    id: str
    name: str
    service_type: str
    context: str
    is_searchable: bool
    groups: list[Group] = []
    indexing: Indexing | None = None
    display: dict[str, Any] | None = None
    facets: dict[str, Any] | None = None
    automatic_query_refinement: dict[str, Any] | None = None
    document_count: int | None = None

    @property
    def is_private(self) -> bool:
        return self.context != "organization"

    @property
    def restriction(self) -> str | None:
        """Why not everybody could search this source. The API does not say who is in a group."""
        if self.is_private:
            return "It was one person's private source"
        if not self.is_searchable:
            return "It was not searchable"
        if DEFAULT_GROUP in (groups := [group.name for group in self.groups]):
            return None
        return f"Only the members of {', '.join(groups)} could search it" if groups else "No group could search it"


class Counts(BaseModel, frozen=True):
    total_pages: int
    total_results: int


class Cursor(BaseModel, frozen=True):
    next: str | None = None


class Meta(BaseModel, frozen=True):
    page: Counts
    cursor: Cursor = Cursor()


class Page(BaseModel, frozen=True):
    meta: Meta
    results: list[dict[str, Any]]
