"""Turns Dropbox's metadata into items."""

from datetime import UTC
from typing import Any

from dropbox.files import DeletedMetadata, FolderMetadata
from pydantic import BaseModel

from connectors import Barrier, Gone, Item

NOT_EXPORTABLE = Barrier("unsupported", "Dropbox can neither download nor export this kind of file.")
SYMLINK = Barrier("unsupported", "It is a symbolic link, which has no content of its own.")


class Locator(BaseModel):
    path: str
    export_format: str | None = None


def describe(entry: Any) -> Item | Gone:
    if isinstance(entry, DeletedMetadata):
        return Gone(entry.path_lower)
    common = {
        "id": entry.id,
        "name": entry.name,
        "address": entry.path_lower,
        "parent": entry.path_lower.rpartition("/")[0] or None,
    }
    if isinstance(entry, FolderMetadata):
        return Item(**common, is_folder=True, locator=entry.id, url="https://www.dropbox.com/home{path}")
    return Item(
        **common,
        **(_download(entry) if entry.is_downloadable else _export(entry)),
        url=entry.preview_url or "https://www.dropbox.com/preview{path}",
        updated_at=entry.server_modified.replace(tzinfo=UTC),
    )


def _download(entry: Any) -> dict[str, Any]:
    return {
        # By revision, so that we get the bytes that were listed even if the file has changed since.
        "locator": Locator(path=f"rev:{entry.rev}").model_dump_json(exclude_none=True),
        "version": entry.content_hash or f"{entry.id}@{entry.rev}",
        "hash": entry.content_hash and f"dropbox:{entry.content_hash}",
        "size": entry.size,
        "barrier": SYMLINK if entry.symlink_info else None,
    }


def _export(entry: Any) -> dict[str, Any]:
    """Paper and the like, whose `size` and `content_hash` say nothing about what an export will hold."""
    info = entry.export_info
    export_format = info and (info.export_as or next(iter(info.export_options or []), None))
    return {
        "locator": Locator(path=entry.id, export_format=export_format).model_dump_json(),
        "version": f"{entry.id}@{entry.rev}",
        "exported": True,
        "barrier": None if export_format else NOT_EXPORTABLE,
    }
