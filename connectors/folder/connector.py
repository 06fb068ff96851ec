"""The connector for a local folder or a mounted share."""

import errno
import os
import re
import stat
import threading
import time
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from connectors import (
    Barrier,
    Checkpoint,
    Context,
    CursorExpired,
    FileRefused,
    Interrupted,
    Item,
    Notice,
    SourceError,
)
from connectors.errors import CHANGED, VANISHED
from connectors.folder.access import AccessBuilder
from connectors.folder.birth_time import birth_time_of
from connectors.folder.locator import Locator, digest_of, state_of
from connectors.folder.opening import open_inside
from connectors.folder.posix import ENTER, READ, AclReader, PosixAcl
from connectors.folder.settings import FolderSettings
from connectors.folder.watching import watch
from connectors.naming import some_of
from connectors.principals import UID
from connectors.toolkit.settings import base_url

CHUNK_SIZE = 1024 * 1024
MAX_CLOCK_SKEW = 2
"""Seconds by which a file's times may lag behind our clock."""
NO_PERMISSION = Barrier("restricted", "The user that docferry runs as has no permission to read it.")
HOLDS_SECRETS = Barrier("restricted", "It holds docferry's own configuration or secrets.")
UNLISTABLE = {
    errno.EACCES: NO_PERMISSION,
    errno.EPERM: NO_PERMISSION,
    errno.ENAMETOOLONG: Barrier("failed", "Its path is longer than this system allows."),
}


@dataclass(frozen=True)
class _Entry:
    """An item, with the ACLs that guard it."""

    item: Item
    acls: frozenset[PosixAcl] | None
    """Its own ACL and those of the folders above it, up to the file system's root. None if any is unknown."""


