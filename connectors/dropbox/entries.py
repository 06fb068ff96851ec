"""Turns Dropbox's metadata into items."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC
from typing import Any

from dropbox.files import DeletedMetadata, FolderMetadata

from connectors import Barrier, Gone, Item
from connectors.dropbox.locator import Locator
from connectors.dropbox.paths import is_within, top_of

NOT_EXPORTABLE = Barrier("unsupported", "Dropbox can neither download nor export this kind of file.")
SYMLINK = Barrier("unsupported", "It is a symbolic link, which has no content of its own.")
NO_OWNER = Barrier("restricted", "This may be a member's own folder, and Dropbox does not say whose.")
NAMESPACE = "ns:"


@dataclass(frozen=True)
class Home:
    """A member's own folder in the team's root."""

    namespace: str
    email: str
    is_removed: bool = False


UNKNOWN_OWNER = Home("unknown", "")


@dataclass(frozen=True)
class Space:
    """A folder tree with its own listing and feed: the account's root, or another of a team's namespaces."""

    namespace: str | None
    """Its id, or None for the account's root."""
    name: str
    owner: str
    home: str | None
    """The namespace in it that is private to its owner, though Dropbox may give it a shared folder's id."""
    home_path: str | None = None
    """The path of that namespace, unless it is the top."""
    root: str | None = None
    """The namespace of the team's root, which holds the owner's own folder."""
    first_level: int = 1
    """The depth of the topmost entries that the feed covers."""
    home_at: Callable[[str], Home | None] = lambda _path: None
    """Returns the member's folder at a top-level path, in a listing that can show other members' folders."""

    @property
    def address(self) -> str:
        """The prefix of its items' addresses, which is also the ref of its top folder."""
        return f"{NAMESPACE}{self.namespace}" if self.namespace else ""

    def top_folder(self) -> Item:
        """Return the item for the namespace itself, which Dropbox does not list."""
        shared_folder = None if self.home else self.namespace
        locator = Locator(path="", namespace=self.namespace, shared_folder=shared_folder, is_nested=not self.home)
        return _item(locator, id=self.address, address=self.address, name=self.name, is_folder=True)

    def describe(self, entry: Any) -> Item | Gone:
        """Turn one of Dropbox's entries into an event. An item does not have its access yet."""
        if isinstance(entry, DeletedMetadata):
            return Gone(self.address + entry.path_lower)
        top, is_folder = top_of(entry.path_lower), isinstance(entry, FolderMetadata)
        is_top = entry.path_lower == top
        if (is_top and not is_folder) or not (home := self.home_at(top)):
            return self._describe(entry)
        if home is UNKNOWN_OWNER and not is_folder:  # Its folders stay, so that those that are shared keep their place.
            return Gone(entry.path_lower)
        member_folder = None if home.namespace == self.home else home.namespace
        found = replace(self, home=home.namespace, home_path=top)._describe(entry, member_folder)
        if is_top and isinstance(found, Item):
            return found.model_copy(update={"barrier": NO_OWNER} if home is UNKNOWN_OWNER else {"alias": home.email})
        return found

    def _describe(self, entry: Any, member_folder: str | None = None) -> Item | Gone:
        address = self.address + entry.path_lower
        parent = address.rpartition("/")[0] or None
        above, own = self._shared_folders(entry)
        if own and self.namespace:  # It is only mounted here, and is listed as a space of its own or in the root.
            return Gone(address)
        is_folder = isinstance(entry, FolderMetadata)
        shared_above = above if address.count("/") <= self.first_level and not own and not self.namespace else None
        listed_in = None if is_folder or entry.is_downloadable else above
        common = {"id": entry.id, "name": entry.name, "address": address, "parent": parent}
        locator = Locator(
            path=entry.id,
            namespace=self.namespace,
            shared_folder=own,
            is_nested=bool(above),
            shared_above=shared_above,
            in_home=bool(own or shared_above or listed_in) and is_within(entry.path_lower, self.home_path),
            member_folder=None if above or own else member_folder,
            is_closed=is_closed(entry),
            has_members=bool(getattr(entry, "has_explicit_shared_members", False)),
            listed_in=listed_in,
        )
        if is_folder:
            if locator.is_closed and not own:  # With `whole_team`, its namespace lists it too, at another path.
                common["id"] = f"closed:{entry.id}"
            return _item(locator, **common, is_folder=True, url=self._link("home"))
        common |= {
            "url": entry.preview_url or self._link("preview"),
            "updated_at": entry.server_modified.replace(tzinfo=UTC),
        }
        return _binary_item(entry, locator, common) if entry.is_downloadable else _export_item(entry, locator, common)

    def _shared_folders(self, entry: Any) -> tuple[str | None, str | None]:
        """Return the ids of the shared folder around an entry, and of the one that it is. Home folders do not count."""
        above, own = getattr(entry.sharing_info, "parent_shared_folder_id", None), shared_folder_id(entry)
        if not self.home:
            return above or self.namespace, own
        in_home = is_within(entry.path_lower, self.home_path)
        if own == self.home or (in_home and is_within(self.home_path or "", entry.path_lower)):
            return None, None
        is_private = above == self.home or (above == self.root and (self.namespace or in_home))
        return None if is_private else above, own

    def _link(self, page: str) -> str | None:
        """Return a link's template. Outside the root there is none, since people mount a folder where they like."""
        return None if self.namespace else f"https://www.dropbox.com/{page}{{path}}"


def shared_folder_id(entry: Any) -> str | None:
    """Return an entry's id as a shared folder, if it is one."""
    return getattr(entry.sharing_info, "shared_folder_id", None)


def is_closed(entry: Any) -> bool:
    """Whether the caller sees this folder but may not see what is in it."""
    return any(getattr(entry.sharing_info, flag, False) for flag in ("no_access", "traverse_only"))


def _binary_item(entry: Any, locator: Locator, common: dict[str, Any]) -> Item:
    return _item(
        # It is read by revision, so that we get the bytes that were listed even if the file has changed since.
        locator.replace(path=f"rev:{entry.rev}"),
        **common,
        version=entry.content_hash or f"{entry.id}@{entry.rev}",
        hash=entry.content_hash and f"dropbox:{entry.content_hash}",
        size=entry.size,
        barrier=SYMLINK if entry.symlink_info else None,
    )


def _export_item(entry: Any, locator: Locator, common: dict[str, Any]) -> Item:
    """Return the item for a file that must be exported, such as Paper. Its size and hash do not describe the export."""
    info = entry.export_info
    has_default = bool(info and info.export_as)
    export_format = next(iter(info.export_options or []), None) if info and not has_default else None
    return _item(
        locator.replace(export_format=export_format, listed_path=entry.path_lower),
        **common,
        version=f"{entry.id}@{entry.rev}",
        exported=True,
        barrier=None if has_default or export_format else NOT_EXPORTABLE,
    )


def _item(locator: Locator, **facts: Any) -> Item:
    return Item(locator=str(locator), log=locator.namespace or "", **facts)
