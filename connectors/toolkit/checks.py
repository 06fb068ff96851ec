"""Steps that most connectors' `check` has."""

from contextlib import closing

from connectors.errors import FileRefused
from connectors.items import Item, Notice
from connectors.protocol import Connector


def try_reading(connector: Connector, file: Item) -> str:
    """Read the beginning of one file, and return a line that says how that went."""
    try:
        with closing(connector.read(file.locator)) as chunks:
            next(chunks, b"")
    except FileRefused as refusal:
        return Notice(f"Cannot read {file.name}, and perhaps no other file. {refusal}")
    return f"Reads {file.name}"