class FolderConnector:
    """Reads a local folder or a mounted share.

    An item's id is its path below the root, percent-encoded because a name is bytes and need not be UTF-8. Symbolic
    links are never followed, since they can lead out of the root. Links, pipes and devices are not listed.
    """

    Settings = FolderSettings

    def __init__(self, settings: FolderSettings, context: Context) -> None:
        self._root = settings.path.resolve()
        self.scope = self._root.as_uri().removesuffix("/")
        self._url = base_url(settings.url) or self.scope
        self._context = context
        # Editors and administrators leave copies beside a file, such as config.yml~ and .config.yml.swp.
        private = (os.path.split(bytes(path.resolve())) for path in context.private_paths)
        copies = (
            re.escape(os.path.join(at, b"")) + rb"[.#]?" + re.escape(name) + rb"([.~#][^/]*)?" for at, name in private
        )
        self._private = re.compile(b"|".join(copies))
        self._acl_reader, self._access_builder = AclReader(), AccessBuilder(context)
        self._scanned_root: tuple[int, int] | None = None

    def check(self) -> Iterator[str]:
        self._identify_root()
        yield f"Lists {self._root}"
        if self._context.needs_access:
            yield from self._check_readers()
        folders = (path.name for path in self._root.iterdir() if path.is_dir() and not path.is_symlink())
        yield f"Top folders: {some_of(folders)}"

    def scan(self, folder: str | None = None) -> Iterator[Item | Checkpoint]:
        self._scanned_root = self._identify_root()
        try:
            yield from self._walk(self._find(folder or ""))
        except OSError as error:
            if folder:  # It has just gone or been closed, which a full scan can cope with.
                raise CursorExpired(f"A folder changed as it was listed ({error.strerror}).") from error
            raise self._unavailable(error) from error
        self._confirm_root()
        if folder is None:
            yield Checkpoint()

    def read(self, locator: str) -> Generator[bytes, None, None]:
        listed = Locator.parse(locator)
        try:
            with open(open_inside(self._root, unquote_to_bytes(listed.id)), "rb", buffering=0) as file:
                while chunk := file.read(CHUNK_SIZE):
                    self._confirm_readers(listed, os.fstat(file.fileno()))
                    yield chunk
        except OSError as error:
            self._confirm_root()
            if isinstance(error, PermissionError):
                raise FileRefused(NO_PERMISSION) from error
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
                raise FileRefused(VANISHED) from error
            raise Interrupted(
                f"Reading from {self._root} failed ({error.strerror}). Check the disk or the mount."
            ) from error

    def watch(self, stop: threading.Event) -> Iterator[set[str] | None]:
        for paths in watch(self._root, self._identify_root, stop):
            if paths is None:
                yield None
            elif refs := {quote(bytes(path.relative_to(self._root))) for path in paths if self._is_in_scope(path)}:
                yield refs

    def lookup(self, ref: str, log: str | None = None) -> Item | None:
        self._confirm_root()
        if self._is_in_skipped_folder(ref):
            return None
        try:
            found = self._find(ref)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise CursorExpired(f"A changed file cannot be looked up ({error.strerror}).") from error
        return found.item

    def describe(self, path: str) -> Item:
        """Return one item, given its path below the root."""
        return self._find(quote(os.fsencode(path))).item

    def _check_readers(self) -> Iterator[str]:
        if self.describe("").access is None:
            raise SourceError(
                f"Who may read {self._root} depends on rules that docferry cannot evaluate, such as NFSv4 or Windows "
                "ACLs, so nobody but the operator would find its files. Set `readers` for this source."
            )
        for folder, acl in self._acls_of([self._root, *self._root.parents]).items():
            owner, is_above = UID.of(folder.stat().st_uid), folder != self._root
            # A share that only one group may enter is usually meant to be so, but a closed folder above is overlooked.
            if acl and not acl.others and (is_above or acl.granted <= {owner}):
                who = ", ".join([f"its owner ({owner})", *sorted(acl.granted - {owner})])
                where = f"{folder}, above `path`," if is_above else folder
                yield Notice(
                    f"The folder {where} admits only {who}, so nobody else finds these files. "
                    "To let others find them, set `readers` for this source"
                )

    def _acls_of(self, folders: Iterable[Path]) -> dict[Path, PosixAcl | None]:
        return {folder: self._acl_reader.of(bytes(folder), folder.stat(), ENTER) for folder in folders}

    def _confirm_readers(self, listed: Locator, opened: os.stat_result) -> None:
        """Raise if a file has been replaced since it was listed, or has changed and now has other readers.

        Newer bytes for the same readers are accepted, since a log that keeps growing would otherwise never be read.
        """
        if state_of(opened) != listed.state:
            now = Locator.parse(self._find(listed.id).item.locator)
            if (now.inode, now.readers) != (str(opened.st_ino), listed.readers):
                raise FileRefused(CHANGED)

    def _walk(self, start: _Entry) -> Iterator[Item]:
        waiting: list[_Entry] = []
        began = time.time() - MAX_CLOCK_SKEW
        yield from self._list(start, waiting, began)
        while waiting:
            folder = waiting.pop()
            try:
                yield from self._list(folder, waiting, began)
                yield folder.item
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                if error.errno not in UNLISTABLE:
                    raise
                yield folder.item.model_copy(update={"barrier": UNLISTABLE[error.errno]})

    def _list(self, folder: _Entry, waiting: list[_Entry], began: float) -> Iterator[Item]:
        """Yield a folder's files, and add its folders to `waiting`."""
        with os.scandir(self._path(folder.item.id)) as entries:
            for entry in entries:
                try:
                    info = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                if not _is_listed(info):
                    continue
                found = self._describe(entry.path, info, folder)
                if info.st_ctime > began and not found.item.is_folder:
                    try:  # A folder above may have been closed since the walk passed it, and just before this edit.
                        found = self._find(found.item.id)
                    except (FileNotFoundError, NotADirectoryError, PermissionError):
                        continue
                if not found.item.is_folder or found.item.barrier:
                    yield found.item
                elif not self._is_skipped(found.item.id):
                    waiting.append(found)

    def _find(self, item_id: str) -> _Entry:
        """Look one item up from the root down, so that it has the current ACLs of the folders above it."""
        found = self._find_in(None, "")
        for step in _ids_down_to(item_id):
            found = self._find_in(found, step)
        return found

    def _find_in(self, folder: _Entry | None, item_id: str) -> _Entry:
        if folder and not folder.item.is_folder:
            raise NotADirectoryError
        if folder and folder.item.id and folder.item.barrier:
            raise PermissionError(errno.EACCES, folder.item.barrier.reason.rstrip("."))
        if not _is_listed(info := os.lstat(path := self._path(item_id))):
            raise FileNotFoundError
        return self._describe(path, info, folder)

    def _is_in_scope(self, path: Path) -> bool:
        """Whether a scan would enter the folder that holds this path."""
        if not path.is_relative_to(self._root):
            return False
        item_id = quote(bytes(path.relative_to(self._root)))
        return not self._is_in_skipped_folder(item_id) and not any(
            self._private.fullmatch(self._path(folder)) for folder in _ids_down_to(item_id.rpartition("/")[0])
        )

    def _is_in_skipped_folder(self, item_id: str) -> bool:
        return any(map(self._is_skipped, _ids_down_to(item_id.rpartition("/")[0])))

    def _is_skipped(self, folder_id: str) -> bool:
        return self._context.skips_folder(f"/{_printable(unquote_to_bytes(folder_id))}")

    def _describe(self, path: bytes, info: os.stat_result, folder: _Entry | None) -> _Entry:
        name = os.path.basename(path)
        item_id = f"{folder.item.id}/{quote(name)}".lstrip("/") if folder else ""
        is_folder = stat.S_ISDIR(info.st_mode)

        def with_own_acl(acls: frozenset[PosixAcl] | None, need: int) -> frozenset[PosixAcl] | None:
            acl = self._acl_reader.of(path, info, need) if acls is not None and self._context.needs_access else None
            return acls | {acl} if acl and acls is not None else None

        above = folder.acls if folder else _all_known(self._acls_of(self._root.parents).values())
        acls = with_own_acl(above, ENTER if is_folder else READ)
        # Someone can pass through a folder without being able to open it.
        to_open = with_own_acl(acls, READ) if is_folder else acls
        access = self._access_builder.build(to_open) if to_open else None
        item = Item(
            id=item_id,
            locator=item_id if is_folder else str(Locator(item_id, state_of(info), digest_of(access))),
            parent=item_id.rpartition("/")[0] or None,
            name=_printable(name),
            is_folder=is_folder,
            version="" if is_folder else f"{info.st_ino}:{info.st_size}:{info.st_mtime_ns}",
            # Copying tools set the modification time back, and inodes are used again. The change time only grows.
            stamp="" if is_folder else str(info.st_ctime_ns),
            identity=f"{info.st_ino}:{(birth_time := birth_time_of(path))}",
            identity_is_reused=not birth_time,
            barrier=self._barrier(path),
            access=access,
            url=f"{self._url}/{item_id}",
            size=None if is_folder else info.st_size,
            updated_at=_to_datetime(info.st_mtime),
        )
        return _Entry(item, acls)

    def _barrier(self, path: bytes) -> Barrier | None:
        if self._private.fullmatch(path):
            return HOLDS_SECRETS
        return None if os.access(path, os.R_OK, effective_ids=True) else NO_PERMISSION

    def _path(self, item_id: str) -> bytes:
        return os.path.join(bytes(self._root), unquote_to_bytes(item_id))

    def _confirm_root(self) -> None:
        """Raise if the root is not the one that was scanned, since all in a dropped mount would look deleted."""
        if self._identify_root() != self._scanned_root and self._scanned_root:
            raise SourceError(f"The folder {self._root} was replaced or unmounted during the job. Run again.")

    def _identify_root(self) -> tuple[int, int]:
        """Return the root's device and inode."""
        try:
            with os.scandir(self._root):  # This comes first, since it is what mounts an automounted share.
                info = self._root.stat()
        except OSError as error:
            raise self._unavailable(error) from error
        return info.st_dev, info.st_ino

    def _unavailable(self, error: OSError) -> SourceError:
        where = os.fsdecode(error.filename or self._root)
        return SourceError(
            f"Cannot list the folder {where} ({error.strerror}). Check `path`, and that it is mounted and readable."
        )


def _ids_down_to(item_id: str) -> Iterator[str]:
    """Return the ids of the folders between the root and an item, from the top, and then the item's own."""
    return accumulate(item_id.split("/") if item_id else [], "{}/{}".format)


def _all_known(acls: Collection[PosixAcl | None]) -> frozenset[PosixAcl] | None:
    return frozenset(filter(None, acls)) if all(acls) else None


def _is_listed(info: os.stat_result) -> bool:
    return stat.S_ISREG(info.st_mode) or stat.S_ISDIR(info.st_mode)


def _printable(name: bytes) -> str:
    return name.decode(errors="backslashreplace")


def _to_datetime(timestamp: float) -> datetime | None:
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(timestamp, UTC)
    return None
