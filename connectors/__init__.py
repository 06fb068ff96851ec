"""The connectors, which report what a source holds and decide nothing, and the names that one is written with."""

from connectors.errors import CursorExpired, FileRefused, Interrupted, NotSignedIn, SetupError, SourceError
from connectors.items import Access, Barrier, Checkpoint, Event, Gone, Item, Lost, Notice, Person
from connectors.protocol import (
    ChangeFeed,
    Connector,
    ConnectorSettings,
    Context,
    Dialog,
    Directory,
    Lookup,
    OwnDomains,
    Rechecking,
    SignIn,
    Watching,
)

__all__ = [
    "Access",
    "Barrier",
    "ChangeFeed",
    "Checkpoint",
    "Connector",
    "ConnectorSettings",
    "Context",
    "CursorExpired",
    "Dialog",
    "Directory",
    "Event",
    "FileRefused",
    "Gone",
    "Interrupted",
    "Item",
    "Lookup",
    "Lost",
    "NotSignedIn",
    "Notice",
    "OwnDomains",
    "Person",
    "Rechecking",
    "SetupError",
    "SignIn",
    "SourceError",
    "Watching",
]
