"""The filters that narrow a search, and the counts that are shown beside each choice."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

from pipelines.index.raw import Json
from pipelines.index.schema.fields import Field

FACETS = {"source": Field.SOURCE, "type": Field.KIND, "owner": Field.OWNER}
PERIODS = {"day": "now-1d", "week": "now-7d", "month": "now-1M", "year": "now-1y"}
MAX_CHOICES = 12
# Counted by a number, since looking up `copy_of` for each match would take nine tenths of a broad search's time.
DISTINCT_FILES: Json = {"files": {"cardinality": {"field": Field.COPY_HASH}}}

FacetCounts = dict[str, dict[str, int]]
"""For each facet, how many results each of its choices would give."""


@dataclass(frozen=True)
class Filters:
    chosen: Mapping[str, str] = field(default_factory=dict)
    """A value for any of the `FACETS`, and one of the `PERIODS` for `updated`."""
    since: date | None = None
    until: date | None = None

    def clause(self, without: str | None = None) -> Json:
        """Return the query for all the filters, or for all but those of one facet."""
        clauses = [_choice(facet, value) for facet, value in self.chosen.items() if facet != without]
        days = {edge: f"{day}||/d" for edge, day in (("gte", self.since), ("lte", self.until)) if day}
        if days and without != "updated":
            clauses.append({"range": {Field.UPDATED_AT: days}})
        return {"bool": {"filter": clauses}}


def facet_aggregations(filters: Filters) -> Json:
    """Count each facet's choices under the other facets' filters, so that a person can switch between them."""
    choices = {facet: {"terms": {"field": name, "size": MAX_CHOICES}} for facet, name in FACETS.items()}
    choices["updated"] = {"filters": {"filters": {period: _choice("updated", period) for period in PERIODS}}}
    return {
        facet: {"filter": filters.clause(without=facet), "aggs": {"choices": split | {"aggs": DISTINCT_FILES}}}
        for facet, split in choices.items()
    }


def facet_counts(aggregations: Json) -> FacetCounts:
    """Read the cluster's answer to `facet_aggregations`."""
    buckets = {facet: aggregations[facet]["choices"]["buckets"] for facet in (*FACETS, "updated")}
    counts = {facet: {bucket["key"]: bucket["files"]["value"] for bucket in buckets[facet]} for facet in FACETS}
    return counts | {"updated": {period: buckets["updated"][period]["files"]["value"] for period in PERIODS}}


def _choice(facet: str, value: str) -> Json:
    if facet == "updated":
        return {"range": {Field.UPDATED_AT: {"gte": PERIODS[value]}}}
    return {"term": {FACETS[facet]: value}}
