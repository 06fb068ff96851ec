"""A page of results, against the plainest query that could stand in for it."""

import statistics
import time

from benchmarks.inputs import Prose
from docferry.config import load_config
from docferry.wiring import Sources
from pipelines.index.schema.readers import Viewer
from pipelines.index.search.request import SearchRequest
from pipelines.index.search.results import search
from pipelines.index.search.scope import Scope

QUERIES = 100


def searching(config):
    catalog, prose = Sources(load_config(config), []).catalog(), Prose(0)
    index, person = catalog.index("files"), Viewer(frozenset({"anyone"}))
    scope, totals = Scope({"files": index}, person), []

    def one_match(words, **options):
        query = {"bool": {"must": {"match": {"body": words}}, "filter": person.filter()}}
        catalog.cluster.search(index.alias, query=query, highlight={"fields": {"body": {}}}, **options)

    def page(words, *, with_facets):
        totals.append(search(scope, SearchRequest(query=words, with_facets=with_facets, with_thumbnails=True)).total)

    ways = {
        "One match query": one_match,
        "The same, counting all its matches": lambda words: one_match(words, track_total_hits=True),
        "A page with only its total": lambda words: page(words, with_facets=False),
        "A page with counts": lambda words: page(words, with_facets=True),
    }
    times = {name: [] for name in ways}
    for words in [prose.words(2) for _ in range(2 * QUERIES)]:  # The first half warms the node.
        for name, ask in ways.items():
            began = time.monotonic()
            ask(words)
            times[name].append(1000 * (time.monotonic() - began))
    baseline = _percentiles(times["One match query"])[1]
    for name, (median, high) in zip(times, map(_percentiles, times.values()), strict=True):
        yield f"{name}: median {median:.0f} ms, 95% within {high:.0f} ms, or {high / baseline:.1f} times the first"
    yield "Results of a query: median {:,.0f}, 95% under {:,.0f}".format(*_percentiles(totals))


def _percentiles(values):
    """The 50th and the 95th, of the second half."""
    twentieths = statistics.quantiles(values[len(values) // 2 :], n=20)
    return twentieths[9], twentieths[18]
