"""Dropbox, through its official SDK."""

from connectors.dropbox.connector import DropboxConnector
from connectors.dropbox.settings import DropboxSettings

__all__ = ["DropboxConnector", "DropboxSettings"]
