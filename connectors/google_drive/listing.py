"""Reads Drive's listings and change logs, and looks single files up."""

from collections.abc import Generator, Iterator
from functools import cached_property

from connectors import CursorExpired, Gone, Item, SourceError
from connectors.google_drive.access import permissions
from connectors.google_drive.api.client import Client, Json, UserSession, entries_of
from connectors.google_drive.api.errors import RequestRefused
from connectors.google_drive.coverage import Coverage
from connectors.google_drive.files import NATIVE, ItemBuilder
from connectors.google_drive.locator import Locator
from connectors.toolkit.threads import map_in_threads

PAGE_SIZE = 1000
FOLDER = f"{NATIVE}folder"
FOLDERS = f"trashed = false and mimeType = '{FOLDER}'"
MAX_EXTRA_LOOKUPS = 5000
ALL_DRIVES = {"supportsAllDrives": True, "includeItemsFromAllDrives": True}


class Lister:
    """Lists the files of one coverage. Several logs can show a file, but only the one that owns it reports it."""

    def __init__(self, client: Client, coverage: Coverage, builder: ItemBuilder) -> None:
        self._client = client
        self.coverage = coverage
        self.builder = builder
        self.changed_drives: set[str] = set()
        self._roots = set(coverage.roots.values())
        self._extra_lookups = 0
        self._walked: set[tuple[object, ...]] = set()

    @cached_property
    def top_folders(self) -> dict[str, Item]:
        return self.builder.top_folders()

    def session_for(self, log: str) -> UserSession:
        """Return the session of the user as whom a log is read."""
        return self._client.acting_as(self.coverage.viewer_of(log))

    def start_token(self, log: str) -> str:
        """Return the position at the end of a log."""
        request = self._client.changes.getStartPageToken(driveId=self._drive(log), supportsAllDrives=True)
        return str(self.session_for(log).get(request)["startPageToken"])

    def list_all(self, log: str) -> Iterator[Item | Gone]:
        """Yield all the items of one shared drive or one user."""
        if log in self.coverage.roots and (sharing := self.builder.sharing):
            pages = self.list_files(log, FOLDERS, fields="id")
            sharing.parents.begin_scan(log, [folder["id"] for page in pages for folder in page])
        partly_listed: list[Item] = []
        for files in self.list_files(log, "trashed = false"):
            items = [file for file in files if self._is_item(file["id"])]
            for file, event in zip(
                items, map_in_threads(lambda file: self._describe_if_owned_by(file, log), items), strict=True
            ):
                if isinstance(event, Item) and self.is_partly_listed(event) and _walk_key(file) not in self._walked:
                    self._walked.add(_walk_key(file))
                    partly_listed.append(event)
                yield event
        yield from self._walk([Locator.parse(folder.locator) for folder in partly_listed])

    def list_below(self, folder: Locator) -> Iterator[Item | Gone]:
        """Yield all the items below a folder."""
        return self.list_all(folder.id) if folder.id == folder.drive else self._walk([folder])

    def changes(self, log: str, token: str) -> Generator[Item | Gone, None, str]:
        """Yield a log's entries from `token` on, and return the token at their end."""

        def event(change: Json) -> Item | Gone:
            return (
                Gone(change["fileId"], log)
                if change.get("removed")
                else self._describe_if_owned_by(change["file"], log)
            )

        try:
            for page in self.session_for(log).pages(
                self._client.changes.list,
                pageToken=token,
                driveId=self._drive(log),
                pageSize=PAGE_SIZE,
                fields=f"nextPageToken,newStartPageToken,changes(driveId,fileId,removed,file({self.builder.fields}))",
                **ALL_DRIVES,
            ):
                changes = page.get("changes", [])
                self.changed_drives.update(change["driveId"] for change in changes if "fileId" not in change)
                yield from map_in_threads(event, [change for change in changes if self._is_item(change.get("fileId"))])
        except RequestRefused as refusal:
            raise CursorExpired(str(refusal)) from refusal
        return str(page["newStartPageToken"])

    def lookup(self, file_id: str, log: str | None) -> Item | None:
        """Return one item as it is now. If several delegated users see it, one who can see its readers is preferred."""
        if not self._is_item(file_id) or file_id in self.top_folders:
            return self.top_folders.get(file_id)
        viewers = self.coverage.viewers
        if log is not None:
            viewers = [self.coverage.viewer_of(log)] if log in self.coverage.logs else []
        self._extra_lookups += max(len(viewers) - 1, 0)
        if self._extra_lookups > MAX_EXTRA_LOOKUPS + len(viewers):
            raise CursorExpired("So many files would have to be looked for among all users that a scan is cheaper.")
        found = None
        for viewer in viewers:
            if (file := self.get(file_id, viewer)) and isinstance(
                item := self.describe_from_owning_log(file, viewer), Item
            ):
                if item.access or not item.standalone:
                    return item
                found = found or item
        return found

    def list_files(
        self, log: str, query: str, *, fields: str | None = None, session: UserSession | None = None, restarts: int = 2
    ) -> Iterator[list[Json]]:
        """Yield the pages of a search. It starts again if its page token expires, so a file can come twice."""
        has_begun = False
        try:
            for page in (session or self.session_for(log)).pages(
                self._client.files.list,
                q=query,
                corpora="drive" if self._drive(log) else "user",
                driveId=self._drive(log),
                pageSize=PAGE_SIZE,
                fields=f"kind,nextPageToken,incompleteSearch,files({fields or self.builder.fields})",
                **ALL_DRIVES,
            ):
                if page.get("incompleteSearch"):
                    raise SourceError("Google Drive says that its listing is incomplete. Run again later.")
                has_begun = True
                yield entries_of(page, "files")
        except RequestRefused as refusal:
            if not (has_begun and refusal.status == 400 and restarts):  # A page token lasts only some hours.
                raise
            yield from self.list_files(log, query, fields=fields, session=session, restarts=restarts - 1)

    def describe_from_owning_log(self, file: Json, viewer: str) -> Item | Gone:
        """Turn a file that `viewer` saw into an event, fetching it again if another user's log owns it."""
        log = self.coverage.log_of(file, viewer)
        if log not in self.coverage.logs:
            return Gone(file["id"])
        if (better_viewer := self.coverage.viewer_of(log)) != viewer:
            file = self.get(file["id"], better_viewer) or file | {"trashed": True}
        return self.builder.describe(file, log)

    def get(self, file_id: str, viewer: str, resource_key: str | None = None) -> Json | None:
        """Return one file as a viewer sees it, or None if they cannot see it."""
        request = self._client.files.get(fileId=file_id, fields=self.builder.fields, supportsAllDrives=True)
        try:
            return self._client.acting_as(viewer).with_key(file_id, resource_key).get(request)
        except RequestRefused as refusal:
            if refusal.status not in (403, 404):
                raise
            return None

    def is_partly_listed(self, item: Item) -> bool:
        """Whether this folder comes through a group or a link, so a user's listing has only what they opened."""
        is_foreign_folder = item.is_folder and item.log in self.coverage.roots and not item.is_own
        return is_foreign_folder and not permissions.names_user(item.access, self._client.address_of(item.log))

    def _is_item(self, file_id: str | None) -> bool:
        """Whether an id is not that of a drive's root folder, for which we report the drive itself."""
        return file_id is not None and file_id not in self.coverage.drives and file_id not in self._roots

    def _walk(self, waiting: list[Locator]) -> Iterator[Item | Gone]:
        """Yield all below these folders, listing one folder at a time.

        Drive has no recursive query, and misses files when it is asked for several parents at once.
        """
        found = {folder.id for folder in waiting}
        while waiting:
            for child in self._children(waiting.pop()):
                yield child
                if isinstance(child, Item) and child.is_folder and child.id not in found:
                    found.add(child.id)
                    waiting.append(Locator.parse(child.locator))

    def _children(self, folder: Locator) -> Iterator[Item | Gone]:
        log = folder.drive or folder.viewer
        viewer, session = self.coverage.viewer_of(log), self.session_for(log).with_key(folder.id, folder.resource_key)
        if sharing := self.builder.sharing:
            sharing.parents.note(log, folder.id, is_in_source=True)
        try:
            for files in self.list_files(log, f"trashed = false and '{folder.id}' in parents", session=session):
                self._walked.update(_walk_key(file) for file in files if file.get("mimeType") == FOLDER)
                yield from map_in_threads(lambda file: self.describe_from_owning_log(file, viewer), files)
        except RequestRefused as refusal:
            if refusal.status != 404:  # It has gone since it was reported, as the feed will say.
                raise

    def _describe_if_owned_by(self, file: Json, log: str) -> Item | Gone:
        """Turn a file into an event. If another log owns it, report only that it is not in this one."""
        is_ours = self.coverage.log_of(file, self.coverage.viewer_of(log)) == log
        return self.builder.describe(file, log) if is_ours else Gone(file["id"], log)

    def _drive(self, log: str) -> str | None:
        return log if log in self.coverage.drives else None


def _walk_key(folder: Json) -> tuple[object, ...]:
    """Return a key for a folder and the viewer's rights in it.

    Users with the same rights find the same files and readers below it, so one walk serves them all.
    """
    rights = folder.get("capabilities", {})
    return folder["id"], rights.get("canListChildren"), rights.get("canShare")
