"""The locator of a Drive file or folder."""

from connectors.google_drive.api.client import OWN_ACCOUNT
from connectors.toolkit.locator import JsonLocator


class Locator(JsonLocator, frozen=True):
    """All that is needed to read a file or list a folder, and to tell whether it has changed since it was listed."""

    id: str
    drive: str | None = None
    """The shared drive that it is in, if we have joined that drive."""
    viewer: str = OWN_ACCOUNT
    """The delegated user as whom it is read, outside such a drive."""
    resource_key: str | None = None
    """The key that opens it to an account that has only its link. The file's public address holds it too."""
    md5: str | None = None
    state: str | None = None
    """The fingerprint of its time, name and folder when it was listed. Set only for a file with no MD5."""
    readers: str | None = None
    """The fingerprint of its readers when it was listed. Set only for a file with no MD5."""
    query: str | None = None
    """A search that lists it with others like it. Set only for an item that every job rechecks."""
    kind: str | None = None
    """The kind of Google file, such as `document`."""
    export_format: str | None = None
