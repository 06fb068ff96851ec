"""Builds working parts from a configuration, with local services in place of those it leaves out."""

from collections.abc import Sequence
from dataclasses import replace

import structlog
from pydantic import HttpUrl, SecretStr

from connectors import Connector, Directory, NotSignedIn, SetupError, registry
from docferry.config import Config, SourceConfig
from docferry.errors import UsageError
from docferry.services.local import LocalServices
from pipelines.extract import Extractor, Tika, TikaSettings
from pipelines.index import Catalog, Cluster
from sync.source import Source

log = structlog.get_logger()


def with_local_services(config: Config, *, elasticsearch: bool = False, tika: bool = False) -> Config:
    """Start those of the named services that the configuration leaves out, and fill in their addresses."""
    missing = {
        "elasticsearch": elasticsearch and not config.elasticsearch.names_a_cluster,
        "tika": tika and not config.tika,
    }
    services = LocalServices()
    urls = services.up([key for key, is_missing in missing.items() if is_missing])
    if "tika" in urls:
        config = replace(config, tika=TikaSettings(url=(HttpUrl(urls["tika"]),)))
    if "elasticsearch" in urls:
        username, password = services.node.credentials()
        local = {"url": HttpUrl(urls["elasticsearch"]), "username": username, "password": SecretStr(password)}
        config = replace(config, elasticsearch=config.elasticsearch.model_copy(update=local))
    return config


def open_catalog(config: Config) -> Catalog:
    return Catalog(Cluster(with_local_services(config, elasticsearch=True).elasticsearch))


def open_tika(config: Config) -> Tika:
    settings = with_local_services(config, tika=True).tika
    assert settings is not None
    return Tika(settings)


def start_up(config: Config, names: Sequence[str]) -> list[Source]:
    """Make the cluster ready for jobs, and return these sources."""
    connectors = {name: connect(name, config.sources[name]) for name in names}  # First: a wrong setting costs no wait.
    config = with_local_services(config, elasticsearch=True, tika=True)  # Together, so that they start side by side.
    catalog, tika = open_catalog(config), open_tika(config)
    indexes = catalog.start_up(config.sources)
    return [
        Source(
            name, connectors[name], source.selection, Extractor(tika, source.extraction), indexes[name], catalog.state
        )
        for name, source in ((name, config.sources[name]) for name in names)
    ]


def connect(name: str, source: SourceConfig) -> Connector:
    try:
        return registry.connector_type(source.type)(source.settings, source.context)
    except NotSignedIn as error:
        raise UsageError(f"{name}: {error} Run `docferry auth {name}`.") from error
    except SetupError as error:
        raise UsageError(f"{name}: {error}") from error


def principals_of(config: Config, email: str) -> frozenset[str]:
    """If a directory cannot be asked, this raises: the person may have been suspended there."""
    connectors = (connect(name, source) for name, source in config.sources.items())
    principals = config.identities.principals(email, [one for one in connectors if isinstance(one, Directory)])
    if principals is None:
        log.warning("This person is suspended, and finds nothing", email=email)
    return principals or frozenset()
