"""The connector for one share."""

import hashlib
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from itertools import islice
from urllib.parse import quote

from smbclient import SMBDirEntryInformation

from connectors import Barrier, Checkpoint, Context, FileRefused, Item, Notice, SourceError
from connectors.errors import CHANGED, VANISHED
from connectors.naming import Examples, some_of
from connectors.principals import SID
from connectors.smb.access import AccessBuilder
from connectors.smb.acl import READ, TRAVERSE, WindowsAcl, acl_of
from connectors.smb.aliases import Aliases
from connectors.smb.client import Client, Refused
from connectors.smb.settings import SmbSettings
from connectors.toolkit.checks import try_reading
from connectors.toolkit.threads import map_in_threads

BATCH_SIZE = 500
DIRECTORY, REPARSE_POINT, STUB = 0x10, 0x400, 0x1000 | 0x40000 | 0x400000
DFS_LINK = 0x8000000A
NAMES_ANOTHER_FILE = 0x20000000  # The bit that the reparse tags of symbolic links and junctions have.
NO_FILE_ID = (0, 2**64 - 1)
DENIED = Barrier("restricted", "The account that docferry signs in with has no permission to read it.")
IN_USE = Barrier("failed", "Another program has locked it.")
OFFLINE = Barrier("restricted", "It has been moved to offline storage, and reading it would fetch it back.")
NOT_FOLLOWED = Barrier("restricted", "It is a DFS link to another share. Add that share as a source of its own.")


@dataclass(frozen=True)
class _Found:
    item: Item
    guards: tuple[WindowsAcl, ...] = ()
    """The lists of the folders down to here that a reader must pass."""
    is_exact: bool = True
    lineage: frozenset[str] = frozenset()
    """The identities of the folders down to here."""
    is_from_unix: bool = False


