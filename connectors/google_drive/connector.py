import hashlib
import json
from collections.abc import Generator, Iterator

from connectors import Barrier, Checkpoint, CursorExpired, FileRefused, Gone, Item, SourceError
from connectors.errors import VANISHED
from connectors.google_drive.client import Client, Json, Refusal
from connectors.google_drive.credentials import load_credentials
from connectors.google_drive.files import (
    FIELDS,
    NO_DOWNLOAD,
    NO_EXPORT,
    USER_LOG,
    Locator,
    describe,
    describe_drive,
)
from connectors.google_drive.settings import DriveSettings
from connectors.http import download

PAGE_SIZE = 1000
ALL_DRIVES = {"supportsAllDrives": True, "includeItemsFromAllDrives": True}
REFUSALS = {
    "notFound": VANISHED,
    "cannotDownloadFile": NO_DOWNLOAD,
    "cannotExportFile": NO_DOWNLOAD,
    "insufficientFilePermissions": NO_DOWNLOAD,
    "fileNotDownloadable": NO_EXPORT,
    "fileNotExportable": NO_EXPORT,
    "cannotDownloadAbusiveFile": Barrier("restricted", "Google has flagged this file as malware or spam."),
    "exportSizeLimitExceeded": Barrier("too_large", "Google Drive refuses to export more than 10 MB."),
}


class DriveConnector:
    """Drive keeps one change log for the user and one for each shared drive, so a cursor holds a token for each."""

    Settings = DriveSettings

    def __init__(self, settings: DriveSettings) -> None:
        credentials, account = load_credentials(settings.credentials_file)
        self._client = Client(credentials, str(settings.endpoint) if settings.endpoint else None)
        self._formats = settings.export
        self._drives: dict[str, Item] = {}
        self.scope = f"{settings.endpoint} {account} {settings.export}"

    def scan(self, folder: str | None = None) -> Iterator[Item | Gone | Checkpoint]:
        if folder is not None:
            yield from self._scan_below(Locator.model_validate_json(folder))
            return
        # Every token is taken before any listing, so that what changes during the scan is in the next job's feed.
        tokens = {USER_LOG: self._start_token(USER_LOG)}
        yield from self._find_drives()
        tokens |= {drive: self._start_token(drive) for drive in self._drives}
        for log in tokens:
            yield from self._list(log)
        yield Checkpoint(json.dumps(tokens))

    def changes(self, cursor: str) -> Iterator[Item | Gone | Checkpoint]:
        before: dict[str, str] = json.loads(cursor)
        drives = self._find_drives()
        # A drive's log says nothing of its files when we join or leave it. Either way, what we knew of it is void.
        yield from map(Gone, before.keys() ^ {USER_LOG, *self._drives})
        tokens = {}
        for log in (USER_LOG, *self._drives):
            tokens[log] = (yield from self._read_log(log, before[log])) if log in before else self._start_token(log)
        yield from drives
        yield Checkpoint(json.dumps(tokens))

    def lookup(self, ref: str) -> Item | None:
        try:
            file = self._client.get(self._client.files.get(fileId=ref, fields=FIELDS, supportsAllDrives=True))
        except Refusal as refusal:
            if refusal.status not in (403, 404):
                raise
            return None
        found = self._describe(file)
        return found if isinstance(found, Item) else None

    def read(self, locator: str) -> Generator[bytes, None, None]:
        file = Locator.model_validate_json(locator)
        if file.export_as:
            request = self._client.files.export_media(fileId=file.id, mimeType=file.export_as)
        else:
            request = self._client.files.get_media(fileId=file.id, supportsAllDrives=True)
        try:
            response = self._client.send(request, stream=True)
        except Refusal as refusal:
            raise FileRefused(REFUSALS.get(refusal.reason, Barrier("failed", str(refusal)))) from refusal
        yield from download(response, hashlib.md5(usedforsecurity=False), file.md5)

    def _find_drives(self) -> list[Item]:
        pages = self._client.pages(self._client.drives.list, pageSize=100, fields="nextPageToken,drives(id,name)")
        self._drives = {drive["id"]: describe_drive(drive) for page in pages for drive in page.get("drives", [])}
        return list(self._drives.values())

    def _start_token(self, log: str) -> str:
        request = self._client.changes.getStartPageToken(driveId=log or None, supportsAllDrives=True)
        return str(self._client.get(request)["startPageToken"])

    def _scan_below(self, folder: Locator) -> Iterator[Item | Gone]:
        if folder.id == folder.drive:
            yield from self._list(folder.drive)
            return
        waiting = [folder.id]  # Drive has no recursive query, and misses files when asked for several parents at once.
        while waiting:
            try:
                for child in self._list(folder.drive or USER_LOG, f" and '{waiting.pop()}' in parents"):
                    yield child
                    if isinstance(child, Item) and child.is_folder:
                        waiting.append(child.id)
            except Refusal as refusal:
                if refusal.status != 404:  # It has gone since it was reported, as the feed will say.
                    raise

    def _list(self, log: str, condition: str = "") -> Iterator[Item | Gone]:
        for page in self._client.pages(
            self._client.files.list,
            q=f"trashed = false{condition}",
            corpora="drive" if log else "user",
            driveId=log or None,
            pageSize=PAGE_SIZE,
            fields=f"nextPageToken,incompleteSearch,files({FIELDS})",
            **ALL_DRIVES,
        ):
            if page.get("incompleteSearch"):
                raise SourceError("Google Drive says that its listing is incomplete. Run again later.")
            yield from map(self._describe, page.get("files", []))

    def _read_log(self, log: str, token: str) -> Generator[Item | Gone, None, str]:
        """Yield a log's entries from `token` on, and return the token at their end."""
        try:
            for page in self._client.pages(
                self._client.changes.list,
                pageToken=token,
                driveId=log or None,
                pageSize=PAGE_SIZE,
                fields=f"nextPageToken,newStartPageToken,changes(fileId,removed,file({FIELDS}))",
                **ALL_DRIVES,
            ):
                for change in page.get("changes", []):
                    if "fileId" in change:  # The others are about drives, which we list anyway.
                        yield Gone(change["fileId"], log) if change.get("removed") else self._describe(change["file"])
        except Refusal as refusal:
            raise CursorExpired(str(refusal)) from refusal
        return str(page["newStartPageToken"])

    def _describe(self, file: Json) -> Item | Gone:
        # As a file, a shared drive's root folder is named "Drive".
        return self._drives.get(file["id"]) or describe(file, self._drives, self._formats)
