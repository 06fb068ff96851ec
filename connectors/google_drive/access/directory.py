"""The users and groups of a Google Workspace."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from connectors import Interrupted, Person, SourceError
from connectors.google_drive.access.narrowing import narrowed_groups
from connectors.google_drive.api.client import NOT_DRIVE, Client, Json
from connectors.google_drive.api.errors import RequestRefused
from connectors.principals import DOMAIN, GROUP, USER, domain_of

# Google answers with these for an address that it does not know, or that is another organisation's.
UNKNOWN_ADDRESS_STATUSES = (400, 403, 404)


class GoogleDirectory:
    """Reads users and groups through the Admin SDK, as the user in `admin`."""

    def __init__(self, client: Client, admin: str) -> None:
        self._client = client
        self._admin = admin
        self._caller = client.acting_as(admin, for_directory=True)

    def users(self) -> dict[str, bool]:
        """Return whether each user is active, by primary address."""
        return {user["primaryEmail"].lower(): _is_active(user) for user in self._users()}

    def domains(self) -> set[str]:
        """Return the domains of the users' primary addresses. Google's own list of domains would need another scope."""
        return {domain_of(user["primaryEmail"]) for user in self._users() if not user.get("isGuestUser")}

    def person(self, email: str, configured: Iterable[str] = ()) -> Person:
        """Return someone's addresses, domain and groups. `configured` is what `identities` gives them."""
        fields = "primaryEmail,aliases,nonEditableAliases,suspended,archived,customerId,isGuestUser"
        with self._translating_refusals():
            try:
                user = self._caller.get(self._client.directory("users").get(userKey=email, fields=fields))
            except RequestRefused as refusal:
                if refusal.status not in UNKNOWN_ADDRESS_STATUSES:
                    raise
                return self._outsider(email)
            primary = user["primaryEmail"]
            direct = self._groups(userKey=primary)
            if "customerId" in user and not user.get("isGuestUser"):
                # "All users in the organisation" is one member, and its groups are in no user's own list.
                direct |= self._groups_or_empty(customer="my_customer", query=f"memberKey={user['customerId']}")
            groups = self._with_parent_groups(direct)
        addresses = [primary, *user.get("aliases", []), *user.get("nonEditableAliases", [])]
        principals = {DOMAIN.of(domain_of(primary)), *map(USER.of, addresses), *groups}
        principals |= narrowed_groups([*groups, *configured], primary)
        return Person(frozenset(principals), suspended=not _is_active(user))

    def _outsider(self, email: str) -> Person:
        """Describe someone with no account. They can be in groups, but no address puts them in the domain."""
        # If the refusal was about our own rights, these requests raise, so that no suspension goes unnoticed.
        for resource in map(self._client.directory, ("users", "groups")):
            self._caller.get(resource.list(customer="my_customer", maxResults=1))
        groups = self._with_parent_groups(self._groups_or_empty(userKey=email))
        return Person(frozenset(groups), lacks=frozenset({DOMAIN.of(domain_of(self._admin))}))

    def _users(self) -> list[Json]:
        fields = "nextPageToken,users(primaryEmail,suspended,archived,isGuestUser)"
        with self._translating_refusals():
            pages = self._caller.pages(
                self._client.directory("users").list, customer="my_customer", maxResults=500, fields=fields
            )
            users = [user for page in pages for user in page.get("users", [])]
        if not users:  # A real directory has at least the administrator.
            raise Interrupted(NOT_DRIVE)
        return users

    def _with_parent_groups(self, groups: set[str]) -> set[str]:
        """Return these groups and all that contain them, as principals. Google lists only direct memberships."""
        found, waiting = set(groups), list(groups)
        while waiting:
            new = self._groups_or_empty(userKey=waiting.pop()) - found
            found |= new
            waiting += new
        return {GROUP.of(group) for group in found}

    def _groups_or_empty(self, **whose: str) -> set[str]:
        """Return a member's groups, or none if Google refuses to tell.

        Call it only after Google has let us read groups, so that a refusal is about this member and not about us.
        """
        try:
            return self._groups(**whose)
        except RequestRefused as refusal:
            if refusal.status not in UNKNOWN_ADDRESS_STATUSES:
                raise
            return set()

    def _groups(self, **whose: str) -> set[str]:
        pages = self._caller.pages(
            self._client.directory("groups").list, maxResults=200, fields="nextPageToken,groups(email)", **whose
        )
        return {group["email"] for page in pages for group in page.get("groups", [])}

    @contextmanager
    def _translating_refusals(self) -> Iterator[None]:
        try:
            yield
        except RequestRefused as refusal:
            raise SourceError(
                f"Google's directory refused {self._admin} (HTTP {refusal.status}, {refusal.reason}). "
                "Set `admin` to a user whose role may read users and groups."
            ) from refusal


def _is_active(user: Json) -> bool:
    return not (user.get("suspended") or user.get("archived"))
