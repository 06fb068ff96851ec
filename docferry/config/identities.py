"""The `identities` section of the configuration, which gives people and groups further principals."""

from collections.abc import Iterable, Mapping
from typing import Annotated

from pydantic import AfterValidator

from connectors.principals import GROUP, SID, SIGNED_IN_TO_WINDOWS, USER, is_email, name_of


def _subject(key: str) -> str:
    if is_email(key := key.strip().lower().removeprefix(USER.of(""))):
        return USER.of(key)
    if not GROUP.is_valid(key):
        raise ValueError("should be a person's email address, or group:ID")
    return key


Subject = Annotated[str, AfterValidator(_subject)]
"""A key of the section, as a principal."""


class Identities:
    def __init__(self, configured: Mapping[str, frozenset[str]] | None = None) -> None:
        """`configured` maps a person's or a group's principal to the others that it implies."""
        self._configured = configured or {}

    def expand(self, principals: Iterable[str]) -> frozenset[str]:
        """Return these principals with all that they imply, directly or through others."""
        held, waiting = set(), list(principals)
        while waiting:
            if (principal := waiting.pop()) not in held:
                held.add(principal)
                waiting += self._configured.get(principal, ())
        return frozenset(held | SIGNED_IN_TO_WINDOWS if any(map(SID.matches, held)) else held)

    def people(self) -> dict[str, frozenset[str]]:
        """Return each configured person's principals by their address, without asking any directory."""
        return {name_of(user): self.expand({user}) for user in filter(USER.matches, self._configured)}

    def given_to_groups(self) -> frozenset[str]:
        """Return every principal that someone may have through a configured group."""
        return self.expand(filter(GROUP.matches, self._configured))

    def addresses_of(self, email: str) -> set[str]:
        """Return this address and the others of the same person, but none that several people share."""
        owner = self.owner_of(USER.of(email))
        return {
            email,
            *(name_of(one) for one in self.expand({owner}) if USER.matches(one) and self.owner_of(one) == owner),
        }

    def owner_of(self, user: str) -> str:
        """Return the person whose alias this is. An address that several people share stands for none of them."""
        owners = [key for key, held in self._configured.items() if user in held and USER.matches(key)]
        return owners[0] if len(owners) == 1 and user not in self._configured else user
