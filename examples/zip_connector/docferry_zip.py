"""Indexes the members of one ZIP file, each as a document of its own."""

import zlib
from collections.abc import Generator, Iterator
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from connectors import Barrier, Checkpoint, ConnectorSettings, Context, FileRefused, Item, SourceError


class ZipSettings(ConnectorSettings, frozen=True):
    archive: Path


class ZipConnector:
    Settings = ZipSettings

    def __init__(self, settings: ZipSettings, context: Context) -> None:
        self._path = settings.archive
        self.scope = str(settings.archive)

    def check(self) -> Iterator[str]:
        with self._open() as archive:
            yield f"Opens {self._path}, which has {len(archive.namelist())} members"

    def scan(self, folder: str | None = None) -> Iterator[Item | Checkpoint]:
        with self._open() as archive:
            for member in archive.infolist():
                if member.is_dir() or (folder and not member.filename.startswith(f"{folder}/")):
                    continue
                yield _item(member.filename, size=member.file_size, version=f"{member.CRC}:{member.file_size}")
                # An archive need not list its folders. Reporting one again does no harm.
                path = member.filename
                while (path := path.rpartition("/")[0]) not in ("", folder):
                    yield _item(path, is_folder=True)
        if folder is None:
            yield Checkpoint()

    def read(self, locator: str) -> Generator[bytes, None, None]:
        with self._open() as archive:
            try:
                with archive.open(locator) as member:
                    while chunk := member.read(1 << 20):
                        yield chunk
            except (KeyError, BadZipFile, RuntimeError, zlib.error) as error:
                raise FileRefused(Barrier("failed", f"The archive would not give this member: {error}")) from error

    def _open(self) -> ZipFile:
        try:
            return ZipFile(self._path)
        except (OSError, BadZipFile) as error:
            raise SourceError(f"Cannot open {self._path} ({error}). Check `archive`.") from error


def _item(path: str, *, is_folder: bool = False, size: int | None = None, version: str = "") -> Item:
    parent, _, name = path.rpartition("/")
    return Item(
        id=path, locator=path, parent=parent or None, name=name, is_folder=is_folder, size=size, version=version
    )
