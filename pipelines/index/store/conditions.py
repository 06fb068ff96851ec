"""Typed conditions and sort keys, with which other packages select documents without writing queries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pipelines.index.raw import Json
from pipelines.index.schema.fields import ValueType
from pipelines.index.schema.takedowns import Takedowns

_OCCURRENCES = {"all": "filter", "any": "should", "none": "must_not"}
_SORT_TYPES = {"number": "double", "date": "date", "keyword": "keyword"}


@dataclass(frozen=True)
class Terms:
    """The field has one of these values."""

    field: str
    values: Sequence[object]

    def to_json(self) -> Json:
        return {"terms": {self.field: list(self.values)}}


@dataclass(frozen=True)
class Range:
    """The field has a value from `start` up to, but not including, `end`. Either may be left open."""

    field: str
    start: object = None
    end: object = None

    def to_json(self) -> Json:
        edges = {"gte": self.start, "lt": self.end}
        return {"range": {self.field: {edge: value for edge, value in edges.items() if value is not None}}}


@dataclass(frozen=True)
class Prefix:
    """The field has a value that starts with this text."""

    field: str
    text: str

    def to_json(self) -> Json:
        return {"prefix": {self.field: self.text}}


@dataclass(frozen=True)
class Combination:
    """All, any or none of the parts hold."""

    operator: Literal["all", "any", "none"]
    parts: Sequence["Condition"]

    def to_json(self) -> Json:
        return {"bool": {_OCCURRENCES[self.operator]: [part.to_json() for part in self.parts]}}


Condition = Terms | Range | Prefix | Combination | Takedowns


@dataclass(frozen=True)
class SortKey:
    """A field to sort by. It is no error if the index does not map the field yet."""

    field: str
    value_type: ValueType
    direction: Literal["asc", "desc"]

    def to_json(self) -> Json:
        return {self.field: {"order": self.direction, "unmapped_type": _SORT_TYPES[self.value_type]}}
