"""Who a person is: what the `identities` setting and the providers' directories say of an address."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated

from pydantic import AfterValidator

from connectors import Person
from docferry.errors import UsageError
from sync.settings import EMAIL


def _subject(key: str) -> str:
    if re.fullmatch(EMAIL, key := key.strip().lower().removeprefix("user:")):
        return f"user:{key}"
    if not re.fullmatch(r"group:\S.*", key):
        raise ValueError("should be a person's email address, or group:ID")
    return key


Subject = Annotated[str, AfterValidator(_subject)]


def address_of(text: str) -> str:
    if not re.fullmatch(EMAIL, email := text.strip().lower()):
        raise UsageError(f"{email or 'An empty text'} is not an email address.")
    return email


class Identities:
    def __init__(self, configured: Mapping[str, frozenset[str]] | None = None) -> None:
        """`configured` gives what else each person or group is."""
        self._configured = configured or {}

    def people(self) -> dict[str, frozenset[str]]:
        """Everyone in the setting, as far as it alone tells."""
        subjects = (subject for subject in self._configured if subject.startswith("user:"))
        return {subject.removeprefix("user:"): self._widened({subject}) for subject in subjects}

    def given_to_groups(self) -> frozenset[str]:
        return self._widened(subject for subject in self._configured if subject.startswith("group:"))

    def principals(self, email: str, directories: Sequence[Callable[[str], Person]]) -> frozenset[str] | None:
        """All that someone may read by, or None if any directory has suspended them."""
        email = address_of(email)
        held = self._widened({self._known_as(f"user:{email}"), "anyone"})
        presumed = {f"domain:{email.rpartition('@')[2]}"}
        answered: list[set[str]] = [set() for _ in directories]
        # An alias that one directory tells of may be the only address by which another knows the person.
        while lookups := [
            (position, principal)
            for position, known in enumerate(answered)
            for principal in sorted(held - known)
            if principal.startswith("user:")
        ]:
            position, user = lookups[0]
            person = directories[position](user.removeprefix("user:"))
            if person.suspended:
                return None
            found = {principal.lower() for principal in person.principals}
            answered[position] |= {user, *found}
            presumed -= person.lacks
            held = self._widened(held | found)
        return held | presumed

    def _known_as(self, user: str) -> str:
        """An alias stands for its person. An address that several people share stands for none of them."""
        owners = [key for key, held in self._configured.items() if user in held and key.startswith("user:")]
        return owners[0] if len(owners) == 1 and user not in self._configured else user

    def _widened(self, principals: Iterable[str]) -> frozenset[str]:
        held, waiting = set(), list(principals)
        while waiting:
            if (principal := waiting.pop()) not in held:
                held.add(principal)
                waiting += self._configured.get(principal, ())
        return frozenset(held)
