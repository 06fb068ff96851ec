"""The filters and orders of Workplace Search's API, as those of the cluster."""

import math
import sys

from pipelines.index.cluster import Json
from sync.custom.validation import HALF_A_PAIR, NAME, RESERVED, moment

DATES = {"last_updated": "updated_at", "updated_at": "sync.pushed_at", "created_at": "created_at"}
KEYWORDS = {name: name for name in ("id", "url", "created_by", "updated_by", "mime_type")} | {
    name: f"{name}.keyword" for name in ("title", "author", "subject", "keywords")
}
COMBINED = {"all": "filter", "any": "should", "none": "must_not"}
DEEPEST = 5
MAX_CLAUSES = 500  # A cluster takes 1,024, and needs some for our own part of the query.
MAX_FILTER_VALUES = 10_000
MAX_SORT_FIELDS = 20


class InvalidFilter(ValueError):
    pass


def query_for(filters: object) -> Json:
    """What we do not understand is refused, since passing over it would select more than was meant."""
    query = _query(filters, depth=0)
    clauses, values = _count(query)
    if clauses > MAX_CLAUSES or values > MAX_FILTER_VALUES:
        raise InvalidFilter(f"filters can have {MAX_CLAUSES} clauses and {MAX_FILTER_VALUES:,} values. Send fewer.")
    return query


def _count(query: Json) -> tuple[int, int]:
    """Its clauses and its values. The cluster makes a clause of each date."""
    if "range" in query:
        return 1, 0
    if "terms" in query:
        ((field, values),) = query["terms"].items()
        return len(values) if field in DATES.values() else 1, len(values)
    counts = [_count(clause) for clauses in query["bool"].values() for clause in clauses]
    return sum(clauses for clauses, _ in counts), sum(values for _, values in counts)


def _query(filters: object, depth: int) -> Json:
    if not isinstance(filters, dict) or depth > DEEPEST or (depth and not filters):
        raise InvalidFilter(f"filters should be objects that name fields, nested at most {DEEPEST} deep.")
    return {"bool": {"filter": [_clause(name, wanted, depth) for name, wanted in filters.items()]}}


def order_for(sort: object) -> list[Json]:
    order: list[Json] = []
    fields = 0
    for entry in sort if isinstance(sort, list) else [sort]:
        if not (isinstance(entry, dict) and all(way in ("asc", "desc") for way in entry.values())):
            raise InvalidFilter('sort should name fields and directions, such as {"last_updated": "desc"}.')
        if (fields := fields + len(entry)) > MAX_SORT_FIELDS:
            raise InvalidFilter(f"sort can name {MAX_SORT_FIELDS} fields.")
        for name, way in entry.items():
            if field := DATES.get(name) or KEYWORDS.get(name):
                order.append({field: {"order": way}})
            else:
                kinds = {"number": "double", "date": "date", "keyword": "keyword"}
                order += ({f"{_own(name)}.{part}": {"order": way, "unmapped_type": kinds[part]}} for part in kinds)
    return [*order, {"id": "asc"}]


def is_position(values: object, order: list[Json]) -> bool:
    """Whether a hit could have these sort values. The cluster answers any others with an error."""
    fields = [field for entry in order for field in entry]
    return isinstance(values, list) and len(values) == len(fields) and all(map(_is_sort_value, fields, values))


def _is_sort_value(field: str, value: object) -> bool:
    """A document that lacks the field sorts as null, as an infinity, or as the first or last of all dates."""
    if field in DATES.values() or field.endswith(".date"):
        return type(value) is int and -(2**63) <= value < 2**63
    if field.endswith(".number"):
        return value in ("Infinity", "-Infinity") or (isinstance(value, float) and math.isfinite(value))
    return value is None or (isinstance(value, str) and not HALF_A_PAIR.search(value))


def _clause(name: str, wanted: object, depth: int) -> Json:
    entries = wanted if isinstance(wanted, list) else [wanted]
    if not entries:
        raise InvalidFilter(f"The filter {name} is empty.")
    if name in COMBINED:
        return {"bool": {COMBINED[name]: [_query(entry, depth + 1) for entry in entries]}}
    if isinstance(wanted, dict):
        return _range(name, wanted)
    if not all(map(_is_value, entries)):
        raise InvalidFilter(f"The filter on {name} should be a text, a finite number, an array of those, or a range.")
    if name in DATES:
        return {"terms": {DATES[name]: [_date(name, entry) for entry in entries]}}
    form = "number" if all(type(entry) is float or type(entry) is int for entry in entries) else "keyword"
    return {"terms": {KEYWORDS.get(name) or f"{_own(name)}.{form}": entries}}


def _is_value(value: object) -> bool:
    if isinstance(value, str):
        return not HALF_A_PAIR.search(value)
    return isinstance(value, int | float) and abs(value) <= sys.float_info.max  # Which NaN is not.


def _range(name: str, edges: Json) -> Json:
    given = {{"from": "gte", "to": "lt"}.get(edge): value for edge, value in edges.items() if value is not None}
    if not given or None in given:
        raise InvalidFilter(f"The range on {name} should have `from`, `to` or both.")
    if not all(map(_is_value, given.values())):
        raise InvalidFilter(f"The range on {name} should have finite numbers or dates.")
    if name not in DATES and all(type(value) in (int, float) for value in given.values()):
        return {"range": {f"{_own(name)}.number": given}}
    field = DATES.get(name) or f"{_own(name)}.date"
    return {"range": {field: {edge: _date(name, value) for edge, value in given.items()}}}


def _date(name: str, value: object) -> str:
    if not (parsed := moment(value)):
        raise InvalidFilter(f"The filter on {name} should have dates in ISO 8601.")
    return parsed.isoformat(timespec="milliseconds")


def _own(name: str) -> str:
    if not NAME.fullmatch(name) or name in {*RESERVED, *KEYWORDS, "body", "description"}:
        raise InvalidFilter(f"Documents cannot be filtered or sorted by {name[:100]!a} in this way.")
    return f"fields.{name}"
