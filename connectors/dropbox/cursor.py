"""Where a job stopped in each of Dropbox's change feeds."""

from pydantic import Field

from connectors import Gone, Item
from connectors.dropbox.locator import Locator
from connectors.toolkit.cursor import Feed, MultiFeedCursor


class Cursor(MultiFeedCursor):
    """The positions in the root's feed and in those of a team's other namespaces."""

    account: str
    """The account's root and address. With another of either, the cursor has expired."""
    position: str = ""
    """The position in the root's feed."""

    # The other fields are used only with `whole_team`.
    others: dict[str, str] = Field(default_factory=dict)
    """The position in each namespace that is listed on its own. It is empty while Dropbox refuses to list it."""
    owners: dict[str, str] = Field(default_factory=dict)
    """The owner's address for each of those namespaces."""
    outermost: list[str] = Field(default_factory=list)
    """Those namespaces that are known to lie in no other shared folder."""
    mounted: dict[str, str] = Field(default_factory=dict)
    """The path of each namespace that the root shows."""

    homes: dict[str, str] = Field(default_factory=dict)
    """The owner of each private folder in the root, by path."""

    def feeds(self) -> dict[str, Feed]:
        return {namespace: Feed(position, self.owners.get(namespace)) for namespace, position in self.others.items()}

    def track_mounts(self, event: Item | Gone) -> None:
        """Update `mounted` with an event from the root's listing."""
        if isinstance(event, Gone):
            below = f"{event.ref}/"
            for namespace in [key for key, address in self.mounted.items() if f"{address}/".startswith(below)]:
                del self.mounted[namespace]
        elif event.is_folder and (folder := Locator.parse(event.locator)).shared_folder:
            self.mounted[folder.shared_folder] = event.ref
            if folder.is_closed:
                del self.mounted[folder.shared_folder]
