"""The Google Drive connector, which joins discovery, listings and downloads into scans and changes."""

from collections.abc import Generator, Iterator, Sequence
from datetime import timedelta

from connectors import (
    Barrier,
    Context,
    CursorExpired,
    Dialog,
    Event,
    FileRefused,
    Gone,
    Item,
    Lost,
    Notice,
    Person,
    SetupError,
    SourceError,
)
from connectors.errors import VANISHED
from connectors.google_drive import content, notices
from connectors.google_drive.access.directory import GoogleDirectory
from connectors.google_drive.access.narrowing import narrowed_groups
from connectors.google_drive.access.sharing import Sharing
from connectors.google_drive.api.batches import map_in_batches
from connectors.google_drive.api.client import OWN_ACCOUNT, Client, UserSession
from connectors.google_drive.api.errors import DriveDisabled, SignInRefused
from connectors.google_drive.coverage import Coverage, parent_of
from connectors.google_drive.cursor import Cursor
from connectors.google_drive.discovery import Discovery
from connectors.google_drive.files import DRIVE_DISABLED, ItemBuilder
from connectors.google_drive.listing import FOLDERS, Lister
from connectors.google_drive.locator import Locator
from connectors.google_drive.recheck import Rechecker
from connectors.google_drive.settings import DriveSettings
from connectors.google_drive.verify import Verifier
from connectors.naming import name_in_path, some_of


