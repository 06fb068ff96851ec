"""Finds connectors by their entry points."""

import os
import sys
from functools import lru_cache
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


def _installed() -> EntryPoints:
    """Return the connectors' entry points.

    Finding them reads every installed package, so that is repeated only when a folder on `sys.path` has changed, as it
    does when a connector is installed under a running `serve`.
    """
    return _entry_points(tuple(os.stat(folder).st_mtime_ns for folder in sys.path if os.path.isdir(folder)))


@lru_cache(maxsize=1)
def _entry_points(_cache_key: object) -> EntryPoints:
    return entry_points(group=GROUP)
