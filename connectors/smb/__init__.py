"""Windows and Samba shares, read over the network with no mount."""

from connectors.smb.connector import SmbConnector
from connectors.smb.settings import SmbSettings

__all__ = ["SmbConnector", "SmbSettings"]
