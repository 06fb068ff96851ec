"""Stands in for a connector that cannot be made, as when its sign-in or key file is missing."""

from collections.abc import Generator, Iterator

from connectors.errors import SourceError
from connectors.items import Event, Person


class Unavailable:
    """A connector whose every call fails with one cause, so that its source is down and the others go on."""

    scope = "unavailable"

    def __init__(self, cause: str) -> None:
        self._cause = cause

    def check(self) -> Iterator[str]:
        raise SourceError(self._cause)

    def scan(self, folder: str | None = None) -> Iterator[Event]:
        raise SourceError(self._cause)

    def read(self, locator: str) -> Generator[bytes, None, None]:
        raise SourceError(self._cause)


class UnavailableDirectory(Unavailable):
    """An `Unavailable` that stands in for a connector which also looks people up."""

    def person(self, email: str) -> Person | None:
        raise SourceError(self._cause)
