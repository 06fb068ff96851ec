"""Where a job stopped in each of Dropbox's change feeds."""

from pydantic import Field

from connectors import Gone, Item
from connectors.dropbox.locator import Locator
from connectors.toolkit.cursor import Feed, MultiFeedCursor


class Cursor(MultiFeedCursor):
    account: str
    position: str = ""

    # The rest is for a whole team, by namespace.
    others: dict[str, str] = Field(default_factory=dict)
    """The position in each that is listed on its own, which is empty while Dropbox refuses it."""
    owners: dict[str, str] = Field(default_factory=dict)
    outermost: list[str] = Field(default_factory=list)
    mounted: dict[str, str] = Field(default_factory=dict)
    """Where the root has mounted it."""

    homes: dict[str, str] = Field(default_factory=dict)
    """Who owns each private folder in a whole team's root, by path."""

    def feeds(self) -> dict[str, Feed]:
        return {namespace: Feed(position, self.owners.get(namespace)) for namespace, position in self.others.items()}

    def track_mounts(self, event: Item | Gone) -> None:
        if isinstance(event, Gone):
            below = f"{event.ref}/"
            for namespace in [key for key, address in self.mounted.items() if f"{address}/".startswith(below)]:
                del self.mounted[namespace]
        elif event.is_folder and (folder := Locator.parse(event.locator)).shared_folder:
            self.mounted[folder.shared_folder] = event.ref
            if folder.is_closed:
                del self.mounted[folder.shared_folder]
