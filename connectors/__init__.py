"""What a source holds. A connector reports facts and decides nothing."""

from connectors.errors import CursorExpired, FileRefused, Interrupted, SetupError, SourceError
from connectors.items import Barrier, Checkpoint, Gone, Item
from connectors.protocol import ChangeFeed, Connector, ConnectorSettings

__all__ = [
    "Barrier",
    "ChangeFeed",
    "Checkpoint",
    "Connector",
    "ConnectorSettings",
    "CursorExpired",
    "FileRefused",
    "Gone",
    "Interrupted",
    "Item",
    "SetupError",
    "SourceError",
]
