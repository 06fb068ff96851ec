"""Parses the `filters` and `sort` of Workplace Search's API."""

import math
import sys

from pipelines.index.schema.fields import Field, ValueType, mapped_field
from pipelines.index.schema.timestamps import timestamp
from pipelines.index.store.conditions import Combination, Condition, Range, SortKey, Terms
from sync.custom.validation import FIELD_NAME, LONE_SURROGATE, RESERVED
from sync.model.pushed import parse_time

DATES = {"last_updated": Field.UPDATED_AT, "updated_at": Field.PUSHED_AT, "created_at": Field.CREATED_AT}
KEYWORDS = {
    **{
        field.value: field.value for field in (Field.ID, Field.URL, Field.CREATED_BY, Field.UPDATED_BY, Field.MIME_TYPE)
    },
    **{field.value: field.keyword for field in (Field.TITLE, Field.AUTHOR, Field.SUBJECT, Field.KEYWORDS)},
}
SORT_ORDER: tuple[ValueType, ...] = ("number", "date", "keyword")
MAX_DEPTH = 5
MAX_CLAUSES = 500  # A cluster takes 1,024, and needs some for our own part of the query.
MAX_FILTER_VALUES = 10_000
MAX_SORT_FIELDS = 20


class InvalidFilter(ValueError):
    """A request's `filters` or `sort` cannot be used."""


def parse_filters(filters: object) -> Condition:
    """Anything that we do not understand is refused, since ignoring it would select more than was meant."""
    condition = _all_of(filters, depth=0)
    clauses, values = _count(condition)
    if clauses > MAX_CLAUSES or values > MAX_FILTER_VALUES:
        raise InvalidFilter(f"filters can have {MAX_CLAUSES} clauses and {MAX_FILTER_VALUES:,} values. Send fewer.")
    return condition


def parse_sort(sort: object) -> list[SortKey]:
    """Return a total order. A pushed field has no fixed type, so it sorts as a number, then a date, then text."""
    order: list[SortKey] = []
    fields = 0
    for entry in sort if isinstance(sort, list) else [sort]:
        if not (isinstance(entry, dict) and all(way in ("asc", "desc") for way in entry.values())):
            raise InvalidFilter('sort should name fields and directions, such as {"last_updated": "desc"}.')
        if (fields := fields + len(entry)) > MAX_SORT_FIELDS:
            raise InvalidFilter(f"sort can name {MAX_SORT_FIELDS} fields.")
        for name, way in entry.items():
            if name in DATES:
                order.append(SortKey(DATES[name], "date", way))
            elif name in KEYWORDS:
                order.append(SortKey(KEYWORDS[name], "keyword", way))
            else:
                order += (SortKey(_pushed_field(name, kind), kind, way) for kind in SORT_ORDER)
    return [*order, SortKey(Field.ID, "keyword", "asc")]


def is_position(values: object, order: list[SortKey]) -> bool:
    """Whether a hit could have these sort values. The cluster answers any others with an error."""
    return isinstance(values, list) and len(values) == len(order) and all(map(_is_sort_value, order, values))


def _is_sort_value(key: SortKey, value: object) -> bool:
    """A document that lacks the field sorts as null, as an infinity, or as the first or last of all dates."""
    if key.value_type == "date":
        return type(value) is int and -(2**63) <= value < 2**63
    if key.value_type == "number":
        return value in ("Infinity", "-Infinity") or (isinstance(value, float) and math.isfinite(value))
    return value is None or (isinstance(value, str) and not LONE_SURROGATE.search(value))


def _count(condition: Condition) -> tuple[int, int]:
    """Count a condition's clauses and its values. The cluster makes a clause of each date."""
    match condition:
        case Terms(field, values):
            return len(values) if field in DATES.values() else 1, len(values)
        case Combination(_, parts):
            counts = list(map(_count, parts))
            return sum(clauses for clauses, _ in counts), sum(values for _, values in counts)
    return 1, 0


def _all_of(filters: object, depth: int) -> Condition:
    if not isinstance(filters, dict) or depth > MAX_DEPTH or (depth and not filters):
        raise InvalidFilter(f"filters should be objects that name fields, nested at most {MAX_DEPTH} deep.")
    return Combination("all", [_condition(name, wanted, depth) for name, wanted in filters.items()])


def _condition(name: str, wanted: object, depth: int) -> Condition:
    entries = wanted if isinstance(wanted, list) else [wanted]
    if not entries:
        raise InvalidFilter(f"The filter {name} is empty.")
    match name:
        case "all" | "any" | "none":
            return Combination(name, [_all_of(entry, depth + 1) for entry in entries])
    if isinstance(wanted, dict):
        return _range(name, wanted)
    if not all(map(_is_value, entries)):
        raise InvalidFilter(f"The filter on {name} should be a string, a finite number, an array of those, or a range.")
    if name in DATES:
        return Terms(DATES[name], [_date(name, entry) for entry in entries])
    return Terms(KEYWORDS.get(name) or _pushed_field(name, "number" if _are_numbers(entries) else "keyword"), entries)


def _range(name: str, edges: dict[str, object]) -> Range:
    given = {edge: value for edge, value in edges.items() if value is not None}
    if not given or given.keys() - {"from", "to"}:
        raise InvalidFilter(f"The range on {name} should have `from`, `to` or both.")
    if not all(map(_is_value, given.values())):
        raise InvalidFilter(f"The range on {name} should have finite numbers or dates.")
    if name not in DATES and _are_numbers(list(given.values())):
        return Range(_pushed_field(name, "number"), given.get("from"), given.get("to"))
    field = DATES.get(name) or _pushed_field(name, "date")
    dates = {edge: _date(name, value) for edge, value in given.items()}
    return Range(field, dates.get("from"), dates.get("to"))


def _is_value(value: object) -> bool:
    if isinstance(value, str):
        return not LONE_SURROGATE.search(value)
    return isinstance(value, int | float) and abs(value) <= sys.float_info.max  # This is false for NaN too.


def _are_numbers(values: list[object]) -> bool:
    return all(type(value) in (int, float) for value in values)  # Not isinstance, to which a bool is an int.


def _date(name: str, value: object) -> str:
    if not (date := timestamp(parse_time(value))):
        raise InvalidFilter(f"The filter on {name} should have dates in ISO 8601.")
    return date


def _pushed_field(name: str, value_type: ValueType) -> str:
    if not FIELD_NAME.fullmatch(name) or name in {*RESERVED, *KEYWORDS, "body", "description"}:
        raise InvalidFilter(f"The field {name[:100]!a} does not support this filter or sort.")
    return mapped_field(name, value_type)
