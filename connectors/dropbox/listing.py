"""Fetches pages of entries from the listing and the change feed of one space."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import Any

from dropbox.files import ListFolderResult

from connectors import Interrupted, Item, SourceError
from connectors.dropbox.client import Client
from connectors.dropbox.entries import Space
from connectors.dropbox.errors import RouteError
from connectors.dropbox.locator import Locator
from connectors.toolkit.paging import paginate

PAGE_SIZE = 2000
LONG_POLL_TIMEOUT = 120


class NoFolder(SourceError):
    """Raised when the folder to list does not exist, or must not be read."""


def list_recursive(client: Client, space: Space, path: str) -> Iterator[Any]:
    """Yield pages of all that is below a folder. The last page's cursor is where its changes begin."""
    try:
        first = _first_page(client, space, path, recursive=True)
    except Interrupted:  # A huge tree can fail like this, and Dropbox advises listing it folder by folder.
        position = latest_position(client, space, path)
        for page in list_children(client, space, path):
            yield page
            for folder in (item for item in map(space.describe, page.entries) if isinstance(item, Item)):
                if folder.is_folder and (below := Locator.parse(folder.locator).path) != path:
                    with suppress(NoFolder):
                        yield from list_recursive(client, space, below)
        yield ListFolderResult(entries=[], cursor=position, has_more=False)
    else:
        yield from _pages_from(client, space, first)


def list_children(client: Client, space: Space, path: str) -> Iterator[Any]:
    """Return pages of the entries directly in a folder."""
    return _pages_from(client, space, _first_page(client, space, path, recursive=False))


def list_root(view: Callable[[], AbstractContextManager[Any]]) -> Iterator[Any]:
    """Yield the entries directly in the root, as the client that `view` gives sees them."""
    with view() as sdk:
        for page in pages_from(sdk.files_list_folder("", limit=PAGE_SIZE), sdk.files_list_folder_continue):
            yield from page.entries


def pages_from(first: Any, fetch: Callable[[str], Any]) -> Iterator[Any]:
    """Yield the first page of a listing, and all that follow it."""
    return paginate("Dropbox", first, lambda page: page.cursor if page.has_more else None, fetch)


def changes_since(client: Client, space: Space, position: str) -> Iterator[Any]:
    """Yield the pages of a change feed. The last page's cursor is the new position."""
    yield from _pages_from(client, space, _next_page(client, space, position))


def latest_position(client: Client, space: Space, path: str = "") -> str:
    """Return the position at the end of a folder's change feed."""
    with client.sdk(space.namespace) as sdk:
        return str(sdk.files_list_folder_get_latest_cursor(path, **_options(space)).cursor)


def long_poll(client: Client, position: str) -> tuple[bool, int]:
    """Wait for a change. Return whether there may be one, and the seconds to wait before the next poll."""
    try:
        with client.sdk() as sdk:
            answer = sdk.files_list_folder_longpoll(position, LONG_POLL_TIMEOUT)
    except RouteError:  # The position has expired.
        return True, 5
    return answer.changes, answer.backoff or 0


def _first_page(client: Client, space: Space, path: str, *, recursive: bool) -> Any:
    try:
        with client.sdk(space.namespace) as sdk:
            return sdk.files_list_folder(path, **_options(space) | {"recursive": recursive})
    except RouteError as error:
        if not path or error.tags[-1] not in ("not_found", "not_folder", "malformed_path"):
            raise
        raise NoFolder(f"Dropbox has no folder {path}. Correct `path`, or restore the folder.") from error


def _next_page(client: Client, space: Space, cursor: str) -> Any:
    with client.sdk(space.namespace) as sdk:
        return sdk.files_list_folder_continue(cursor)


def _pages_from(client: Client, space: Space, first: Any) -> Iterator[Any]:
    return pages_from(first, partial(_next_page, client, space))


def _options(space: Space) -> dict[str, Any]:
    return {
        "recursive": True,
        "limit": PAGE_SIZE,
        "include_has_explicit_shared_members": True,
        # Members mount a shared folder wherever they like. Only the root's view of it counts, so it is listed once.
        "include_mounted_folders": space.namespace is None,
    }
