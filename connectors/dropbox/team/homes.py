"""Tells members' own folders from team folders, since a root that is listed with admin rights can show both."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from dropbox.files import FolderMetadata

from connectors import Notice
from connectors.dropbox import listing
from connectors.dropbox.client import Client
from connectors.dropbox.entries import UNKNOWN_OWNER, Home, Space, is_closed, shared_folder_id
from connectors.dropbox.errors import Refused
from connectors.dropbox.team.directory import Team
from connectors.naming import some_of


class Homes:
    """The owners of the root's top folders during one job. A folder counts as private until it is shown not to be."""

    def __init__(self, client: Client, team: Team, spaces: dict[str, Space]) -> None:
        self._client, self._team = client, team
        self._folders = _folders(listing.list_root(client.as_admin))
        self._private: dict[str, Home] = {}
        self.namespaces: set[str] = set()
        """The namespaces of the members whose files the root lists, or may list."""

        as_user = _folders(listing.list_root(client.as_user))
        for path, folder in self._folders.items():
            is_open = path in as_user and not is_closed(as_user[path])
            if home := self._by_id(folder):
                self._add(path, home)
            elif not (is_open or shared_folder_id(folder) in spaces):
                self._private[path] = UNKNOWN_OWNER
        if any(not shared_folder_id(self._folders[path]) for path in self._unknown()):
            self._ask_members(spaces)

    def at(self, path: str) -> Home | None:
        """Return the owner of the top folder at a lower-case path, or None if it is the team's.

        A folder that has appeared since the job began could be anyone's, so its owner is unknown.
        """
        return self._private.get(path) if path in self._folders else self._private.setdefault(path, UNKNOWN_OWNER)

    def owners(self) -> dict[str, str]:
        """Return, for each private folder, a text that changes with its owner."""
        return {path: f"{home.namespace} {home.email} {home.is_removed}" for path, home in self._private.items()}

    def notices(self, skips_folder: Callable[[str], bool]) -> Iterator[Notice]:
        """Warn of the private folders whose owners are unknown."""
        paths = (f"/{self._folders[path].name}" for path in self._unknown() if path in self._folders)
        if wanted := [path for path in paths if not skips_folder(path)]:
            yield Notice(
                f"Dropbox does not say who owns {some_of(wanted)}, so nobody finds those files. "
                "Restore the member if they are suspended, or `exclude` the folder."
            )

    def _by_id(self, folder: Any) -> Home | None:
        account, namespace = self._client.account, shared_folder_id(folder)
        if namespace == account.home or account.is_in_home(folder.path_lower):
            return Home(account.home, account.email)
        if namespace and (member := self._team.owner_of(namespace)):
            return Home(namespace, member.email, member.status.is_removed())
        return None

    def _ask_members(self, spaces: dict[str, Space]) -> None:
        """Ask each member's account where its own folder is, since the API promises no id for such a folder."""
        for namespace in spaces.keys() - self.namespaces:
            if not (member := self._team.owner_of(namespace)):
                continue
            self.namespaces.add(namespace)  # Unless they answer, it may be any of the unknown folders.
            with suppress(Refused):
                account = self._client.account_of(member.team_member_id)
                self.namespaces.remove(namespace)
                for path in filter(account.is_in_home, self._unknown()):
                    self._add(path, Home(namespace, member.email))

    def _add(self, path: str, home: Home) -> None:
        self._private[path] = home
        if not is_closed(self._folders[path]):
            self.namespaces.add(home.namespace)

    def _unknown(self) -> list[str]:
        return [path for path, home in self._private.items() if home is UNKNOWN_OWNER]


def _folders(entries: Iterator[Any]) -> dict[str, Any]:
    return {entry.path_lower: entry for entry in entries if isinstance(entry, FolderMetadata)}
