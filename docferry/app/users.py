"""The person on whose behalf a command or a request acts."""

from dataclasses import dataclass, field
from typing import Literal, Self

from connectors.principals import is_email
from docferry.errors import UsageError

Channel = Literal["page", "api", "mcp"]
OPERATOR_NAME = "the operator"


@dataclass(frozen=True)
class User:
    email: str | None
    """In lower case. None is the operator, who finds everything."""
    channel: Channel | None = field(default=None, compare=False)
    """The way by which they came. None on the command line, which the audit does not record."""
    is_impersonated: bool = field(default=False, compare=False)
    """It is really the operator, who wants to see what this person finds."""

    def __str__(self) -> str:
        return self.email or OPERATOR_NAME

    @classmethod
    def parse(cls, typed: str | None) -> Self:
        """Return the person whose address an operator has typed, or the operator if they typed none."""
        if typed is None:
            return cls(None)
        if not is_email(email := typed.strip().lower()):
            raise UsageError(f"{email or 'An empty text'} is not an email address.")
        return cls(email)
