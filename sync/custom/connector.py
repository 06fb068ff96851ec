"""The connector of a custom source, which has nothing to connect to."""

from collections.abc import Generator, Iterator
from datetime import timedelta

from connectors import Event, SourceError

CANNOT_BE_READ = "A custom source has no files to list or download. Scripts push its documents."


class CustomConnector:
    """Lets a custom source be scheduled like any other. It has no feed, no watch and no directory."""

    scope = ""
    usual_interval = timedelta(minutes=1)
    """A push that began under an earlier configuration can land at any time, and a job then renews its readers."""

    def check(self) -> Iterator[str]:
        return iter(())

    def scan(self, folder: str | None = None) -> Iterator[Event]:
        raise SourceError(CANNOT_BE_READ)

    def read(self, locator: str) -> Generator[bytes, None, None]:
        raise SourceError(CANNOT_BE_READ)
