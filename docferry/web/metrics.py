"""The Prometheus metrics. They are read from the cluster at each scrape, so every copy of the service agrees."""

import math
from collections.abc import Callable, Iterator

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from docferry.app.admin.embedding_status import embedding_status
from docferry.config import Config
from pipelines.index import Catalog, ClusterError
from sync.fill.stall import current_stall
from sync.store.history import history


class SourceMetrics(Collector):
    def __init__(self, catalog: Callable[[], Catalog], config: Config) -> None:
        self._catalog = catalog
        self._config = config

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            families = self._of_sources(self._catalog())
        except ClusterError:
            families = []
        yield GaugeMetricFamily("docferry_cluster_up", "Whether the cluster answered.", value=bool(families))
        yield from families

    def _of_sources(self, catalog: Catalog) -> list[GaugeMetricFamily]:
        age = _gauge("seconds_since_last_good_job", "Since the last job that completed began. +Inf if unknown.")
        pending = _gauge("pending_files", "Files that wait to be read.")
        stalled = _gauge("fill_stalled", "Whether a running fill makes no progress.")
        held = _gauge("held_deletions", "Files whose deletion waits for --allow-deletes.")
        files = _gauge("files", "Files in the index.", "status")
        embeddings = _gauge("embeddings", "Files with text, by how far they can be found by meaning.", "status")
        for name in self._config.sources:
            index, seconds = catalog.index(name), history(catalog.state, name).age()
            statuses = index.statistics.count_files_by_status() if index else {}
            age.add_metric([name], math.inf if seconds is None else seconds)
            pending.add_metric([name], index.queue.count_pending() if index else 0)
            stalled.add_metric([name], current_stall(catalog.state, name) is not None)
            held.add_metric([name], index.statistics.held_files().total if index else 0)
            for status, count in statuses.items():
                files.add_metric([name, status], count)
            if embedding := embedding_status(self._config, catalog, name, limit=0):
                for status, count in ({"pending": 0} | embedding.statuses).items():
                    embeddings.add_metric([name, status], count)
        return [age, pending, stalled, held, files, embeddings]


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"docferry_{name}", meaning, labels=["source", *labels])
