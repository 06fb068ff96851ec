import errno
import os
import stat
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from connectors import Barrier, Checkpoint, ConnectorSettings, FileRefused, Interrupted, Item, SourceError
from connectors.errors import VANISHED

CHUNK_SIZE = 1024 * 1024
NO_PERMISSION = Barrier("restricted", "The user that docferry runs as has no permission to read it.")
HOLDS_SECRETS = Barrier("restricted", "It holds docferry's own configuration or secrets.")
TOO_DEEP = Barrier("failed", "Its path is longer than this system allows.")


class FolderSettings(ConnectorSettings, frozen=True):
    path: Path
    private_paths: frozenset[Path] = frozenset()
    """Files and folders that are listed by name but never read."""


class FolderConnector:
    """An item's id is its path below the root, percent-encoded because a name is bytes and need not be UTF-8.

    Symbolic links are never followed, since they can lead out of the root. They, pipes and devices are not listed.
    """

    Settings = FolderSettings

    def __init__(self, settings: FolderSettings) -> None:
        self._root = settings.path.resolve()
        self._url = self._root.as_uri().removesuffix("/")
        self._private_paths = {os.fsencode(path.resolve()) for path in settings.private_paths}
        self.scope = self._url

    def scan(self, folder: str | None = None) -> Iterator[Item | Checkpoint]:
        root = self._identify_root()
        try:
            waiting: list[Item] = []
            yield from self._list(folder, waiting)
            while waiting:
                item = waiting.pop()
                try:
                    yield from self._list(item.id, waiting)
                except (FileNotFoundError, NotADirectoryError):
                    continue
                except OSError as error:
                    if not isinstance(error, PermissionError) and error.errno != errno.ENAMETOOLONG:
                        raise
                    item = item.model_copy(
                        update={"barrier": NO_PERMISSION if isinstance(error, PermissionError) else TOO_DEEP}
                    )
                yield item
        except OSError as error:
            raise self._unavailable(error) from error
        # When a mount drops in mid-scan, the folders that are left look deleted.
        if self._identify_root() != root:
            raise SourceError(f"The folder {self._root} was replaced or unmounted during the scan. Run again.")
        if folder is None:
            yield Checkpoint()

    def read(self, locator: str) -> Generator[bytes, None, None]:
        try:
            with open(self._open(locator), "rb", buffering=0) as file:
                while chunk := file.read(CHUNK_SIZE):
                    yield chunk
        except OSError as error:
            self._identify_root()
            if isinstance(error, PermissionError):
                raise FileRefused(NO_PERMISSION) from error
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
                raise FileRefused(VANISHED) from error
            raise Interrupted(f"Reading from {self._root} failed ({error.strerror}).") from error

    def describe(self, name: str) -> Item:
        """One file directly in the root."""
        path = self._root / name
        return self._describe(bytes(path), path.stat(), None)

    def _list(self, folder: str | None, waiting: list[Item]) -> Iterator[Item]:
        """Yield a folder's files, and add its folders to `waiting`."""
        with os.scandir(os.path.join(bytes(self._root), unquote_to_bytes(folder or ""))) as entries:
            for entry in entries:
                try:
                    info = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                if stat.S_ISREG(info.st_mode) or stat.S_ISDIR(info.st_mode):
                    item = self._describe(entry.path, info, folder)
                    if item.is_folder and not item.barrier:
                        waiting.append(item)
                    else:
                        yield item

    def _describe(self, path: bytes, info: os.stat_result, parent: str | None) -> Item:
        name = os.path.basename(path)
        item_id = f"{parent}/{quote(name)}" if parent else quote(name)
        is_folder = stat.S_ISDIR(info.st_mode)
        return Item(
            id=item_id,
            locator=item_id,
            parent=parent,
            name=name.decode(errors="backslashreplace"),
            is_folder=is_folder,
            version="" if is_folder else f"{info.st_ino}:{info.st_size}:{info.st_mtime_ns}",
            # Copying tools set the modification time back, and inodes are used again. Nothing sets this back.
            stamp="" if is_folder else str(info.st_ctime_ns),
            barrier=self._barrier(path),
            url=f"{self._url}/{item_id}",
            size=None if is_folder else info.st_size,
            updated_at=_moment(info.st_mtime),
        )

    def _barrier(self, path: bytes) -> Barrier | None:
        if path in self._private_paths:
            return HOLDS_SECRETS
        return None if os.access(path, os.R_OK, effective_ids=True) else NO_PERMISSION

    def _open(self, locator: str) -> int:
        """Open a regular file one name at a time, so that no link put there since the scan leads out of the root."""
        *folders, name = unquote_to_bytes(locator).split(b"/")
        with ExitStack() as opened:
            folder_fd = os.open(self._root, os.O_DIRECTORY)
            opened.callback(os.close, folder_fd)
            for folder in folders:
                folder_fd = os.open(folder, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder_fd)
                opened.callback(os.close, folder_fd)
            fd = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder_fd)
        if not stat.S_ISREG(os.fstat(fd).st_mode):
            os.close(fd)
            raise FileRefused(VANISHED)
        return fd

    def _identify_root(self) -> tuple[int, int]:
        try:
            with os.scandir(self._root):  # First, since this is what mounts an automounted share.
                info = self._root.stat()
        except OSError as error:
            raise self._unavailable(error) from error
        return info.st_dev, info.st_ino

    def _unavailable(self, error: OSError) -> SourceError:
        where = os.fsdecode(error.filename or self._root)
        return SourceError(
            f"Cannot list the folder {where} ({error.strerror}). Check `path`, and that it is mounted and readable."
        )


def _moment(timestamp: float) -> datetime | None:
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(timestamp, UTC)
    return None
