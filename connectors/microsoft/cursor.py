"""The cursor of a Microsoft 365 source."""

from collections.abc import Mapping

from connectors.toolkit.cursor import Feed, MultiFeedCursor


class Cursor(MultiFeedCursor):
    positions: dict[str, str]
    """Each library's link to its changes, by its drive's id."""
    folders: list[str]
    """The refs of the sites and libraries, by which the next job tells which have gone."""

    def feeds(self) -> Mapping[str, Feed]:
        return {drive: Feed(position, None) for drive, position in self.positions.items()}
