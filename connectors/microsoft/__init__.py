"""SharePoint libraries and OneDrives, through Microsoft Graph."""

from connectors.microsoft.connector import MicrosoftConnector
from connectors.microsoft.settings import MicrosoftSettings

__all__ = ["MicrosoftConnector", "MicrosoftSettings"]
