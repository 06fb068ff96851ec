"""Builds working parts from a configuration, with local services in place of those it leaves out."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import structlog
from pydantic import HttpUrl, SecretStr

from docferry.config import Config
from docferry.connect import connect, disconnect
from docferry.errors import UsageError
from docferry.extras import require_extra
from docferry.local.manager import LocalServices
from docferry.semantic import embedder_of
from pipelines.extract.extractor import Extractor
from pipelines.extract.settings import TikaSettings
from pipelines.extract.tika.pool import Tika
from pipelines.index import Catalog, Cluster, SourceIndex
from pipelines.index.kibana import Kibana, KibanaError
from sync.custom.store import CustomStore
from sync.embed.run import EmbeddingStage
from sync.errors import SourceRemoved, SyncError
from sync.progress import Progress
from sync.rebuild.migration import migrate
from sync.source import Source

if TYPE_CHECKING:
    from docferry.workers.queue import Queue

log = structlog.get_logger()


def local_services_of(config: Config) -> list[str]:
    """Return the names of the services that the configuration leaves out, and that therefore run locally."""
    configured = {"elasticsearch": config.elasticsearch.names_a_cluster, "tika": config.tika}
    return [key for key, is_configured in configured.items() if not is_configured]


def with_local_services(config: Config, *, elasticsearch: bool = False, tika: bool = False) -> Config:
    """Start those of the named services that the configuration leaves out, and fill in their addresses."""
    wanted = {"elasticsearch": elasticsearch, "tika": tika}
    needed = [key for key in local_services_of(config) if wanted[key]]
    if needed and os.environ.get("DOCFERRY_LOCAL_SERVICES") == "off":
        raise UsageError(f"Local services are switched off here. Set {' and '.join(f'`{key}.url`' for key in needed)}.")
    services = LocalServices()
    urls = services.up(needed)
    if "tika" in urls:
        config = replace(config, tika=TikaSettings(url=(HttpUrl(urls["tika"]),)))
    if "elasticsearch" in urls:
        username, password = services.node.credentials()
        local = {"url": HttpUrl(urls["elasticsearch"]), "username": username, "password": SecretStr(password)}
        config = replace(config, elasticsearch=config.elasticsearch.model_copy(update=local))
    return config


def open_catalog(config: Config, *, is_interactive: bool = False) -> Catalog:
    settings = with_local_services(config, elasticsearch=True).elasticsearch
    cluster = Cluster(settings, is_local=not config.elasticsearch.names_a_cluster, is_interactive=is_interactive)
    return Catalog(cluster, with_vectors=bool(config.semantic))


def open_tika(config: Config) -> Tika:
    settings = with_local_services(config, tika=True).tika
    assert settings is not None
    return Tika(settings, is_local=not config.tika)


def open_queue(config: Config) -> "Queue | None":
    if not config.workers:
        return None
    require_extra("workers", "`workers`")
    from docferry.workers.queue import Queue

    return Queue(config.workers, config.elasticsearch.index_prefix)


class Sources:
    """The named sources of a configuration, with the services that they share."""

    def __init__(self, config: Config, names: Sequence[str]) -> None:
        self.connectors = {name: connect(name, config.sources[name]) for name in names}
        self._queue, self.embedder = open_queue(config), embedder_of(config)
        self.config = with_local_services(config, elasticsearch=True, tika=True)  # In one call, they start in parallel.
        cluster = partial(Cluster, self.config.elasticsearch, is_local=not config.elasticsearch.names_a_cluster)
        self._cluster, self._interactive_cluster = cluster(), cluster(is_interactive=True)
        assert self.config.tika is not None
        self._tika = Tika(self.config.tika, is_local=not config.tika)
        self._has_started = False

    def close(self) -> None:
        for connector in self.connectors.values():
            disconnect(connector)

    def catalog(self) -> Catalog:
        return Catalog(self._cluster, with_vectors=bool(self.embedder))

    def interactive_catalog(self) -> Catalog:
        """Return a catalog with short timeouts, for requests that a person waits for."""
        return Catalog(self._interactive_cluster)

    def start_up(self) -> dict[str, SourceIndex]:
        """Make the cluster ready for jobs."""
        indexes = self.catalog().start_up(self.config.sources)
        self._has_started = True
        return indexes

    def open(self, name: str) -> Source:
        """Make a source ready for a job, and create its index if it has none."""
        (catalog := self.catalog()).prepare()
        return self._source(catalog, name, catalog.index(name) or self._new_index(name))

    def open_existing(self, name: str) -> Source:
        """Like `open`, but raise `SourceRemoved` if the index has gone, so that running work undoes no `remove`."""
        catalog = self.catalog()
        if not (index := catalog.index(name)):
            raise SyncError(reason) if (reason := catalog.reason_to_refuse_new(self.config.sources)) else SourceRemoved
        return self._source(catalog, name, index)

    def migrate(self, name: str, progress: Progress) -> bool:
        """Migrate a source's index if it needs that, and return whether it did."""
        return migrate(self.catalog(), name, self.config.sources[name].selection.must_find, progress)

    def embedding_stage(self, name: str) -> EmbeddingStage | None:
        """Return None if search by meaning is off."""
        return EmbeddingStage(name, self.catalog(), self.embedder, self._queue) if self.embedder else None

    def custom_store(self, name: str) -> CustomStore:
        """Return the store of a custom source, which makes no request until it is used."""

        def ready_catalog() -> Catalog:
            if self._has_started and (catalog := self.catalog()).index(name):
                return catalog
            self._new_index(name)
            return self.catalog()

        return CustomStore(name, ready_catalog, self.config.sources[name].selection, self._extractor(name))

    def _new_index(self, name: str) -> SourceIndex:
        if not (index := self.start_up().get(name)):
            raise SyncError(self.catalog().reason_to_refuse_new(self.config.sources))
        return index

    def _source(self, catalog: Catalog, name: str, index: SourceIndex) -> Source:
        settings = self.config.sources[name].selection
        return Source(name, self.connectors[name], settings, self._extractor(name), catalog, index, self._queue)

    def _extractor(self, name: str) -> Extractor:
        return Extractor(self._tika, self.config.sources[name].extraction)


def set_up_kibana(config: Config) -> bool:
    """Install Kibana's saved objects, and return whether that is done. A failure is only logged."""
    if config.kibana:
        try:
            links = Kibana(config.kibana, config.elasticsearch).install()
        except KibanaError as error:
            log.warning("Kibana's saved objects were not installed", cause=str(error))
            return False
        for name, link in links.items():
            log.info(f"{name} in Kibana", url=link)
    return True
