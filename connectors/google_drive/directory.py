"""The users and groups of a Google Workspace."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from connectors import Person, SourceError
from connectors.google_drive.client import Client, Refusal

# How Google answers for an address that is no user's, or is in another organisation's domain.
NO_SUCH_USER = (400, 403, 404)


class GoogleDirectory:
    def __init__(self, client: Client, admin: str) -> None:
        self._client = client
        self._admin = admin
        self._caller = client.acting_as(admin, for_directory=True)

    def users(self) -> dict[str, bool]:
        """Whether each is active, by primary address."""
        fields = "nextPageToken,users(primaryEmail,suspended,archived)"
        with self._as_an_administrator():
            pages = self._caller.pages(
                self._client.directory.users().list, customer="my_customer", maxResults=500, fields=fields
            )
            users = [user for page in pages for user in page.get("users", [])]
        return {user["primaryEmail"].lower(): not (user.get("suspended") or user.get("archived")) for user in users}

    def person(self, email: str) -> Person:
        fields = "primaryEmail,aliases,nonEditableAliases,suspended,archived"
        try:
            user = self._caller.get(self._client.directory.users().get(userKey=email, fields=fields))
        except Refusal as refusal:
            if refusal.status not in NO_SUCH_USER:
                raise
            with self._as_an_administrator():  # Or the refusal was of us, and a suspension would go unnoticed.
                self._caller.get(self._client.directory.users().list(customer="my_customer", maxResults=1))
            return self._outsider(email)
        primary = user["primaryEmail"]
        addresses = [primary, *user.get("aliases", []), *user.get("nonEditableAliases", [])]
        principals = [f"domain:{primary.rpartition('@')[2]}", *(f"user:{address}" for address in addresses)]
        with self._as_an_administrator():
            principals += self._groups_above(primary)
        return Person(frozenset(principals), suspended=bool(user.get("suspended") or user.get("archived")))

    def _outsider(self, email: str) -> Person:
        """Someone with no account can still be in groups, but is not of the domain, whatever their address says."""
        groups: set[str] = set()
        with suppress(Refusal):
            groups = self._groups_above(email)
        return Person(frozenset(groups), lacks=frozenset({f"domain:{self._admin.rpartition('@')[2]}"}))

    def _groups_above(self, member: str) -> set[str]:
        """Google lists direct memberships only, but a group can be the member."""
        found: set[str] = set()
        waiting = [member]
        while waiting:
            pages = self._caller.pages(
                self._client.directory.groups().list,
                userKey=waiting.pop(),
                maxResults=200,
                fields="nextPageToken,groups(email)",
            )
            new = {group["email"] for page in pages for group in page.get("groups", [])} - found
            found |= new
            waiting += new
        return {f"group:{group}" for group in found}

    @contextmanager
    def _as_an_administrator(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            raise SourceError(
                f"Google's directory refused {self._admin} (HTTP {refusal.status}, {refusal.reason}). "
                "Set `admin` to a user whose role may read users and groups."
            ) from refusal