class DriveConnector:
    """Reads one Google account's Drive or, with delegation, the Drives of a Workspace's users."""

    Settings = DriveSettings
    secret_setting = "credentials_file"
    usual_interval = timedelta(minutes=1)  # It cannot be watched without a public address.

    def __init__(self, settings: DriveSettings, context: Context) -> None:
        self._client = Client(settings)
        self._settings = settings
        self._context = context
        self._directory = GoogleDirectory(self._client, settings.admin) if settings.admin else None
        self._latest_lister: Lister | None = None
        self._rechecker: Rechecker | None = None
        self._verifier: Verifier | None = None
        listed_by = settings.model_dump_json(exclude={"credentials_file", "outside_domains"})
        self.scope = f"{self._client.account} {listed_by}"

    @staticmethod
    def sign_in(settings: DriveSettings, dialog: Dialog, *, team: bool) -> str:
        from connectors.google_drive.api.sign_in import sign_in

        if team:
            raise SetupError("`--team` is not for Google. A whole Workspace needs a service account with delegation.")
        return sign_in(settings.credentials_file, dialog)

    def check(self) -> Iterator[str]:
        discovery = self._discovery()
        lister = self._new_lister(coverage := discovery.coverage(), discovery)
        if discovery.lost:
            raise SourceError(" ".join(discovery.lost.values()))
        yield f"Acts as {some_of(coverage.viewers)}" if self._settings.delegates else "Signed in, and may read Drive"
        if self._directory and self._settings.admin:
            self._directory.person(self._settings.admin)
            yield "May read the directory's users and groups"
            if unknown_users := self._settings.skip_users - self._directory.users().keys():
                raise SourceError(
                    f"`skip_users` has {some_of(unknown_users)}, which is no user's primary address. Correct it."
                )
        tops = (*lister.top_folders.values(), *self._chosen_folders(lister, discovery))
        names = [top.name for top in tops if not (top.parent or top.barrier)]
        if OWN_ACCOUNT in coverage.roots:
            folders = next(lister.list_files(OWN_ACCOUNT, FOLDERS))
            ids = {folder["id"] for folder in folders}
            names += (name_in_path(folder["name"]) for folder in folders if parent_of(folder) not in ids)
        yield f"Top folders: {some_of(set(names))}"
        if not any(files for log in coverage.logs for files in lister.list_files(log, "trashed = false")):
            whom = "the users" if self._settings.delegates else "the account"
            yield Notice(f"Sees no file yet. Share folders with {whom}, or add {whom} to shared drives")
        if self._settings.delegates and self._settings.personal_drives is None:
            yield Notice(
                "Reads nobody's My Drive. Set `personal_drives: true` to index them, or `false` for shared drives only"
            )
        yield from notices.about_coverage(coverage)
        if sharing := lister.builder.sharing:
            yield from notices.about_domains(sharing.dropped_domains, coverage, self._settings)

    def own_domains(self) -> set[str]:
        organization, viewers = self._discovery().organization, self._settings.users
        return set().union(*map(organization.domains, viewers or [self._settings.admin or OWN_ACCOUNT]))

    def scan(self, folder: str | None = None) -> Iterator[Event]:
        if folder is not None:
            if folder:  # A virtual folder has an empty locator, and nothing to list.
                yield from self._lister.list_below(Locator.parse(folder))
            return
        discovery = self._discovery()
        lister = self._new_lister(coverage := discovery.coverage(), discovery)
        # Every token is taken before any listing, so that what changes during the scan is in the next job's feed.
        tokens = {log: lister.start_token(log) for log in coverage.logs}
        yield from lister.top_folders.values()
        for log in (whole := [*coverage.roots, *coverage.chosen_drives]):
            yield from lister.list_all(log)
        for chosen in self._chosen_folders(lister, discovery):
            if chosen.log not in whole or lister.is_partly_listed(chosen):
                yield chosen
                yield from lister.list_below(Locator.parse(chosen.locator))
        yield from map(Lost, discovery.lost.values())
        yield from self._finish(lister, Cursor(coverage=coverage, tokens=tokens))

    def changes(self, cursor: str) -> Iterator[Event]:
        try:
            yield from self._changes(Cursor.parse(cursor))
        except SignInRefused as refusal:
            if not self._settings.delegates:
                raise
            raise CursorExpired(str(refusal)) from refusal

    def lookup(self, ref: str, log: str | None = None) -> Item | None:
        return self._lister.lookup(ref, log)

    def prefetch(self, items: Sequence[Item]) -> None:
        if self._rechecker:
            self._rechecker.prefetch(items)

    def recheck(self, item: Item) -> Item | Gone | None:
        return (self._rechecker or Rechecker(self._lister)).recheck(item)

    def read(self, locator: str) -> Generator[bytes, None, None]:
        file = Locator.parse(locator)
        if file.drive and file.drive not in self._lister.coverage.drives:
            raise FileRefused(VANISHED)
        session = self._lister.session_for(file.drive) if file.drive else self._client.acting_as(file.viewer)
        try:
            yield from content.read(self._client, session, file, self._confirm_as_listed)
        except DriveDisabled as refusal:
            if not (self._settings.all_users and file.viewer):  # Only `all_users` skips such a user.
                raise
            raise FileRefused(Barrier("failed", DRIVE_DISABLED.reason)) from refusal

    def person(self, email: str) -> Person:
        configured = self._context.people.get(email, ())
        if self._directory:
            return self._directory.person(email, configured)
        return Person(frozenset(narrowed_groups(configured, email)))

    @property
    def _lister(self) -> Lister:
        """The current job's lister. A worker, which only reads files, makes one when it first needs it."""
        return self._latest_lister or self._new_lister((discovery := self._discovery()).coverage(), discovery)

    def _confirm_as_listed(self, session: UserSession, file: Locator) -> None:
        coverage = self._lister.coverage
        if not self._verifier or self._verifier.coverage is not coverage:
            self._verifier = Verifier(self._client, coverage, self._settings, self._context.skips_folder)
        self._verifier.confirm_as_listed(session, file)

    def _discovery(self) -> Discovery:
        return Discovery(self._client, self._settings, self._directory)

    def _new_lister(self, coverage: Coverage, discovery: Discovery) -> Lister:
        sharing = Sharing(self._client, coverage, discovery.organization) if self._context.needs_access else None
        builder = ItemBuilder(self._client, coverage, self._settings.export, sharing)
        self._latest_lister = Lister(self._client, coverage, builder)
        return self._latest_lister

    def _changes(self, since: Cursor) -> Iterator[Event]:
        discovery, before, coverage = self._discovery(), since.coverage, since.coverage.model_copy()
        if discovery.viewers() != sorted([*before.viewers, *before.without_drive]):
            raise CursorExpired("The directory has gained or lost users, so files may have to be read as other users.")
        if discovery.any_has_drive(before.without_drive):
            raise CursorExpired("A user who was skipped has Drive now.")
        lister, tokens = self._new_lister(coverage, discovery), {}
        self._rechecker = Rechecker(lister)

        # Asking each of many users for their drives in every job is not worth it, when their logs tell of changes.
        trusts_logs = self._settings.delegates and bool(coverage.roots)
        if not trusts_logs:
            coverage.drives = discovery.drives(coverage.viewers)
        # The users' logs come first, since they can tell of a change that makes a drive's log stale.
        for of_drives in (False, True):
            changed_before = len(lister.changed_drives)
            for log, token in since.resumable(coverage.fingerprints).items():
                if (log in before.drives) == of_drives:
                    tokens[log] = yield from lister.changes(log, token)
            if trusts_logs and len(lister.changed_drives) > changed_before:
                coverage.drives = discovery.drives(coverage.viewers)

        # A drive's log says nothing of its files when we join or leave it, or when our view of it changes, so it is
        # scanned again. The same goes for a change of members that we may not list, since files hold copies of them.
        stale = since.stale(coverage.fingerprints)
        if (stale - coverage.drives.keys()) & set(before.folders.values()):
            raise CursorExpired("The account has left the shared drive that holds one of `folders`.")
        if sharing := lister.builder.sharing:
            changed = lister.changed_drives.intersection(coverage.chosen_drives)
            stale.update(drive for drive in changed if sharing.members(drive) is None)
        yield from map(Gone, stale & {*before.chosen_drives, *coverage.chosen_drives})
        yield from (Gone(folder) for folder, log in coverage.folders.items() if log in stale)
        tokens = {log: lister.start_token(log) if log in stale else tokens[log] for log in coverage.logs}

        yield from lister.top_folders.values()
        # The folders above a chosen one decide its readers, and their changes are not logged.
        yield from self._chosen_folders(lister, discovery)
        if discovery.lost or sorted(discovery.without_drive) != before.without_drive:
            raise CursorExpired("A user, drive or folder of this source can no longer be reached.")
        yield from self._finish(lister, since.model_copy(update={"coverage": coverage, "tokens": tokens}))

    def _finish(self, lister: Lister, cursor: Cursor) -> Iterator[Event]:
        """Yield the warnings, and then the checkpoint."""
        yield from notices.about_coverage(lister.coverage)
        if sharing := lister.builder.sharing:
            cursor.audiences = dict(sorted((cursor.audiences | sharing.audiences).items()))
            cursor.dropped_domains = sorted(sharing.dropped_domains.union(cursor.dropped_domains))
            yield from notices.about_domains(cursor.dropped_domains, lister.coverage, self._settings)
            yield from notices.about_audiences(cursor.audiences, self._context)
        yield cursor.checkpoint()

    def _chosen_folders(self, lister: Lister, discovery: Discovery) -> list[Item]:
        """Return the folders that `folders` names, as they are now."""

        def describe(folder_id: str) -> Item | Gone | None:
            if not (folder := discovery.folder(folder_id, lister.builder.fields)):
                return None
            if (log := lister.coverage.folders[folder_id]) != lister.coverage.log_of(folder, OWN_ACCOUNT):
                raise CursorExpired("One of `folders` has moved to another drive.")
            return lister.builder.describe(folder, log)

        return [one for one in map_in_batches(describe, lister.coverage.folders) if isinstance(one, Item)]
