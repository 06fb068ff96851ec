"""Works out who may read each item. The change feed omits members, so every job asks about all that has any."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from connectors import Access
from connectors.dropbox.client import Client
from connectors.dropbox.errors import Refused, RouteError
from connectors.dropbox.locator import Locator
from connectors.dropbox.team.directory import Team
from connectors.principals import GROUP, USER
from connectors.toolkit.paging import paginate

T = TypeVar("T")


class Members:
    """Fetches the members of shared folders and files. It caches its answers, so make a new one for each job."""

    def __init__(self, client: Client, team: Team) -> None:
        self._client = client
        self._team = team
        self.outermost: set[str] = set()
        """Shared folders that lie in no other, so that there is no need to ask what they inherit."""
        self._direct_members = cache(self._fetch_direct_members)
        self._inherits_from = cache(self._fetch_inherits_from)

    def access(self, item_id: str, locator: Locator, owner: str) -> Access | None:
        """Return who may read an item, or None if Dropbox will not say.

        A shared folder has its members. Any other item has its own members, and those of the shared folder above it or
        else its owner.
        """
        if locator.shared_folder:
            readers = self._of_folder(locator.shared_folder, locator, may_inherit=locator.is_nested)
            return None if readers is None else Access(grants=readers)
        grants = self.of_file(item_id, locator) | self.of_folder_above(locator.shared_above, locator)
        if not locator.is_nested:
            grants |= self.of_owner(locator, owner)
        return Access(grants=grants, inherits=locator.is_nested and not locator.shared_above)

    def of_owner(self, item: Locator, space_owner: str) -> frozenset[str]:
        """Return the owner of an item that is outside any shared folder."""
        if not item.member_folder:
            return frozenset([USER.of(space_owner)])
        return _as_reader(self._team.owner_of(item.member_folder))

    def of_file(self, file_id: str, file: Locator) -> frozenset[str]:
        """Return a file's own members. In a member's own folder we ask as that member, since admin rights fail."""
        if not file.has_members:
            return frozenset()
        client, namespace = self._client, file.namespace or file.member_folder
        readers: set[str] = set()

        def fetch(sdk: Any) -> frozenset[str]:
            first = sdk.sharing_list_file_members(file_id, include_inherited=False, limit=300)
            readers.update(self._readers(first, sdk.sharing_list_file_members_continue))
            return frozenset(readers)

        if not namespace:  # We ask as a user first, since admin rights give only the first page.
            with suppress(RouteError), client.as_user() as sdk:
                return fetch(sdk)
        if namespace or client.lists_as_admin:
            owner = self._team.owner_of(namespace) if namespace else None
            view = client.as_member(owner.team_member_id) if owner else client.sdk(file.namespace)
            with suppress(Refused), view as sdk:
                return fetch(sdk)
        return frozenset(readers)

    def of_folder_above(self, shared_folder: str | None, item: Locator) -> frozenset[str]:
        """Return the readers that an item gets from the shared folder that it lies in, if there is one."""
        if not shared_folder:
            return frozenset()
        may_inherit = shared_folder != self._client.account.root
        return self._of_folder(shared_folder, item, may_inherit=may_inherit) or frozenset()

    def _of_folder(self, shared_folder: str, item: Locator, *, may_inherit: bool) -> frozenset[str] | None:
        """Return a shared folder's members and those that it inherits. `item` is that folder, or lies in it."""
        account = self._client.account
        # A member's folder lies in the team's root, but is private.
        if shared_folder == account.home:
            return frozenset([USER.of(account.email)])
        if member := self._team.owner_of(shared_folder):
            return _as_reader(member)
        readers = self._direct_members(shared_folder)
        if readers is None or not (may_inherit and (parent := self._inherits_from(shared_folder))):
            return readers
        # What is open to the root's members is listed in the root, and outside every member's folder.
        if parent == account.root and (item.namespace or item.in_home):
            return readers
        return readers | self.of_folder_above(parent, item)

    def _fetch_direct_members(self, shared_folder: str) -> frozenset[str] | None:
        def fetch(sdk: Any) -> frozenset[str]:
            first = sdk.sharing_list_folder_members(shared_folder)
            return frozenset(self._readers(first, sdk.sharing_list_folder_members_continue))

        return self._ask_about_folder(fetch)

    def _fetch_inherits_from(self, shared_folder: str) -> str | None:
        if shared_folder in self.outermost:
            return None
        folder = self._ask_about_folder(lambda sdk: sdk.sharing_get_folder_metadata(shared_folder))
        if folder and not folder.parent_shared_folder_id:
            self.outermost.add(shared_folder)
        return folder.parent_shared_folder_id if folder and folder.access_inheritance.is_inherit() else None

    def _ask_about_folder(self, ask: Callable[[Any], T]) -> T | None:
        """Ask as the admin, who reaches the team's folders, and then as a user, who reaches other teams' folders."""
        if self._client.account.admin_id:
            with suppress(Refused), self._client.as_admin() as sdk:
                return ask(sdk)
        with suppress(RouteError), self._client.as_user() as sdk:
            return ask(sdk)
        return None

    def _readers(self, first: Any, fetch: Callable[[str], Any]) -> Iterator[str]:
        """Yield the members who may read, from all pages. Invitees are left out, since they have not accepted yet."""
        account = self._client.account
        for page in paginate("Dropbox", first, lambda page: page.cursor, fetch):
            yield from (USER.of(member.user.email) for member in page.users if _may_read(member.access_type))
            for group in (member.group for member in page.groups if _may_read(member.access_type)):
                yield GROUP.of(group.group_id)
                if group.is_member and not account.admin_id:  # A user's token has no other way to learn their groups.
                    yield USER.of(account.email)


def _as_reader(member: Any | None) -> frozenset[str]:
    """Return a team member as readers. A removed member gives none, since their address may be someone else's now."""
    return frozenset([USER.of(member.email)] if member and not member.status.is_removed() else [])


def _may_read(level: Any) -> bool:
    return bool(level.is_owner() or level.is_editor() or level.is_viewer() or level.is_viewer_no_comment())
