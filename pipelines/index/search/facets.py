"""The filters that narrow a search, and the counts that are shown beside each choice."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

from pipelines.index.raw import Json
from pipelines.index.schema.fields import Field
from pipelines.index.search.query.days import changed_from, changed_until
from pipelines.index.search.query.folders import below_folder
from pipelines.index.search.scope import Scope

FACETS = {"source": Field.SOURCE, "type": Field.KIND, "owner": Field.OWNER}
"""Each mapped or pushed field is a facet too, under its full name, such as `fields.department`."""
FIELD_NAME = r"[\w-]{1,64}"
PERIODS = {"day": "now-1d", "week": "now-7d", "month": "now-1M", "year": "now-1y"}
MAX_CHOICES = 100
MAX_FIELD_CHOICES = 25
MAX_CHOICES_OF_WHOLE_FACET = 10_000
MAX_FIELD_FACETS = 20
# Counted by a number, since looking up `copy_of` for each match would take nine tenths of a broad search's time.
DISTINCT_FILES: Json = {"files": {"cardinality": {"field": Field.COPY_HASH}}}


@dataclass(frozen=True)
class Filters:
    chosen: Mapping[str, str] = field(default_factory=dict)
    """A value for any facet, and one of the `PERIODS` for `updated`."""
    since: date | None = None
    until: date | None = None
    folder: str | None = None
    """A folder's path, as the person is shown it."""


@dataclass(frozen=True)
class Facet:
    counts: dict[str, int]
    """How many results each choice would give."""
    has_more: bool = False
    """Rarer choices are left out."""


class FilterQuery:
    """Some filters, ready to be run on one scope. Creating it may look up a folder."""

    def __init__(self, scope: Scope, filters: Filters) -> None:
        self._clauses = [(facet, _choice(facet, value)) for facet, value in filters.chosen.items()]
        days = ((changed_from, filters.since), (changed_until, filters.until))
        self._clauses += (("updated", changed(day, scope.time_zone)) for changed, day in days if day)
        if filters.folder:
            self._clauses.append(("folder", below_folder(scope, filters.folder)))
        fields = scope.fields(filters.chosen.get("source"))
        self._fields = sorted(fields, key=lambda name: name not in filters.chosen)[:MAX_FIELD_FACETS]

    def __bool__(self) -> bool:
        return bool(self._clauses)

    def to_json(self, without: str | None = None) -> Json:
        """Return the query for all the filters, or for all but those of one facet."""
        return {"bool": {"filter": [clause for facet, clause in self._clauses if facet != without]}}

    def aggregations(self, whole_facet: str | None) -> Json:
        """Count each facet's choices under the other facets' filters, so that a person can switch between them."""
        sizes = dict.fromkeys(FACETS, MAX_CHOICES) | dict.fromkeys(sorted(self._fields), MAX_FIELD_CHOICES)
        choices: Json = {
            facet: {
                "terms": {"field": _field(facet), "size": MAX_CHOICES_OF_WHOLE_FACET if facet == whole_facet else n}
            }
            for facet, n in sizes.items()
        }
        choices["updated"] = {"filters": {"filters": {period: _choice("updated", period) for period in PERIODS}}}
        return {
            facet: {"filter": self.to_json(without=facet), "aggs": {"choices": split | {"aggs": DISTINCT_FILES}}}
            for facet, split in choices.items()
        }

    def facets(self, aggregations: Json) -> dict[str, Facet]:
        """Read the cluster's answer to `aggregations`. A field is left out unless the results have a value in it."""
        periods = aggregations["updated"]["choices"]["buckets"]
        return {
            **{name: _facet(aggregations[name]) for name in FACETS},
            "updated": Facet({period: periods[period]["files"]["value"] for period in PERIODS}),
            **{name: facet for name in sorted(self._fields) if (facet := _facet(aggregations[name])).counts},
        }


def _facet(aggregation: Json) -> Facet:
    choices = aggregation["choices"]
    counts = {bucket["key"]: bucket["files"]["value"] for bucket in choices["buckets"]}
    return Facet(counts, has_more=choices["sum_other_doc_count"] > 0)


def _field(facet: str) -> str:
    return FACETS.get(facet) or f"{facet}.keyword"


def _choice(facet: str, value: str) -> Json:
    if facet == "updated":
        return {"range": {Field.UPDATED_AT: {"gte": PERIODS[value]}}}
    return {"term": {_field(facet): value}}
