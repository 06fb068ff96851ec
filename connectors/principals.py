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
PERMISSION = Kind("permission", "SOURCE:NAME", r"[^:]+:.*")
"""A permission in one custom source. Only docferry builds these, so that none can reach into another source."""

CONFIGURABLE = (USER, GROUP, DOMAIN, UID, GID)
"""The kinds that the configuration may name."""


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
