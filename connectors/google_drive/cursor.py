"""Where a job stopped in each of Drive's change logs."""

from pydantic import Field

from connectors.google_drive.coverage import Coverage
from connectors.toolkit.cursor import Feed, MultiFeedCursor


class Cursor(MultiFeedCursor):
    """The position in each change log, and the coverage that those positions belong to."""

    coverage: Coverage
    tokens: dict[str, str]
    """The position in each log."""
    audiences: dict[str, str] = Field(default_factory=dict)
    """The target audiences that have been met since the last scan began."""
    dropped_domains: list[str] = Field(default_factory=list)
    """The domains whose grants have been left out since the last scan began."""

    def feeds(self) -> dict[str, Feed]:
        return {log: Feed(self.tokens[log], fingerprint) for log, fingerprint in self.coverage.fingerprints.items()}
