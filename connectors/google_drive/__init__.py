"""Google Drive: My Drive, what is shared with the account, and its shared drives."""

from connectors.google_drive.connector import DriveConnector
from connectors.google_drive.settings import DriveSettings

__all__ = ["DriveConnector", "DriveSettings"]
