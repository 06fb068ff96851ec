"""Checks, after a download, that its text may go to the readers with whom the file was listed."""

from collections.abc import Callable
from itertools import accumulate

from connectors import FileRefused, Gone, Item
from connectors.errors import CHANGED, VANISHED
from connectors.google_drive.access import permissions
from connectors.google_drive.api.client import Client, Json, UserSession
from connectors.google_drive.coverage import Coverage, restrictions_of
from connectors.google_drive.files import BASE_FIELDS, ItemBuilder, state_of
from connectors.google_drive.listing import Lister
from connectors.google_drive.locator import Locator
from connectors.google_drive.settings import DriveSettings
from connectors.items import TOP

FIELDS = f"{BASE_FIELDS},permissionIds,permissions({permissions.FIELDS})"


class Verifier:
    """Compares downloaded files with their listing, for one coverage.

    It looks folders up without their permissions, and caches none of them.
    """

    def __init__(
        self, client: Client, coverage: Coverage, settings: DriveSettings, skips_folder: Callable[[str], bool]
    ) -> None:
        self._client = client
        self._lister = Lister(client, coverage, ItemBuilder(client, coverage, settings.export, sharing=None))
        self.coverage = coverage
        self._skips_folder = skips_folder
        self._uses_links = any(settings.folder_keys.values())

    def confirm_as_listed(self, session: UserSession, listed: Locator) -> None:
        """Raise unless the file's hash is as listed or, if it has none, its time, its place and its readers are."""
        file = session.get(self._client.files.get(fileId=listed.id, fields=FIELDS, supportsAllDrives=True))
        if file.get("trashed"):
            raise FileRefused(VANISHED)
        if listed.md5:
            is_as_listed = file.get("md5Checksum") == listed.md5
        else:  # The time of a Google file can lag an edit, so it is not enough that it is the same.
            is_as_listed = (
                listed.state in (None, state_of(file))
                and self._has_same_readers(session, listed, file)
                and not self._has_left(self._lister.builder.describe(file, listed.drive or listed.viewer))
            )
        if not is_as_listed:
            raise FileRefused(CHANGED)

    def _has_same_readers(self, session: UserSession, listed: Locator, file: Json) -> bool:
        if not listed.readers:  # The source has fixed readers, or the file has none.
            return True
        drive = (
            session.get(self._client.drives.get(driveId=listed.drive, fields="restrictions")) if listed.drive else {}
        )
        return permissions.readers_fingerprint(file, restrictions_of(drive)) == listed.readers

    def _has_left(self, file: Item | Gone) -> bool:
        """Whether the folders that are now above a file put it outside the source, or in a folder that is skipped."""
        if not isinstance(top := file, Item):
            return True
        if top.log not in self.coverage.logs:  # A worker's coverage can be older than the listing.
            return False
        folders: list[Item] = []
        while top.parent and (folder := self._lister.lookup(top.parent, top.log)) and folder not in folders:
            folders.append(top := folder)
        if top.fallback is None:  # No chosen folder is above it, unless behind one that opens only with its own key.
            return not self._uses_links
        is_unlisted = top.log in self.coverage.roots and not (top.is_own or top.standalone)
        if top.fallback != TOP or is_unlisted:  # Then a job may give it another path than this one.
            return False
        return any(map(self._skips_folder, accumulate(f"/{folder.name}" for folder in reversed(folders))))
