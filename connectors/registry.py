"""Finds connectors by their entry points."""

from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Protocol, cast

from connectors.protocol import Connector, ConnectorSettings, Context

GROUP = "docferry.connectors"


class ConnectorType(Protocol):
    """A connector's class."""

    Settings: type[ConnectorSettings]

    def __call__(self, settings: ConnectorSettings, context: Context, /) -> Connector: ...


def type_names() -> list[str]:
    """Return the `type` of every installed connector."""
    return sorted(_installed().names)


def connector_type(name: str) -> ConnectorType:
    """Import and return the connector's class for a source's `type`."""
    return cast(ConnectorType, _installed()[name].load())


@cache
def _installed() -> EntryPoints:
    """Return the connectors' entry points. They are cached, since finding them reads every installed package."""
    return entry_points(group=GROUP)
