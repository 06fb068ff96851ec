"""Stops a paged listing that goes round in a circle."""

from connectors.errors import SourceError


class PageTokens:
    """The tokens that one listing has been given."""

    def __init__(self, provider: str) -> None:
        self._provider = provider
        self._seen: set[int] = set()

    def checked(self, token: str) -> str:
        """Return the token, unless it has come before."""
        if hash(token) in self._seen:
            raise SourceError(f"{self._provider} gives the same page of a listing again and again. Run again later.")
        self._seen.add(hash(token))
        return token
