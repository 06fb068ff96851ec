from collections.abc import Generator, Iterator

from pydantic import BaseModel

from connectors import Checkpoint, Context, CursorExpired, Dialog, FileRefused, Gone, Item, Person, SetupError
from connectors.errors import VANISHED
from connectors.google_drive import content
from connectors.google_drive.client import OURSELVES, Client
from connectors.google_drive.coverage import Coverage, find_drives, find_folder, find_roots
from connectors.google_drive.directory import GoogleDirectory
from connectors.google_drive.files import FACTS, NATIVE, Describer
from connectors.google_drive.locator import Locator
from connectors.google_drive.settings import DriveSettings
from connectors.google_drive.view import View
from connectors.naming import some_of

Events = Iterator[Item | Gone | Checkpoint]


class Cursor(BaseModel):
    coverage: Coverage
    tokens: dict[str, str]


class DriveConnector:
    Settings = DriveSettings
    secret_setting = "credentials_file"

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
        view = self._discover()
        coverage = view.coverage
        yield f"Acts as {some_of(coverage.viewers)}" if self._settings.delegates else "Signed in, and may read Drive"
        if self._directory and self._settings.admin:
            self._directory.person(self._settings.admin)
            yield "May read the directory's users and groups"
        names = [top.name for top in (*view.top_folders.values(), *self._chosen_folders(view)) if not top.parent]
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

    def scan(self, folder: str | None = None) -> Events:
        if folder is not None:
            if folder:  # One that only lends its name to paths has no locator.
                yield from self._view.below(Locator.model_validate_json(folder))
            return
        view = self._discover()
        coverage = view.coverage
        # Every token is taken before any listing, so that what changes during the scan is in the next job's feed.
        tokens = {log: view.start_token(log) for log in coverage.logs}
        yield from view.top_folders.values()
        for log in (whole := [*coverage.roots, *coverage.chosen_drives]):
            yield from view.everything(log)
        for chosen in self._chosen_folders(view):
            if chosen.log not in whole:
                yield chosen
                yield from view.below(Locator.model_validate_json(chosen.locator))
        yield Checkpoint(Cursor(coverage=coverage, tokens=tokens).model_dump_json())

    def changes(self, cursor: str) -> Events:
        since = Cursor.model_validate_json(cursor)
        before, coverage = since.coverage, since.coverage.model_copy()
        if self._viewers() != before.viewers:
            raise CursorExpired("The directory has other users now, which changes who answers for which file.")
        view, tokens = self._look_through(coverage), {}

        # Asking each of many users for their drives in every job is not worth it, when their logs tell of new ones.
        trusts_logs = self._settings.delegates and bool(coverage.roots)
        if not trusts_logs:
            coverage.drives = find_drives(self._client, coverage.viewers, self._settings)
        for log in (log for log in before.logs if log not in before.drives):
            tokens[log] = yield from view.changes(log, since.tokens[log])
        if trusts_logs and view.heard_of_drives:
            coverage.drives = find_drives(self._client, coverage.viewers, self._settings)

        # A drive's log says nothing of its files when we join or leave it, or see it anew. What we knew of it is void.
        renewed = {
            drive for drive in before.drives | coverage.drives if _terms(before, drive) != _terms(coverage, drive)
        }
        yield from map(Gone, renewed & {*before.chosen_drives, *coverage.chosen_drives})
        if renewed & set(before.folders.values()):
            raise CursorExpired("A chosen folder's shared drive has been left or restricted.")
        for log in (log for log in coverage.logs if log in coverage.drives):
            tokens[log] = view.start_token(log) if log in renewed else (yield from view.changes(log, since.tokens[log]))

        yield from view.top_folders.values()
        if view.heard_anything:  # What happens above a chosen folder is out of scope, but can change its readers.
            yield from self._chosen_folders(view)
        yield Checkpoint(Cursor(coverage=coverage, tokens=tokens).model_dump_json())

    def lookup(self, ref: str) -> Item | None:
        return self._view.lookup(ref)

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
        return self._latest_view or self._discover()

    def _viewers(self) -> list[str]:
        settings = self._settings
        if not settings.delegates:
            return [OURSELVES]
        users = self._directory.active_users() if self._directory and settings.all_users else settings.users
        return sorted(set(users) - set(settings.skip_users))

    def _discover(self) -> View:
        coverage = Coverage(viewers=self._viewers())
        coverage.drives = find_drives(self._client, coverage.viewers, self._settings)
        if self._settings.reads_personal_drives:
            coverage.roots = find_roots(self._client, coverage.viewers)
        folders = (find_folder(self._client, folder, FACTS) for folder in self._settings.folders)
        coverage.folders = {folder["id"]: coverage.log_of(folder, OURSELVES) for folder in folders}
        return self._look_through(coverage)

    def _look_through(self, coverage: Coverage) -> View:
        describer = Describer(self._client, coverage, self._settings.export, needs_access=self._needs_access)
        self._latest_view = View(self._client, coverage, describer)
        return self._latest_view

    def _chosen_folders(self, view: View) -> Iterator[Item]:
        for folder_id, log in view.coverage.folders.items():
            folder = find_folder(self._client, folder_id, view.describer.fields)
            if view.coverage.log_of(folder, OURSELVES) != log:
                raise CursorExpired("A chosen folder has moved to another drive.")
            if isinstance(item := view.describer.describe(folder, log), Item):
                yield item


def _terms(coverage: Coverage, drive: str) -> object:
    """All that decides what we see of a shared drive."""
    facts = coverage.drives.get(drive)
    return facts and facts.model_dump(exclude={"name"})
