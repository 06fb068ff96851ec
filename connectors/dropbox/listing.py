"""Pages of entries from one space."""

from collections.abc import Iterator
from typing import Any

from connectors import SourceError
from connectors.dropbox.client import Client, RouteError
from connectors.dropbox.entries import Space

PAGE_SIZE = 2000


class NoFolder(SourceError):
    pass


def everything(client: Client, space: Space, path: str, *, recursive: bool = True) -> Iterator[Any]:
    try:
        with client.sdk(space.namespace) as sdk:
            page = sdk.files_list_folder(path, **_options(space) | {"recursive": recursive})
    except RouteError as error:
        if error.tags[-1] not in ("not_found", "not_folder", "malformed_path"):
            raise
        raise NoFolder(f"Dropbox has no folder {path}. Correct `path`, or restore the folder.") from error
    yield page
    if page.has_more:
        yield from after(client, space, page.cursor)


def after(client: Client, space: Space, position: str) -> Iterator[Any]:
    while True:
        with client.sdk(space.namespace) as sdk:
            page = sdk.files_list_folder_continue(position)
        yield page
        if not page.has_more:
            return
        position = page.cursor


def latest_position(client: Client, space: Space) -> str:
    with client.sdk(space.namespace) as sdk:
        return str(sdk.files_list_folder_get_latest_cursor("", **_options(space)).cursor)


def _options(space: Space) -> dict[str, Any]:
    return {
        "recursive": True,
        "limit": PAGE_SIZE,
        "include_has_explicit_shared_members": True,
        # Members mount a shared folder wherever they like. Only the root's view of it counts, so it is listed once.
        "include_mounted_folders": space.namespace is None,
    }
