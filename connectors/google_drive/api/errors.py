"""The ways in which Google refuses one request or one user, while it may serve others."""

from connectors import SourceError


class RequestRefused(SourceError):
    """Raised when Google refuses one request, for a reason that concerns only what it asked for."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(f"Google Drive turned a request down (HTTP {status}, {reason}).")
        self.status = status
        self.reason = reason


class SignInRefused(SourceError):
    """Raised when Google will not let us act as a user."""


class DriveDisabled(SignInRefused):
    """Raised when a user can sign in, but Drive or its API is turned off for them."""
