"""Finds the changes of sharing that Drive does not log, with few requests."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress

from connectors import Gone, Item
from connectors.google_drive.access import permissions
from connectors.google_drive.api.batches import map_in_batches
from connectors.google_drive.api.client import Json
from connectors.google_drive.api.errors import RequestRefused
from connectors.google_drive.listing import Lister
from connectors.google_drive.locator import Locator


class Rechecker:
    """Fetches items again to see whether they have changed. It caches listings, so make a new one for each job."""

    def __init__(self, lister: Lister) -> None:
        self._lister = lister
        self._listings: dict[tuple[str, str], _Listing] = {}

    def prefetch(self, items: Sequence[Item]) -> None:
        """Fetch the first page of each search that these items need, in batches."""

        def begin(search: tuple[str, str]) -> None:
            (listing := self._listing(*search)).fetch_ahead()
            self._listings[search] = listing

        logs = self._lister.coverage.logs
        searches = {
            (item.log, query) for item in items if item.log in logs and (query := Locator.parse(item.locator).query)
        }
        map_in_batches(begin, sorted(searches - self._listings.keys()))

    def recheck(self, item: Item) -> Item | Gone | None:
        """Return the item as it is now, `Gone` if it has left the source, or None if it is unchanged."""
        lister, locator = self._lister, Locator.parse(item.locator)
        if item.log in lister.coverage.without_drive:  # It is kept with no readers until that user can be asked.
            return None
        if item.log in lister.coverage.logs and (file := self._file(item.log, locator)):
            if _is_still_unknown(item, file):
                return None
            if item.parent and not locator.query and (sharing := lister.builder.sharing):
                sharing.parents.note(item.log, item.parent, is_in_source=False)  # If it has come in, it gets scanned.
            if isinstance(now := lister.describe_from_owning_log(file, lister.coverage.viewer_of(item.log)), Item):
                return None if now == item else now
        return lister.lookup(item.id, None) or Gone(item.id)

    def _file(self, log: str, locator: Locator) -> Json | None:
        lister, file = self._lister, None
        if locator.query:
            file = self._listings.setdefault((log, locator.query), self._listing(log, locator.query)).take(locator.id)
        return file or lister.get(locator.id, lister.coverage.viewer_of(log), locator.resource_key)

    def _listing(self, log: str, query: str) -> "_Listing":
        pages = self._lister.list_files(log, f"trashed = false and {query}")
        return _Listing([file for file in page if self._lister.coverage.log_of(file, log) == log] for page in pages)


class _Listing:
    """A search whose pages are fetched as files are taken from it.

    At most one more page is fetched for each file that is wanted, so a long listing costs little for a few files.
    """

    def __init__(self, pages: Iterator[list[Json]]) -> None:
        self._pages = pages
        self._files: dict[str, Json] = {}
        self._is_ahead = False
        self._lock = threading.Lock()

    def take(self, file_id: str) -> Json | None:
        with self._lock:
            if file_id not in self._files and not self._is_ahead:
                self._fetch_page()
            self._is_ahead = False
            return self._files.pop(file_id, None)

    def fetch_ahead(self) -> None:
        """Fetch the page that the first file would."""
        self._fetch_page()
        self._is_ahead = True

    def _fetch_page(self) -> None:
        with suppress(RequestRefused):  # We may be unable to open the folder.
            self._files.update((file["id"], file) for file in next(self._pages, []))


def _is_still_unknown(folder: Item, file: Json) -> bool:
    """Whether a folder's permissions were hidden from us and are unchanged, so that asking would be refused again."""
    is_hidden = folder.access is None and "permissions" not in file and not file.get("trashed")
    return is_hidden and folder.version == permissions.fingerprint(file.get("permissionIds", []))
