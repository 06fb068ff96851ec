"""Where a job stopped in each of Dropbox's change feeds."""

from pydantic import BaseModel

from connectors import Gone, Item
from connectors.dropbox.locator import Locator


class Cursor(BaseModel):
    account: str
    position: str = ""

    # The rest is for a whole team, by namespace.
    others: dict[str, str] = {}
    """The position in each that is listed on its own, which is empty while Dropbox refuses it."""
    owners: dict[str, str] = {}
    outermost: list[str] = []
    mounted: dict[str, str] = {}
    """Where the root has mounted it."""

    homes: dict[str, str] = {}
    """Who owns each private folder in a whole team's root, by path."""

    def track_mounts(self, event: Item | Gone) -> None:
        if isinstance(event, Gone):
            below = f"{event.ref}/"
            for namespace in [key for key, address in self.mounted.items() if f"{address}/".startswith(below)]:
                del self.mounted[namespace]
        elif event.is_folder and (folder := Locator.model_validate_json(event.locator)).shared_folder:
            self.mounted[folder.shared_folder] = event.ref
            if folder.is_closed:
                del self.mounted[folder.shared_folder]
