"""The person on whose behalf a command or a request acts."""

from dataclasses import dataclass
from typing import Self

from connectors.principals import is_email
from docferry.errors import UsageError


@dataclass(frozen=True)
class User:
    email: str | None
    """In lower case. None is the operator, who finds everything."""

    @classmethod
    def parse(cls, typed: str | None) -> Self:
        """Return the person whose address an operator has typed, or the operator if they typed none."""
        if typed is None:
            return cls(None)
        if not is_email(email := typed.strip().lower()):
            raise UsageError(f"{email or 'An empty text'} is not an email address.")
        return cls(email)
