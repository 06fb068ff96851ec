"""Who may find a document. Searches, `explain` and Elasticsearch's own roles all use this one filter."""

from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase

from pipelines.index.raw import Json
from pipelines.index.schema.fields import Field

NOBODY = "nobody"
"""Is stored in place of an empty list of readers, which Elastic's own role templates would take for everybody."""
ANY_GROUP, ANY_PRINCIPAL = WILDCARDS = "group:*", "*"
"""Patterns for the principals that a person may have, but that cannot be looked up just now."""
MAX_TERMS = 65_536  # In one `terms` query, on a cluster with its default settings.


@dataclass(frozen=True)
class Viewer:
    """The person who searches, as the principals that documents allow and deny."""

    principals: frozenset[str] | None
    """None only for `OPERATOR`. Someone who is suspended has an empty set."""
    unconfirmed: frozenset[str] = frozenset()
    """Principals that they may have as well, while a directory is down. These open no file, but can be denied."""

    @property
    def is_operator(self) -> bool:
        return self.principals is None

    def filter(self) -> Json:
        """Return the query for the documents that this viewer may read."""
        return {"match_all": {}} if self.principals is None else reader_filter(self.principals, self.unconfirmed)

    def may_have(self, principal: str) -> bool:
        """Whether this principal is among the unconfirmed ones, or matches one of their patterns."""
        patterns = self.unconfirmed.intersection(WILDCARDS)
        return principal in self.unconfirmed or any(fnmatchcase(principal, pattern) for pattern in patterns)


OPERATOR = Viewer(None)
"""Finds everything."""


def reader_filter(principals: Collection[str], unconfirmed: Collection[str] = ()) -> Json:
    """Match the documents that allow one of these principals, and deny none of them and none that is `unconfirmed`."""
    held = sorted({principal.lower() for principal in principals} - {NOBODY})
    denials = _any_of(Field.DENIED, sorted({*held, *unconfirmed} - set(WILDCARDS)))
    denials += ({"wildcard": {Field.DENIED: one}} for one in WILDCARDS if one in unconfirmed)
    grants = _any_of(Field.READERS, held)
    return {"bool": {"filter": grants if len(grants) == 1 else [{"bool": {"should": grants}}], "must_not": denials}}


def _any_of(field: Field, values: list[str]) -> list[Json]:
    """Return at least one clause, even for no values, since an empty list of clauses would match everything."""
    return [{"terms": {field: values[start : start + MAX_TERMS]}} for start in range(0, len(values) or 1, MAX_TERMS)]
