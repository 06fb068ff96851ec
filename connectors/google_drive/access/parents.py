"""Tells whether an item's folder is in the source. Only then do we notice a change to that folder's sharing."""

from connectors.google_drive.api.client import Client
from connectors.google_drive.api.errors import RequestRefused
from connectors.google_drive.coverage import Coverage, owner_of


class Parents:
    """Remembers which folders are in the source, and asks Drive about the others."""

    def __init__(self, client: Client, coverage: Coverage) -> None:
        self._client = client
        self._coverage = coverage
        self._tops = {*coverage.roots.values(), *coverage.drives}
        self._known: dict[tuple[str, str], bool] = {}
        self._scanned_log: str | None = None

    def begin_scan(self, log: str, folders: list[str]) -> None:
        """Record all the folders in a user's listing, which saves a request for each."""
        self._scanned_log, self._known = log, {(log, folder): True for folder in folders}

    def note(self, log: str, folder: str, *, is_in_source: bool) -> None:
        """Record whether a folder is in the source. Once it is known to be, it stays so."""
        self._known[log, folder] = is_in_source or self._known.get((log, folder), False)

    def is_in_source(self, log: str, folder: str | None) -> bool:
        if folder is None or folder in self._tops:
            return folder is not None
        if (log, folder) not in self._known:
            self.note(log, folder, is_in_source=self._ask(log, folder))
        return self._known[log, folder]

    def _ask(self, log: str, folder: str) -> bool:
        request = self._client.files.get(fileId=folder, fields="owners(emailAddress)", supportsAllDrives=True)
        try:
            found = self._client.acting_as(self._coverage.viewer_of(log)).get(request)
        except RequestRefused:
            return False
        # An incremental job looks up any folder that we can open. A scan has only those that someone's listing has.
        return log != self._scanned_log or owner_of(found) in self._coverage.roots
