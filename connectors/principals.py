"""The syntax of a principal: the text, such as `user:ann@example.com`, that names one reader of a file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_EMAIL = r"[^@\s:]+@[^@\s:]+"
_NUMBER = r"0|[1-9]\d*"


@dataclass(frozen=True)
class Kind:
    """One kind of principal, which is written `<prefix>:<name>`."""

    prefix: str
    placeholder: str
    """Stands for the name in messages."""
    pattern: str
    """The regular expression that a valid name matches."""

    def of(self, name: str | int) -> str:
        """Return the principal with this name. The name is not checked, and keeps its letter case."""
        return f"{self.prefix}:{name}"

    def matches(self, principal: str) -> bool:
        """Whether a principal is of this kind."""
        return principal.startswith(f"{self.prefix}:")

    def names_in(self, principals: Iterable[str]) -> list[str]:
        """Return the names of the principals that are of this kind."""
        return [name_of(principal) for principal in principals if self.matches(principal)]

    def is_valid(self, text: str) -> bool:
        """Whether a text is a principal of this kind with a valid name."""
        return self.matches(text) and re.fullmatch(self.pattern, name_of(text)) is not None


ANYONE = "anyone"
USER = Kind("user", "EMAIL", _EMAIL)
GROUP = Kind("group", "ID", r"\S.*")
DOMAIN = Kind("domain", "NAME", r"[\w.-]+")
UID = Kind("uid", "N", _NUMBER)
GID = Kind("gid", "N", _NUMBER)
SID = Kind("sid", "SID", r"s-1(-\d+)+")
"""A Windows user or group."""
ENTRA = Kind("entra", "ID", r"\S+")
"""A person in Microsoft 365, by their object id or, where that is not told, their sign-in name."""
BOTH = Kind("both", "A&B", r".+&.+")
"""Whoever has two principals. Only `both` builds these."""
PERMISSION = Kind("permission", "SOURCE:NAME", r"[^:]+:.*")
"""A permission in one custom source. Only docferry builds these, so that none can reach into another source."""

CONFIGURABLE = (USER, GROUP, DOMAIN, UID, GID, SID)
"""The kinds that the configuration may name."""
SIGNED_IN_TO_WINDOWS = frozenset(map(SID.of, ("s-1-1-0", "s-1-5-11", "s-1-5-2")))
"""Everyone, Authenticated Users and Network, which whoever has any SID holds on a file server."""
UNIX_USER_SID, UNIX_GROUP_SID = SID.of("s-1-22-1-"), SID.of("s-1-22-2-")
"""With a uid or a gid after them, these are how Samba names an id that has no SID of its own."""
EVERYONE_GROUP = GROUP.of("everyone/")
"""Begins the name of a group that a provider gives to all of a company's people."""


def both(principal: str, gate: str) -> str:
    """Return the principal of whoever holds a user's or a SID's, and one of the `gates` of a source's settings."""
    return BOTH.of(f"{principal}&{gate}")


def is_company_wide(principal: str) -> bool:
    """Whether a principal is one of the well-known groups of all staff, such as Windows' Domain Users."""
    is_domain_users = re.fullmatch(r"sid:s-1-5-21(-\d+){3}-513", principal) is not None
    return is_domain_users or principal in SIGNED_IN_TO_WINDOWS or principal.startswith(EVERYONE_GROUP)


def name_of(principal: str) -> str:
    """Return what follows a principal's prefix. `anyone` has an empty name."""
    return principal.partition(":")[2]


def is_valid(text: str, kinds: Iterable[Kind] = CONFIGURABLE) -> bool:
    """Whether a text is `anyone`, or a valid principal of one of these kinds."""
    return text == ANYONE or any(kind.is_valid(text) for kind in kinds)


def normalize(text: str) -> str:
    """Return a principal that someone has typed, in its stored form. Raise `ValueError` if it is not valid."""
    if not is_valid(principal := re.sub(r":\s+", ":", text.strip().lower(), count=1)):
        forms = ", ".join(kind.of(kind.placeholder) for kind in CONFIGURABLE)
        raise ValueError(f"should hold only {forms} or {ANYONE}, not {text!r}")
    return principal


def is_email(text: str) -> bool:
    """Whether a text is an address that can name a user."""
    return re.fullmatch(_EMAIL, text) is not None


def domain_of(email: str) -> str:
    """Return an address's domain in lower case. A text with no `@` is taken for a domain."""
    return email.rpartition("@")[2].lower()
