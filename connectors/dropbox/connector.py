"""The Dropbox connector, which joins listings, members and downloads into scans and changes."""

import threading
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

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
    Notice,
    Person,
    SourceError,
)
from connectors.dropbox import content, listing
from connectors.dropbox.client import Client
from connectors.dropbox.cursor import Cursor
from connectors.dropbox.entries import NAMESPACE, Space
from connectors.dropbox.errors import BadRequest, Refused, RouteError
from connectors.dropbox.locator import Locator
from connectors.dropbox.members import Members
from connectors.dropbox.paths import top_of
from connectors.dropbox.settings import DropboxSettings
from connectors.dropbox.sign_in import sign_in
from connectors.dropbox.team.directory import Team
from connectors.dropbox.team.homes import Homes
from connectors.dropbox.team.refused import RefusedNamespaces
from connectors.naming import some_of
from connectors.principals import domain_of
from connectors.toolkit.settings import secret_value
from connectors.toolkit.threads import map_in_threads

NO_SUCH_FILE = "/docferry checks its scopes with this name"


class DropboxConnector:
    """Reads one Dropbox account, or a whole team.

    The account's root has one change feed. With `whole_team`, each namespace that the root does not show has its own.
    """

    Settings = DropboxSettings
    secret_setting = "refresh_token"

    def __init__(self, settings: DropboxSettings, context: Context) -> None:
        self._client = Client(settings)
        self._settings = settings
        self._needs_access = context.needs_access
        self._skips_folder = context.skips_folder
        self._team = Team(self._client)
        self._members = Members(self._client, self._team)
        self._others: dict[str, Space] = {}
        self._homes: Homes | None = None
        self._refused = RefusedNamespaces()
        self.scope = f"{settings.endpoint} {secret_value(settings.refresh_token)} {settings.path} {settings.whole_team}"

    @staticmethod
    def sign_in(settings: DropboxSettings, dialog: Dialog, *, team: bool) -> str:
        return sign_in(settings, dialog, team=team)

    def check(self) -> Iterator[str]:
        self._start_job()
        account = self._client.account
        yield f"Signed in as {account.email}" + (", for the team" if account.admin_id else "")
        yield f"Paths start at {'the team space' if account.root != account.home else 'the home folder'}"
        self._refuse_private_path()
        pages = listing.list_children(self._client, self._root, self._settings.path)
        top = [self._root.describe(entry) for page in pages for entry in page.entries]
        yield f"Top folders: {some_of(item.name for item in top if isinstance(item, Item) and item.is_folder)}"
        with suppress(FileRefused):  # A missing scope is reported before a missing file.
            list(self.read(str(Locator(path=NO_SUCH_FILE))))
        yield "May download"
        if self._needs_access:
            with suppress(RouteError), self._client.sdk() as sdk:
                sdk.sharing_list_file_members(NO_SUCH_FILE)
            yield "May read who files are shared with"
        if account.admin_id:
            self._team.person(account.email)
            yield "May read the team's members and their groups"
        if self._others:
            yield f"The team's other folders: {some_of(space.name for space in self._others.values())}"

    def own_domains(self) -> set[str]:
        account = self._client.account
        return {domain_of(account.email)} if account.admin_id or account.root != account.home else set()

    def scan(self, folder: str | None = None) -> Iterator[Event]:
        if folder is not None:
            yield from self._scan_below(Locator.parse(folder))
            return
        cursor = Cursor(account=self._start_job())
        pages = listing.list_recursive(self._client, self._root, self._settings.path)
        try:
            self._refuse_private_path()
            cursor.position = yield from self._events(self._root, pages, cursor)
        except listing.NoFolder as error:
            yield Lost(str(error))
        for namespace, space in self._unmounted(cursor).items():
            cursor.others[namespace] = ""
            with self._refused.catching(space):
                cursor.others[namespace] = yield from self._events(
                    space, listing.list_recursive(self._client, space, "")
                )
            yield self._top_folder(space)
        yield from self._notices()
        yield self._checkpoint(cursor)

    def changes(self, cursor: str) -> Iterator[Event]:
        since = Cursor.parse(cursor)
        if self._start_job() != since.account:
            raise CursorExpired("The Dropbox account has a new root or address.")
        new = Cursor(account=since.account, mounted=since.mounted)
        try:
            self._refuse_private_path()
            pages = listing.changes_since(self._client, self._root, since.position)
            new.position = yield from self._events(self._root, pages, new)
        except (RouteError, BadRequest, listing.NoFolder) as error:
            raise CursorExpired(str(error)) from error
        yield from self._homes_with_new_owners(since)
        spaces = self._unmounted(new)
        new.others = dict.fromkeys(spaces, "")
        yield from (Gone(NAMESPACE + namespace) for namespace in since.others.keys() - spaces.keys())
        # A namespace is scanned again when it is first listed on its own, and when its owner changes.
        positions = since.resumable({namespace: space.owner for namespace, space in spaces.items()})
        self._members.outermost.update(positions.keys() & since.outermost)
        for namespace, space in spaces.items():
            with self._refused.catching(space):
                new.others[namespace] = yield from self._follow(space, positions.get(namespace))
            yield self._top_folder(space)
        yield from self._notices()
        yield self._checkpoint(new)

    def lookup(self, ref: str, log: str | None = None) -> Item | None:
        prefix, slash, path = ref.partition("/")
        if not (space := self._space(prefix.removeprefix(NAMESPACE) or None)):
            return None
        if not slash:
            return self._top_folder(space)
        try:
            with self._client.sdk(space.namespace) as sdk:
                found = space.describe(sdk.files_get_metadata(slash + path, include_has_explicit_shared_members=True))
        except Refused as error:
            if not (space.namespace or error.code.startswith("path/")):
                raise
            return None
        return self.recheck(found) if isinstance(found, Item) else None

    def recheck(self, item: Item) -> Item:
        locator = Locator.parse(item.locator)
        space = self._space(locator.namespace)
        if not (self._needs_access and space) or self._refused.barrier(space):
            return item
        access = self._members.access(item.id, locator, space.owner)
        if access and locator.is_export:
            # An owner is no member, and cannot lose a file that stays where it is.
            owner = self._members.of_owner(locator, space.owner)
            readers = access.grants if locator.is_nested else access.grants - owner
            readers |= self._members.of_folder_above(locator.listed_in, locator)
            locator = locator.replace(listed_readers=readers)
        recheck = "always" if locator.depends_on_members else "never"
        return item.model_copy(update={"access": access, "locator": str(locator), "recheck": recheck})

    def read(self, locator: str) -> Generator[bytes, None, None]:
        yield from content.read(self._client, Locator.parse(locator), Members(self._client, self._team))

    def watch(self, stop: threading.Event) -> Iterator[None]:
        has_changed, backoff = True, 0
        while True:
            if has_changed:  # The position is taken before the job starts, so that no change is missed.
                position = listing.latest_position(self._client, self._root, self._settings.path)
                yield None
            if stop.wait(backoff):
                return
            has_changed, backoff = listing.long_poll(self._client, position)

    def person(self, email: str) -> Person | None:
        return self._team.person(email) if self._client.account.admin_id else None

    @property
    def _root(self) -> Space:
        """The account's root, as the current job sees it."""
        account, first_level = self._client.account, self._settings.path.count("/") or 1
        root = Space(
            None,
            name="",
            owner=account.email,
            home=account.home,
            home_path=account.home_path,
            root=account.root,
            first_level=first_level,
        )
        return replace(root, home_at=self._homes.at) if self._homes else root

    def _refuse_private_path(self) -> None:
        """Raise if `path` is in another member's own folder, which admin rights would reach."""
        path = self._settings.path
        if path and self._homes and (top := self.lookup(top_of(path))) and top.is_folder:
            home = self._homes.at(top.ref)
            if home and home.namespace != self._client.account.home:
                raise listing.NoFolder(
                    f"{path} is in a member's own folder, which is read only with `whole_team`. "
                    f'Replace `path` with `whole_team: true` and `include: ["{path}/"]`.'
                )

    def _homes_with_new_owners(self, since: Cursor) -> Iterator[Item | Gone]:
        """Have a member's folder scanned again if its owner has changed, which the feed does not report."""
        owners = self._home_owners()
        for path in sorted(owners.keys() | since.homes.keys()):
            if owners.get(path) != since.homes.get(path) and (folder := self.lookup(path)):
                yield Gone(folder.ref)
                yield folder

    def _home_owners(self) -> dict[str, str]:
        return self._homes.owners() if self._homes and self._settings.whole_team else {}

    def _notices(self) -> Iterator[Notice]:
        yield from self._refused.notices(self._skips_folder)
        if self._homes and self._settings.whole_team:
            yield from self._homes.notices(self._skips_folder)

    def _checkpoint(self, cursor: Cursor) -> Checkpoint:
        cursor.owners = {namespace: self._others[namespace].owner for namespace in cursor.others}
        cursor.outermost = sorted(self._members.outermost.intersection(cursor.others))
        cursor.homes = self._home_owners()
        return cursor.checkpoint()

    def _space(self, namespace: str | None) -> Space | None:
        return self._others.get(namespace) if namespace else self._root

    def _unmounted(self, cursor: Cursor) -> dict[str, Space]:
        """Return the team's namespaces that the root does not show, and that are therefore listed on their own."""
        in_root = cursor.mounted.keys() | (self._homes.namespaces if self._homes else set())
        return {namespace: space for namespace, space in self._others.items() if namespace not in in_root}

    def _start_job(self) -> str:
        """Drop what the last job cached. Return the account's identity, which a cursor must match."""
        account = self._client.find_account()
        self._team = Team(self._client)
        self._members = Members(self._client, self._team)
        self._refused = RefusedNamespaces()
        if self._settings.whole_team and not account.admin_id:
            raise SourceError("`whole_team` needs a team's token. Run `docferry auth SOURCE --team`.")
        may_show_homes = self._client.lists_as_admin and account.root != account.home
        spaces = self._team.other_spaces() if self._settings.whole_team or may_show_homes else {}
        self._others = spaces if self._settings.whole_team else {}
        self._homes = Homes(self._client, self._team, spaces) if may_show_homes else None
        return f"{account.root} {account.email}"

    def _scan_below(self, folder: Locator) -> Iterator[Item | Gone]:
        if not (space := self._space(folder.namespace)):
            return
        # The folders above `path` are items too, since paths run through them, but the rest of them is out of scope.
        scope = self.lookup(self._settings.path) if self._settings.path else None
        # A folder that is not found has gone since it was reported, as the feed will say.
        with self._refused.catching(space), suppress(listing.NoFolder):
            for event in self._events(space, listing.list_recursive(self._client, space, folder.path)):
                if not self._settings.path or (scope and f"{event.ref}/".startswith(f"{scope.ref}/")):
                    yield event
        if self._refused.barrier(space):
            yield self._top_folder(space)

    def _follow(self, space: Space, position: str | None) -> Generator[Item | Gone, None, str]:
        """Yield a namespace's changes, or have it scanned again if there is no position. Return its new position."""
        if position:
            with suppress(Refused):
                return (yield from self._events(space, listing.changes_since(self._client, space, position)))
        next(listing.list_children(self._client, space, ""))  # A refusal must come now, while this job can report it.
        yield Gone(space.address)
        return listing.latest_position(self._client, space)

    def _top_folder(self, space: Space) -> Item:
        return self.recheck(space.top_folder().model_copy(update={"barrier": self._refused.barrier(space)}))

    def _events(
        self, space: Space, pages: Iterator[Any], cursor: Cursor | None = None
    ) -> Generator[Item | Gone, None, str]:
        """Yield the pages' entries with their access, noting mounts in `cursor`. Return the position at their end."""
        for page in pages:
            for event in map_in_threads(self._with_access, map(space.describe, page.entries)):
                if cursor and self._settings.whole_team:
                    cursor.track_mounts(event)
                yield event
        return str(page.cursor)

    def _with_access(self, event: Item | Gone) -> Item | Gone:
        return self.recheck(event) if isinstance(event, Item) else event
