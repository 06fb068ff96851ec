"""What only a team's token can tell."""

from collections.abc import Callable, Iterator
from typing import Any

from dropbox.team import UserSelectorArg

from connectors import Person
from connectors.dropbox.client import Client
from connectors.dropbox.entries import Space


def other_spaces(client: Client) -> dict[str, Space]:
    """Every member's own folder and every shared folder, by namespace. Dropbox lists some of them twice."""
    with client.team() as team:
        members = _pages(team.team_members_list_v2(), team.team_members_list_continue_v2)
        emails = {member.profile.team_member_id: member.profile.email for page in members for member in page.members}
        pages = _pages(team.team_namespaces_list(), team.team_namespaces_list_continue)
        namespaces = {namespace.namespace_id: namespace for page in pages for namespace in page.namespaces}
    spaces = {}
    for id_, namespace in namespaces.items():
        kind = namespace.namespace_type
        if id_ in (client.account.root, client.account.home):
            continue
        if kind.is_team_member_folder() and (email := emails.get(namespace.team_member_id)):
            spaces[id_] = Space(id_, name=email, owner=email, home=id_)
        elif kind.is_shared_folder() or kind.is_team_folder():
            spaces[id_] = Space(id_, name=namespace.name, owner=client.account.email, home=None)
    return spaces


def person(client: Client, email: str) -> Person:
    with client.team() as team:
        (found,) = team.team_members_get_info_v2([UserSelectorArg.email(email)]).members_info
    if not found.is_member_info():
        return Person()
    profile = found.get_member_info().profile
    addresses = [profile.email, *(other.email for other in profile.secondary_emails or [] if other.is_verified)]
    groups = profile.groups if profile.status.is_active() else []
    return Person(
        frozenset([*(f"user:{address}" for address in addresses), *(f"group:{group}" for group in groups)]),
        suspended=profile.status.is_suspended() or profile.status.is_removed(),
    )


def _pages(page: Any, page_after: Callable[[str], Any]) -> Iterator[Any]:
    yield page
    while page.has_more:
        yield (page := page_after(page.cursor))
