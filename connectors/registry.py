"""Finds connectors by their entry points."""

from importlib.metadata import entry_points
from typing import Protocol, cast

from connectors.protocol import Connector, ConnectorSettings, Context

GROUP = "docferry.connectors"


class ConnectorType(Protocol):
    Settings: type[ConnectorSettings]

    def __call__(self, settings: ConnectorSettings, context: Context, /) -> Connector: ...


def type_names() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def connector_type(name: str) -> ConnectorType:
    return cast(ConnectorType, entry_points(group=GROUP)[name].load())
