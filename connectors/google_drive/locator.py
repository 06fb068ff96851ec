from connectors.google_drive.api.client import OWN_ACCOUNT
from connectors.toolkit.locator import JsonLocator


class Locator(JsonLocator, frozen=True):
    id: str
    drive: str | None = None
    """The joined shared drive that it is in."""
    viewer: str = OWN_ACCOUNT
    """Outside such a drive: the delegated user as whom it is read."""
    resource_key: str | None = None
    """Opens it to an account that has only its link. The file's public address holds it too."""
    md5: str | None = None
    state: str | None = None
    """For a file with no MD5: the fingerprint of its time, name and folder when it was listed."""
    readers: str | None = None
    """For a file with no MD5: the fingerprint of its readers when it was listed."""
    query: str | None = None
    """For an item that every job rechecks: a listing that has it, and others like it."""
    kind: str | None = None
    export_format: str | None = None