class SmbConnector:
    """An item's id is its path below `path`. A change of permissions leaves no trace, so every job reads them all."""

    Settings = SmbSettings
    usual_interval = timedelta(minutes=15)
    max_concurrency = 8  # Each takes a connection, for which Samba starts a process.

    def __init__(self, settings: SmbSettings, context: Context) -> None:
        self._settings = settings
        self._context = context
        self._client = Client(settings)
        self._access_builder = AccessBuilder(settings, context)
        self.scope = f"{settings.network_path()}:{settings.port}"

    def check(self) -> Iterator[str]:
        found = list(islice(self._children(self._top()), BATCH_SIZE))
        yield f"Lists {self._settings.network_path()} as {self._settings.username}"
        yield f"Top folders: {some_of(one.item.name for one in found if one.item.is_folder)}"
        if file := next((one for one in self.scan() if isinstance(one, Item) and one.size and not one.barrier), None):
            yield try_reading(self, file)
        held = self._context.given_to_groups.union(*self._context.people.values())
        if self._context.needs_access and not (self._context.domain_sid or SID.names_in(held)):
            yield Notice("Nobody has a SID, so only operators find these files. Set `directory` or `identities`")

    def scan(self, folder: str | None = None) -> Iterator[Item | Notice | Checkpoint]:
        if not (start := self._find(folder or "")):
            return
        inexact, unlisted = Examples(), Examples()
        with closing(Aliases()) as aliases:
            for found in self._walk(start):
                yield (item := found.item)
                if item.is_folder and item.barrier:
                    unlisted.add(f"/{item.id}")
                if not (item.is_folder or found.is_exact):
                    inexact.add(f"/{item.id}")
                if found.is_from_unix and item.identity and not item.is_folder:
                    aliases.add(item)
            for item in aliases.narrowed():
                inexact.add(f"/{item.id}")
                yield item
        if inexact:
            yield Notice(
                f"The permissions of {inexact.counted('file')} cannot be expressed exactly, so fewer people find "
                f"than can open: {inexact}. docs/smb.md lists the causes."
            )
        if unlisted:
            yield Notice(f"{unlisted.counted('folder')} cannot be listed: {unlisted}. `docferry explain` says why.")
        if folder is None:
            yield Checkpoint()

    def read(self, locator: str) -> Generator[bytes, None, None]:
        listed_digest, _, item_id = locator.partition(":")
        try:
            with closing(self._client.read(self._path(item_id), with_descriptor=bool(listed_digest))) as chunks:
                for chunk, descriptor in chunks:
                    # Newer bytes for the same readers are accepted, or a log that keeps growing would never be read.
                    if _digest(descriptor) != listed_digest:
                        raise FileRefused(CHANGED)
                    yield chunk
        except Refused as refusal:
            self._top()  # Raises if the whole share is what has closed.
            raise FileRefused(_barrier_of(refusal)) from refusal

    def lookup(self, ref: str, log: str | None = None) -> Item | None:
        return found.item if (found := self._find(ref)) else None

    def close(self) -> None:
        self._client.close()

    def _walk(self, start: _Found) -> Iterator[_Found]:
        """A folder comes after its files, since only listing it shows whether it has a barrier."""
        waiting = [start]
        while waiting:
            folder = waiting.pop()
            try:
                for found in self._children(folder):
                    if not found.item.is_folder or found.item.barrier:
                        yield found
                    elif not self._context.skips_folder(f"/{found.item.id}"):
                        waiting.append(found)
            except Refused as refusal:
                if folder is start:
                    raise self._unusable(refusal) from refusal
                if refusal.is_missing:
                    continue
                folder = _with_barrier(folder, _barrier_of(refusal))
            if folder.item.id != start.item.id:
                yield folder

    def _children(self, folder: _Found, pattern: str = "*") -> Iterator[_Found]:
        with closing(self._client.entries(self._path(folder.item.id), pattern)) as entries:
            while batch := list(islice(entries, BATCH_SIZE)):
                yield from filter(None, map_in_threads(partial(self._describe, folder), batch))

    def _top(self) -> _Found:
        """Return the source's top folder, once it has proved to be open to us."""
        names = self._settings.path.split("/") if self._settings.path else []
        guards: tuple[WindowsAcl, ...] = ()
        try:
            self._client.try_listing(self._settings.path)
            for depth in range(len(names) + 1 if self._context.needs_access else 0):
                guards += self._guards(self._client.descriptor("/".join(names[:depth])))
        except Refused as refusal:
            raise self._unusable(refusal) from refusal
        return _Found(Item(id="", name="", locator="", is_folder=True), guards)

    def _find(self, item_id: str) -> _Found | None:
        found = self._top()
        try:
            for name in filter(None, item_id.split("/")):
                matches = (
                    [] if found.item.barrier else [one for one in self._children(found, name) if one.item.name == name]
                )
                if not matches:
                    return None
                found = matches[0]
        except Refused:
            return None
        return found

    def _describe(self, folder: _Found, entry: SMBDirEntryInformation) -> _Found | None:
        """Return None for a symbolic link or a junction, which can lead anywhere, and for what has just gone."""
        tag = entry.ea_size if entry.file_attributes & REPARSE_POINT else 0
        item = self._item(folder.item.id, entry)
        if tag & NAMES_ANOTHER_FILE or (item.is_folder and item.identity in folder.lineage):
            return None
        found = _Found(item, lineage=folder.lineage | {item.identity} - {""} if item.is_folder else frozenset())
        if tag == DFS_LINK:  # The other share has rights of its own, which `share_readers` does not state.
            return _with_barrier(found, NOT_FOLLOWED)
        try:
            return self._with_readers(found, folder) if self._context.needs_access else found
        except Refused as refusal:
            return None if refusal.is_missing else _with_barrier(found, _barrier_of(refusal))

    def _with_readers(self, found: _Found, folder: _Found) -> _Found:
        descriptor = self._client.descriptor(self._path(found.item.id))
        acls = (*folder.guards, acl_of(descriptor, READ))
        access, is_exact = self._access_builder.build(acls)
        locator = found.item.id if found.item.is_folder else f"{_digest(descriptor)}:{found.item.id}"
        item = found.item.model_copy(update={"access": access, "locator": locator})
        guards = tuple(dict.fromkeys((*folder.guards, *self._guards(descriptor)))) if item.is_folder else ()
        return replace(found, item=item, guards=guards, is_exact=is_exact, is_from_unix=acls[-1].is_from_unix)

    def _item(self, folder_id: str, entry: SMBDirEntryInformation) -> Item:
        item_id = f"{folder_id}/{entry.file_name}".lstrip("/")
        item = partial(
            Item,
            id=item_id,
            name=entry.file_name,
            parent=folder_id or None,
            # The time of creation is no use: Samba often makes it up from the others, so that even a read changes it.
            identity="" if entry.file_id in NO_FILE_ID else str(entry.file_id),
            identity_is_reused=True,
            url=f"smb://{self._settings.server}/{quote(f'{self._settings.share}/{self._path(item_id)}')}",
        )
        if entry.file_attributes & DIRECTORY:
            return item(locator=item_id, is_folder=True)
        return item(
            locator=f":{item_id}",
            version=f"{entry.file_id}:{entry.end_of_file}:{entry.last_write_time.timestamp()}",
            stamp=str(entry.change_time.timestamp()),  # Copying tools set the time of writing back.
            size=entry.end_of_file,
            updated_at=entry.last_write_time,
            barrier=OFFLINE if entry.file_attributes & STUB else None,
        )

    def _guards(self, folders_descriptor: bytes) -> tuple[WindowsAcl, ...]:
        """Windows lets people open a file by its path through closed folders. Unix permissions do not."""
        acl = acl_of(folders_descriptor, TRAVERSE)
        return (acl,) if acl.is_from_unix or self._settings.check_folders else ()

    def _path(self, item_id: str) -> str:
        return f"{self._settings.path}/{item_id}".strip("/")

    def _unusable(self, refusal: Refused) -> SourceError:
        remedy = f"Let {self._settings.username} read it and its permissions" if refusal.is_denied else "Check `path`"
        return SourceError(f"Cannot list {self._settings.network_path()} ({refusal}). {remedy}.")


def _with_barrier(found: _Found, barrier: Barrier) -> _Found:
    return replace(found, item=found.item.model_copy(update={"barrier": barrier}))


def _barrier_of(refusal: Refused) -> Barrier:
    if refusal.is_denied:
        return DENIED
    if refusal.is_missing:
        return VANISHED
    return IN_USE if refusal.is_in_use else Barrier("failed", f"The server refuses it ({refusal}).")


def _digest(descriptor: bytes) -> str:
    return hashlib.sha256(descriptor).hexdigest()[:16] if descriptor else ""
