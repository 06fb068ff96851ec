"""Who may read what. The change feed is silent about members, so whatever has members is asked about in every job."""

from collections.abc import Callable, Iterator
from typing import Any

from connectors import Access
from connectors.dropbox.client import Client, RouteError
from connectors.dropbox.locator import Locator


class Members:
    """Remembers answers, so make a new one for each job."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.outermost: set[str] = set()
        """Shared folders that lie in no other, so that there is no need to ask what they inherit."""
        self._of_folders: dict[str, frozenset[str] | None] = {}

    def access(self, item_id: str, locator: Locator, owner: str) -> Access | None:
        """A shared folder's members; or those of the shared folder above, else the owner, and a file's own."""
        if locator.shared_folder:
            readers = self._of_folder(locator.shared_folder, may_inherit=locator.is_nested)
            return None if readers is None else Access(grants=readers)
        grants = self._of_file(item_id) if locator.has_members else frozenset()
        if above := locator.shared_above:
            grants |= self._of_folder(above, may_inherit=above != self._client.account.root) or frozenset()
        elif not locator.is_nested:
            grants |= {f"user:{owner}"}
        return Access(grants=grants, inherits=locator.is_nested and not above)

    def _of_folder(self, shared_folder: str, *, may_inherit: bool) -> frozenset[str] | None:
        if shared_folder not in self._of_folders:
            self._of_folders[shared_folder] = self._ask_of_folder(shared_folder, may_inherit)
        return self._of_folders[shared_folder]

    def _ask_of_folder(self, shared_folder: str, may_inherit: bool) -> frozenset[str] | None:
        may_inherit &= shared_folder not in self.outermost
        try:
            with self._client.sdk() as sdk:
                first = sdk.sharing_list_folder_members(shared_folder)
                readers = frozenset(_readers(first, sdk.sharing_list_folder_members_continue))
                folder = sdk.sharing_get_folder_metadata(shared_folder) if may_inherit else None
        except RouteError:
            return None
        if folder and not folder.parent_shared_folder_id:
            self.outermost.add(shared_folder)
        elif folder and folder.access_inheritance.is_inherit():
            readers |= self._of_folder(folder.parent_shared_folder_id, may_inherit=True) or frozenset()
        return readers

    def _of_file(self, file_id: str) -> frozenset[str]:
        try:
            with self._client.sdk() as sdk:
                first = sdk.sharing_list_file_members(file_id, include_inherited=False, limit=300)
                return frozenset(_readers(first, sdk.sharing_list_file_members_continue))
        except RouteError:
            return frozenset()


def _readers(page: Any, page_after: Callable[[str], Any]) -> Iterator[str]:
    """Invitees are left out, since they have not accepted yet."""
    while True:
        yield from (f"user:{member.user.email}" for member in page.users if _may_read(member.access_type))
        yield from (f"group:{member.group.group_id}" for member in page.groups if _may_read(member.access_type))
        if not page.cursor:
            return
        page = page_after(page.cursor)


def _may_read(level: Any) -> bool:
    return bool(level.is_owner() or level.is_editor() or level.is_viewer() or level.is_viewer_no_comment())
