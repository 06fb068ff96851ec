"""A local folder or a mounted file share."""

from connectors.folder.connector import FolderConnector
from connectors.folder.settings import FolderSettings

__all__ = ["FolderConnector", "FolderSettings"]
