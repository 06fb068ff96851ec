"""Who may find a document. The command line and Elasticsearch's own roles use this one filter."""

from collections.abc import Collection

from pipelines.index.cluster import Json

NOBODY = "nobody"
"""Stands in an empty list of readers, which Elastic's own role templates would take for everybody."""
ANY_GROUP, ANY_PRINCIPAL = WILDCARDS = "group:*", "*"
"""For what a person may be, but that cannot be confirmed just now."""
MAX_TERMS = 65_536  # In one `terms` query, on a cluster with its default settings.


def reader_filter(principals: Collection[str], unconfirmed: Collection[str] = ()) -> Json:
    """Documents that allow one of these principals, and deny none of them and none that is `unconfirmed`."""
    held = sorted({principal.lower() for principal in principals} - {NOBODY})
    denials = _any_of("_deny_access_control", sorted({*held, *unconfirmed} - set(WILDCARDS)))
    denials += ({"wildcard": {"_deny_access_control": one}} for one in WILDCARDS if one in unconfirmed)
    grants = _any_of("_allow_access_control", held)
    return {"bool": {"filter": grants if len(grants) == 1 else [{"bool": {"should": grants}}], "must_not": denials}}


def _any_of(field: str, values: list[str]) -> list[Json]:
    """Never no clause, which would match everything."""
    return [{"terms": {field: values[start : start + MAX_TERMS]}} for start in range(0, len(values) or 1, MAX_TERMS)]
