"""The locator of a Dropbox file or folder."""

from connectors.items import OrderedSet
from connectors.toolkit.locator import JsonLocator


class Locator(JsonLocator, frozen=True):
    """All that is needed to read a file, to list a folder, and to ask again who may read either."""

    path: str
    """What Dropbox's routes take as a path: an id, or `rev:` and a revision."""
    namespace: str | None = None
    """Its namespace, if that is listed apart from the account's root."""
    shared_folder: str | None = None
    """Its id as a shared folder, if it is one."""
    is_nested: bool = False
    """Whether it lies in a shared folder."""
    shared_above: str | None = None
    """The shared folder that it lies in. Set only if the feed does not cover its parent."""
    in_home: bool = False
    """Whether it lies in a member's own folder of a team space. Set only if its readers come from a shared folder."""
    member_folder: str | None = None
    """The namespace of the other member who owns it, if the root shows their folder."""
    is_closed: bool = False
    """Whether the account sees this folder, but not what is in it."""
    has_members: bool = False
    """Whether this file is shared by itself."""

    # The other fields are for a file that must be exported. Dropbox exports only the newest text.
    export_format: str | None = None
    """The format to ask for. None gives the file's default, which cannot always be asked for by name."""
    listed_path: str | None = None
    """Its lower-case path when it was listed."""
    listed_in: str | None = None
    """The shared folder that it lay in when it was listed."""
    listed_readers: OrderedSet[str] = frozenset()
    """Its readers when it was listed, including inherited ones."""

    @property
    def is_export(self) -> bool:
        return bool(self.listed_path or self.export_format)

    @property
    def depends_on_members(self) -> bool:
        """Whether its readers can change with no entry in the feed."""
        return bool(self.shared_folder or self.shared_above or self.has_members or self.listed_in)
