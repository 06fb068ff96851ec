"""The ways in which Dropbox turns down one request while it may serve others."""

from connectors import SourceError


class Refused(SourceError):
    """Raised when Dropbox refuses one request, in general or for the member whom we act for."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code
        """Dropbox's own name for the cause."""


class RouteError(Refused):
    """Raised when Dropbox understands a request and answers with one of that route's errors."""

    def __init__(self, *tags: str) -> None:
        super().__init__(f"Dropbox turned a request down ({'/'.join(tags)}).", "/".join(tags))
        self.tags = tags


class BadRequest(Refused):
    """Raised when Dropbox does not accept a request's arguments, or this kind of token for it."""
