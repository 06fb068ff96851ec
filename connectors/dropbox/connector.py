from collections.abc import Generator, Iterator
from typing import Any

from pydantic import BaseModel

from connectors import Barrier, Checkpoint, CursorExpired, FileRefused, Gone, Item, SourceError
from connectors.dropbox.client import BadRequest, Client, RouteError
from connectors.dropbox.content_hash import ContentHasher
from connectors.dropbox.entries import NOT_EXPORTABLE, Locator, describe
from connectors.dropbox.settings import DropboxSettings
from connectors.errors import VANISHED
from connectors.http import download

PAGE_SIZE = 2000
REFUSALS = {
    "not_found": VANISHED,
    "restricted_content": Barrier("restricted", "Dropbox blocks this file for legal reasons, such as copyright."),
    "unsupported_file": NOT_EXPORTABLE,
    "non_exportable": NOT_EXPORTABLE,
    "retry_error": Barrier("failed", "Dropbox's export of this file is not ready yet."),
}


class Cursor(BaseModel):
    root: str
    position: str


class DropboxConnector:
    Settings = DropboxSettings

    def __init__(self, settings: DropboxSettings) -> None:
        self._client = Client(settings)
        self._path = settings.path
        self.scope = f"{settings.endpoint} {settings.refresh_token.get_secret_value()} {settings.path}"

    def scan(self, folder: str | None = None) -> Iterator[Item | Gone | Checkpoint]:
        if folder is not None:
            if page := self._first_page(folder):  # Or it has gone since it was reported, as the feed will say.
                yield from self._entries_from(page)
            return
        root = self._client.find_root()
        if not (page := self._first_page(self._path)):
            raise SourceError(f"Dropbox has no folder {self._path}. Correct `path`, or restore the folder.")
        position = yield from self._entries_from(page)
        yield Checkpoint(Cursor(root=root, position=position).model_dump_json())

    def changes(self, cursor: str) -> Iterator[Item | Gone | Checkpoint]:
        since = Cursor.model_validate_json(cursor)
        if self._client.find_root() != since.root:
            raise CursorExpired("The Dropbox account has a new root.")
        try:
            position = yield from self._entries_from(self._page_after(since.position))
        except (RouteError, BadRequest) as error:
            raise CursorExpired(str(error)) from error
        yield Checkpoint(Cursor(root=since.root, position=position).model_dump_json())

    def lookup(self, ref: str) -> Item | None:
        try:
            with self._client.sdk() as sdk:
                found = describe(sdk.files_get_metadata(ref))
        except RouteError as error:
            if error.tags[0] != "path":
                raise
            return None
        return found if isinstance(found, Item) else None

    def read(self, locator: str) -> Generator[bytes, None, None]:
        file = Locator.model_validate_json(locator)
        try:
            with self._client.sdk() as sdk:
                if file.export_format:
                    result, response = sdk.files_export(file.path, file.export_format)
                    expected = result.export_metadata.export_hash
                else:
                    result, response = sdk.files_download(file.path)
                    expected = result.content_hash
        except RouteError as error:
            raise FileRefused(REFUSALS.get(error.tags[-1], Barrier("failed", str(error)))) from error
        yield from download(response, ContentHasher(), expected)

    def _first_page(self, path: str) -> Any:
        try:
            with self._client.sdk() as sdk:
                return sdk.files_list_folder(path, recursive=True, limit=PAGE_SIZE)
        except RouteError as error:
            if error.tags[-1] not in ("not_found", "not_folder", "malformed_path"):
                raise
            return None

    def _page_after(self, position: str) -> Any:
        with self._client.sdk() as sdk:
            return sdk.files_list_folder_continue(position)

    def _entries_from(self, page: Any) -> Generator[Item | Gone, None, str]:
        """Yield this page and those after it, and return the position at their end."""
        yield from map(describe, page.entries)
        while page.has_more:
            page = self._page_after(page.cursor)
            yield from map(describe, page.entries)
        return str(page.cursor)
