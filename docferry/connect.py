"""Creates a source's connector from its configuration, and closes it."""

from collections.abc import Iterator
from contextlib import contextmanager

from connectors import Closing, Connector, Directory, NotSignedIn, registry
from connectors.unavailable import Unavailable, UnavailableDirectory
from docferry.config import SourceConfig
from sync.custom.connector import CustomConnector
from sync.errors import describe


def connect(name: str, source: SourceConfig) -> Connector:
    """If the connector cannot be set up, return one that fails with the cause, so that other sources still work."""
    if source.is_custom:
        return CustomConnector()
    kind = registry.connector_type(source.type)
    try:
        return kind(source.settings, source.context)
    except Exception as error:
        cause = f"{error} Run `docferry auth {name}`." if isinstance(error, NotSignedIn) else describe(error)
        return UnavailableDirectory(cause) if isinstance(kind, Directory) else Unavailable(cause)


def disconnect(connector: Connector) -> None:
    if isinstance(connector, Closing):
        connector.close()


@contextmanager
def connected(name: str, source: SourceConfig) -> Iterator[Connector]:
    connector = connect(name, source)
    try:
        yield connector
    finally:
        disconnect(connector)
