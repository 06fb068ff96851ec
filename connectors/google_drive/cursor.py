"""Where a job stopped in each of Drive's change logs."""

from pydantic import BaseModel

from connectors.google_drive.coverage import Coverage


class Cursor(BaseModel):
    coverage: Coverage
    tokens: dict[str, str]
    audiences: dict[str, str] = {}
    """The target audiences that have been met since the last scan began."""
    dropped_domains: list[str] = []
    """The domains whose grants have been left out since then."""
