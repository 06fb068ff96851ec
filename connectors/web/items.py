"""Turns what a crawl has decided about an address into events."""

from collections.abc import Iterator
from typing import Any

from connectors import Barrier, Event, Item, LastScan, Unknown
from connectors.naming import name_in_path
from connectors.toolkit.folders import ImpliedFolders, id_of
from connectors.web.answers import Page
from connectors.web.fetch import MAX_SIZE
from connectors.web.urls import Urls

MAX_STORED_LINKS = 2000
TOO_LARGE = Barrier("too_large", f"The page is larger than {MAX_SIZE // 10**6} MB.")


class Items:
    """A page's id is its address."""

    def __init__(self, urls: Urls, last: LastScan) -> None:
        self._urls = urls
        self._last = last
        self._folders = ImpliedFolders()

    def stored(self, url: str) -> Item | None:
        """Return an address's page in the index, or else the record of why it was skipped."""
        return self._last.get(url) or self._last.get(Item.skipped_id(url))

    def stored_page(self, url: str) -> Page | None:
        return Page.model_validate_json(item.memo) if (item := self.stored(url)) and item.memo else None

    def is_indexed(self, url: str) -> bool:
        return self._last.get(url) is not None

    def indexed(self, url: str, page: Page) -> Iterator[Event]:
        page = self._settled(url, page)
        yield from self._folders_above(url)
        yield Item(
            **self._place(url, page),
            locator=f"{page.version} {'whole' if page.hash else 'large'} {url}",
            version=page.version,
            hash=page.hash,
            size=page.size,
            mime_type=page.mime_type,
            updated_at=page.updated_at,
            exported=page.is_html,
            barrier=TOO_LARGE if page.is_html and not page.hash else None,
            memo=_memo(page),
        )

    def skipped(self, url: str, reason: str, page: Page | None = None) -> Iterator[Event]:
        yield from self._folders_above(url)
        memo = _memo(self._settled(url, page)) if page else ""
        yield Item.skipped(reason, **self._place(url, None), locator="", memo=memo)

    def closed(self, url: str, reason: str) -> Iterator[Event]:
        """Keep an indexed page's text, but for nobody. Any other page is skipped."""
        if not (item := self._last.get(url)):
            return self.skipped(url, reason)
        place = self._place(url, self.stored_page(url))
        return iter([*self._folders_above(url), item.model_copy(update={**place, "closed": reason})])

    def unchecked(self, url: str, reason: str) -> Iterator[Event]:
        """Keep whatever is stored for a page that could not be read."""
        if not ((item := self.stored(url)) and item.memo):
            return self.skipped(url, reason)
        return iter([*self._folders_above(url), Unknown(item.id)])

    def _settled(self, url: str, page: Page) -> Page:
        """A page that is made for each visit has a new time or ETag each time, which is not worth a write."""
        if not (before := self.stored_page(url)) or before.version != page.version:
            return page
        is_restless = page.etag and before.etag and page.etag != before.etag and not page.last_modified
        kept = {"updated_at": before.updated_at} | (
            {"etag": before.etag, "is_unsettled": before.is_unsettled} if is_restless else {}
        )
        return page.model_copy(update=kept)

    def _folders_above(self, url: str) -> Iterator[Item]:
        return self._folders.down_to(self._urls.names(url)[:-1])

    def _place(self, url: str, page: Page | None) -> dict[str, Any]:
        *folders, name = self._urls.names(url)
        name = name_in_path(page.file_name) if page and page.file_name else name
        return {"id": url, "url": url, "name": name, "parent": id_of(folders) or None}


def _memo(page: Page) -> str:
    """A page with very many links is stored without them, and so must be downloaded for them each time."""
    if len(page.links) > MAX_STORED_LINKS:
        page = page.model_copy(update={"links": (), "etag": None, "last_modified": None})
    return page.model_dump_json(exclude_defaults=True)
