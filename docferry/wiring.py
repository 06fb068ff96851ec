"""Builds working parts from a configuration, with local services in place of those it leaves out."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import structlog
from pydantic import HttpUrl, SecretStr

from connectors import Connector, Directory, NotSignedIn, registry
from connectors.unavailable import Unavailable, UnavailableDirectory
from docferry.config import Config, SourceConfig
from docferry.errors import UsageError
from docferry.services.local import LocalServices
from pipelines.extract import Extractor, Tika, TikaSettings
from pipelines.index import Catalog, Cluster, SourceIndex
from pipelines.index.kibana import Kibana, KibanaError
from sync.custom.store import CustomStore
from sync.errors import SourceRemoved, describe
from sync.source import Source
from sync.store.source_state import SourceState

if TYPE_CHECKING:
    from docferry.workers.queue import Queue

log = structlog.get_logger()


def local_services_of(config: Config) -> list[str]:
    """The keys of the services that the configuration leaves out."""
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
    return Catalog(Cluster(settings, is_local=not config.elasticsearch.names_a_cluster, is_interactive=is_interactive))


def open_tika(config: Config) -> Tika:
    settings = with_local_services(config, tika=True).tika
    assert settings is not None
    return Tika(settings, is_local=not config.tika)


def open_queue(config: Config) -> "Queue | None":
    if not config.workers:
        return None
    try:
        from docferry.workers.queue import Queue
    except ImportError as error:
        raise UsageError(
            "`workers` needs Celery. Install docferry with its extra: pipx install '.[workers]'"
        ) from error
    return Queue(config.workers, config.elasticsearch.index_prefix)


class Sources:
    """The named sources of a configuration, with the services that they share."""

    def __init__(self, config: Config, names: Sequence[str]) -> None:
        self.connectors = {name: connect(name, config.sources[name]) for name in names if name not in config.custom}
        self._queue = open_queue(config)
        self.config = with_local_services(config, elasticsearch=True, tika=True)  # Together, to start side by side.
        cluster = partial(Cluster, self.config.elasticsearch, is_local=not config.elasticsearch.names_a_cluster)
        self._cluster, self._interactive_cluster = cluster(), cluster(is_interactive=True)
        assert self.config.tika is not None
        self._tika = Tika(self.config.tika, is_local=not config.tika)
        self.inboxes = {name: self._inbox(name) for name in names if name in config.custom}
        self._has_started = False

    def catalog(self) -> Catalog:
        return Catalog(self._cluster)

    def interactive_catalog(self) -> Catalog:
        """For requests that a person waits for."""
        return Catalog(self._interactive_cluster)

    def start_up(self) -> dict[str, SourceIndex]:
        """Make the cluster ready for jobs."""
        indexes = self.catalog().start_up(self.config.sources)
        self._has_started = True
        return indexes

    def extractor(self, name: str) -> Extractor:
        return Extractor(self._tika, self.config.sources[name].extraction)

    def open(self, name: str) -> Source:
        """Its index is created if it has none."""
        (catalog := self.catalog()).prepare()
        return self._source(catalog, name, catalog.index(name) or self.start_up()[name])

    def open_existing(self, name: str) -> Source:
        """For work that began while the source had an index, and that must not undo a `remove`."""
        catalog = self.catalog()
        if not (index := catalog.index(name)):
            raise SourceRemoved
        return self._source(catalog, name, index)

    def _source(self, catalog: Catalog, name: str, index: SourceIndex) -> Source:
        selection, state = self.config.sources[name].selection, SourceState(catalog, name)
        return Source(name, self.connectors[name], selection, self.extractor(name), index, state, self._queue)

    def _inbox(self, name: str) -> CustomStore:
        def ready_catalog() -> Catalog:
            if self._has_started and (catalog := self.catalog()).index(name):
                return catalog
            self.start_up()
            return self.catalog()

        source = self.config.sources[name]
        return CustomStore(
            name, ready_catalog, source.selection.readers or frozenset(), source.extraction.max_text_size
        )


def set_up_kibana(config: Config) -> bool:
    """Return whether nothing is left to do. A failure is only reported, since no job needs Kibana."""
    if config.kibana:
        try:
            links = Kibana(config.kibana, config.elasticsearch).install()
        except KibanaError as error:
            log.warning("Kibana's saved objects were not installed", cause=str(error))
            return False
        for name, link in links.items():
            log.info(f"{name} in Kibana", url=link)
    return True


def connect(name: str, source: SourceConfig) -> Connector:
    kind = registry.connector_type(source.type)
    try:
        return kind(source.settings, source.context)
    except Exception as error:
        cause = f"{error} Run `docferry auth {name}`." if isinstance(error, NotSignedIn) else describe(error)
        return UnavailableDirectory(cause) if isinstance(kind, Directory) else Unavailable(cause)
