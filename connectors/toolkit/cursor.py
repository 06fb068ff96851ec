"""A base class for the cursor of a source that has many change feeds, such as one for each drive."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import NamedTuple, Self

from pydantic import BaseModel

from connectors.items import Checkpoint


class Feed(NamedTuple):
    """What a cursor holds for one change feed."""

    position: str
    """The provider's token for the changes that have not been read yet."""
    fingerprint: object
    """Facts that decide what the feed's files look like, and that can change with no entry in it, such as its owner."""


class MultiFeedCursor(BaseModel):
    """A cursor that is stored as JSON, and knows which of its feeds can go on from their positions.

    A subclass declares the fields. Their names are stored, and must not change.
    """

    @abstractmethod
    def feeds(self) -> Mapping[str, Feed]:
        """Return the feeds that this cursor has a position in, by id."""

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls.model_validate_json(text)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.model_dump_json())

    def resumable(self, fingerprints: Mapping[str, object]) -> dict[str, str]:
        """Return the position of each feed that is unchanged, given the fingerprints of the feeds that exist now."""
        return {
            feed_id: feed.position
            for feed_id, feed in self.feeds().items()
            if feed_id in fingerprints and fingerprints[feed_id] == feed.fingerprint
        }

    def stale(self, fingerprints: Mapping[str, object]) -> set[str]:
        """Return the feeds that are new, changed or gone. What is indexed of them can no longer be trusted."""
        return {*self.feeds(), *fingerprints} - self.resumable(fingerprints).keys()
