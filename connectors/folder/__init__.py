"""A local folder or a mounted file share."""

from connectors.folder.connector import FolderConnector, FolderSettings

__all__ = ["FolderConnector", "FolderSettings"]
