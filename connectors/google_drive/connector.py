from collections.abc import Generator, Iterator
from datetime import timedelta

from pydantic import BaseModel

from connectors import (
    Checkpoint,
    Context,
    CursorExpired,
    Dialog,
    Event,
    FileRefused,
    Gone,
    Item,
    Lost,
    Person,
    SetupError,
    SourceError,
)
from connectors.errors import VANISHED
from connectors.google_drive import content
from connectors.google_drive.client import OURSELVES, Client, SignInRefused
from connectors.google_drive.coverage import Coverage
from connectors.google_drive.directory import GoogleDirectory
from connectors.google_drive.discovery import Discovery
from connectors.google_drive.files import NATIVE, Describer
from connectors.google_drive.locator import Locator
from connectors.google_drive.settings import DriveSettings
from connectors.google_drive.view import View
from connectors.naming import some_of


class Cursor(BaseModel):
    coverage: Coverage
    tokens: dict[str, str]


class DriveConnector:
    Settings = DriveSettings
    secret_setting = "credentials_file"
    usual_interval = timedelta(minutes=1)  # It cannot be watched without a public address.

    def __init__(self, settings: DriveSettings, context: Context) -> None:
        self._client = Client(settings)
        self._settings = settings
        self._needs_access = context.needs_access
        self._directory = GoogleDirectory(self._client, settings.admin) if settings.admin else None
        self._latest_view: View | None = None
        self.scope = f"{self._client.account} {settings.model_dump_json(exclude={'credentials_file'})}"

    @staticmethod
    def sign_in(settings: DriveSettings, dialog: Dialog, *, team: bool) -> str:
        from connectors.google_drive.sign_in import sign_in

        if team:
            raise SetupError("A whole Google Workspace needs no sign-in, but a service account with delegation.")
        return sign_in(settings.credentials_file, dialog)

    def check(self) -> Iterator[str]:
        discovery = self._discovery()
        view = self._look_through(coverage := discovery.coverage())
        if discovery.lost:
            raise SourceError(" ".join(discovery.lost.values()))
        yield f"Acts as {some_of(coverage.viewers)}" if self._settings.delegates else "Signed in, and may read Drive"
        if self._directory and self._settings.admin:
            self._directory.person(self._settings.admin)
            yield "May read the directory's users and groups"
            if strangers := self._settings.skip_users - self._directory.users().keys():
                raise SourceError(f"`skip_users` has {some_of(strangers)}, which is no user's primary address.")
        names = [
            top.name for top in (*view.top_folders.values(), *self._chosen_folders(view, discovery)) if not top.parent
        ]
        if OURSELVES in coverage.roots:
            folders = next(view.list_files(OURSELVES, f"trashed = false and mimeType = '{NATIVE}folder'"))
            ids = {folder["id"] for folder in folders}
            names += (folder["name"] for folder in folders if not ids.intersection(folder.get("parents", [])))
        yield f"Top folders: {some_of(set(names))}"
        if not any(files for log in coverage.logs for files in view.list_files(log, "trashed = false")):
            yield (
                "Sees no shared drive. To index the users' own drives, set `personal_drives: true`"
                if self._settings.delegates and not coverage.logs
                else "Sees no file yet. Share folders with the account, or add it to shared drives"
            )

    def scan(self, folder: str | None = None) -> Iterator[Event]:
        if folder is not None:
            if folder:  # One that only lends its name to paths has no locator.
                yield from self._view.below(Locator.model_validate_json(folder))
            return
        discovery = self._discovery()
        view = self._look_through(coverage := discovery.coverage())
        # Every token is taken before any listing, so that what changes during the scan is in the next job's feed.
        tokens = {log: view.start_token(log) for log in coverage.logs}
        yield from view.top_folders.values()
        for log in (whole := [*coverage.roots, *coverage.chosen_drives]):
            yield from view.everything(log)
        for chosen in self._chosen_folders(view, discovery):
            if chosen.log not in whole:
                yield chosen
                yield from view.below(Locator.model_validate_json(chosen.locator))
        yield from map(Lost, discovery.lost.values())
        yield Checkpoint(Cursor(coverage=coverage, tokens=tokens).model_dump_json())

    def changes(self, cursor: str) -> Iterator[Event]:
        try:
            yield from self._changes(Cursor.model_validate_json(cursor))
        except SignInRefused as refusal:
            if not self._settings.delegates:
                raise
            raise CursorExpired(str(refusal)) from refusal

    def lookup(self, ref: str, log: str | None = None) -> Item | None:
        return self._view.lookup(ref, log)

    def read(self, locator: str) -> Generator[bytes, None, None]:
        file = Locator.model_validate_json(locator)
        if file.drive and file.drive not in self._view.coverage.drives:
            raise FileRefused(VANISHED)
        caller = self._view.caller(file.drive) if file.drive else self._client.acting_as(file.viewer)
        yield from content.read(self._client, caller, file)

    def person(self, email: str) -> Person:
        return self._directory.person(email) if self._directory else Person()

    @property
    def _view(self) -> View:
        return self._latest_view or self._look_through(self._discovery().coverage())

    def _discovery(self) -> Discovery:
        return Discovery(self._client, self._settings, self._directory)

    def _look_through(self, coverage: Coverage) -> View:
        describer = Describer(self._client, coverage, self._settings.export, needs_access=self._needs_access)
        self._latest_view = View(self._client, coverage, describer)
        return self._latest_view

    def _changes(self, since: Cursor) -> Iterator[Event]:
        discovery, before, coverage = self._discovery(), since.coverage, since.coverage.model_copy()
        if discovery.viewers() != before.viewers:
            raise CursorExpired("The directory has other users now, which changes who answers for which file.")
        view, tokens = self._look_through(coverage), {}

        # Asking each of many users for their drives in every job is not worth it, when their logs tell of changes.
        trusts_logs = self._settings.delegates and bool(coverage.roots)
        if not trusts_logs:
            coverage.drives = discovery.drives(coverage.viewers)
        for of_drives in (False, True):
            heard_of = len(view.changed_drives)
            for log in before.logs:
                if (log in before.drives) == of_drives and _terms(before, log) == _terms(coverage, log):
                    tokens[log] = yield from view.changes(log, since.tokens[log])
            if trusts_logs and len(view.changed_drives) > heard_of:
                coverage.drives = discovery.drives(coverage.viewers)

        # A drive's log says nothing of its files when we join or leave it, or see it anew. What we knew of it is void.
        # So it is when members that we may not list have changed, since files can hold copies of them.
        renewed = {
            drive for drive in before.drives | coverage.drives if _terms(before, drive) != _terms(coverage, drive)
        }
        if renewed & set(before.folders.values()):
            raise CursorExpired("A chosen folder's shared drive has been left or restricted.")
        if self._needs_access:
            changed = view.changed_drives.intersection(coverage.chosen_drives)
            renewed.update(drive for drive in changed if view.describer.members(drive) is None)
        yield from map(Gone, renewed & {*before.chosen_drives, *coverage.chosen_drives})
        tokens = {log: view.start_token(log) if log in renewed else tokens[log] for log in coverage.logs}

        yield from view.top_folders.values()
        yield from self._chosen_folders(view, discovery)  # What is above them is not logged, but decides their readers.
        if discovery.lost:
            raise CursorExpired("A part of the source cannot be found.")
        yield Checkpoint(Cursor(coverage=coverage, tokens=tokens).model_dump_json())

    def _chosen_folders(self, view: View, discovery: Discovery) -> Iterator[Item]:
        for folder_id, log in view.coverage.folders.items():
            if folder := discovery.folder(folder_id, view.describer.fields):
                if view.coverage.log_of(folder, OURSELVES) != log:
                    raise CursorExpired("A chosen folder has moved to another drive.")
                if isinstance(item := view.describer.describe(folder, log), Item):
                    yield item


def _terms(coverage: Coverage, drive: str) -> object:
    """All that decides what we see of a shared drive."""
    facts = coverage.drives.get(drive)
    return facts and facts.model_dump(exclude={"name"})
