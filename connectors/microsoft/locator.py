"""The locator of a site, a folder or a file."""

from connectors.toolkit.locator import JsonLocator


class Locator(JsonLocator, frozen=True):
    site: str = ""
    """A site's ref. A library has only a `drive`, and what is in it also an `item`."""
    drive: str = ""
    item: str = ""
    version: str = ""
    is_empty: bool = False

    @property
    def address(self) -> str:
        return f"/drives/{self.drive}/items/{self.item}"
