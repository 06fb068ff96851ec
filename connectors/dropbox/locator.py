from connectors.items import OrderedSet
from connectors.toolkit.locator import JsonLocator


class Locator(JsonLocator, frozen=True):
    """Enough to read a file, to list a folder, and to ask again who may read either."""

    path: str
    namespace: str | None = None
    """Set outside the account's own root."""
    shared_folder: str | None = None
    """Its id as a shared folder."""
    is_nested: bool = False
    """It lies in a shared folder."""
    shared_above: str | None = None
    """The shared folder that it lies in, where the feed does not cover the folder that holds it."""
    in_home: bool = False
    """It lies in a member's own folder of a team space. Noted only where a shared folder's members are asked for."""
    member_folder: str | None = None
    """The namespace of the other member whose own it is, where the root shows their folder."""
    is_closed: bool = False
    """The account sees this folder, but not what is in it."""
    has_members: bool = False

    # The rest is for a file that must be exported, which Dropbox does only for the newest text.
    export_format: str | None = None
    """None is the file's default, which need not be among the formats that may be asked for."""
    listed_path: str | None = None
    listed_in: str | None = None
    """The shared folder that it lay in."""
    listed_readers: OrderedSet[str] = frozenset()
    """All of them, inherited ones too."""

    @property
    def is_export(self) -> bool:
        return bool(self.listed_path or self.export_format)

    @property
    def depends_on_members(self) -> bool:
        return bool(self.shared_folder or self.shared_above or self.has_members or self.listed_in)
