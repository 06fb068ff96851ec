"""Looks up a team's members and namespaces."""

import threading
from typing import Any

from dropbox.team import UserSelectorArg

from connectors import Person
from connectors.dropbox.client import Client
from connectors.dropbox.entries import Space
from connectors.dropbox.listing import pages_from
from connectors.principals import GROUP, USER


class Team:
    """A team's members and namespaces. It lists the members only once, so make a new one for each job."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._profiles: dict[str, Any] | None = None
        self._lock = threading.Lock()

    def owner_of(self, namespace: str) -> Any | None:
        """Return the profile of the member whose own folder this namespace is. A user's token always gets None."""
        return self._profiles_by_folder().get(namespace) if self._client.account.admin_id else None

    def person(self, email: str) -> Person:
        """Return a member's addresses and groups, and whether they are suspended."""
        with self._client.team() as team:
            (found,) = team.team_members_get_info_v2([UserSelectorArg.email(email)]).members_info
        if not found.is_member_info():
            return Person()
        profile = found.get_member_info().profile
        addresses = [profile.email, *(other.email for other in profile.secondary_emails or [] if other.is_verified)]
        groups = profile.groups if profile.status.is_active() else []
        return Person(
            frozenset([*map(USER.of, addresses), *map(GROUP.of, groups)]),
            suspended=profile.status.is_suspended() or profile.status.is_removed(),
        )

    def other_spaces(self) -> dict[str, Space]:
        """Return every member's own folder and every shared folder, by namespace. Dropbox lists some of them twice."""
        account = self._client.account
        with self._client.team() as team:
            pages = pages_from(team.team_namespaces_list(), team.team_namespaces_list_continue)
            namespaces = {namespace.namespace_id: namespace for page in pages for namespace in page.namespaces}
        profiles = self._profiles_by_folder().values()
        emails = {profile.team_member_id: profile.email for profile in profiles if not profile.status.is_removed()}
        spaces = {}
        for id_, namespace in namespaces.items():
            kind = namespace.namespace_type
            if id_ in (account.root, account.home):
                continue
            if kind.is_team_member_folder() and (email := emails.get(namespace.team_member_id)):
                spaces[id_] = Space(id_, name=email, owner=email, home=id_, root=account.root)
            elif kind.is_shared_folder() or kind.is_team_folder():
                spaces[id_] = Space(id_, name=namespace.name, owner=account.email, home=None)
        return spaces

    def _profiles_by_folder(self) -> dict[str, Any]:
        with self._lock, self._client.team() as team:
            if self._profiles is None:
                pages = pages_from(team.team_members_list_v2(include_removed=True), team.team_members_list_continue_v2)
                self._profiles = {one.profile.member_folder_id: one.profile for page in pages for one in page.members}
            return self._profiles
