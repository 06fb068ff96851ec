"""The connector for web sites."""

import sqlite3
from collections.abc import Generator, Iterator
from contextlib import closing
from datetime import timedelta

from connectors import Barrier, Context, Event, FileRefused, Interrupted, Item, LastScan, Notice, SourceError
from connectors.errors import CHANGED, VANISHED
from connectors.http import download
from connectors.toolkit.spool import Spool
from connectors.web.answers import Answer
from connectors.web.crawl import Crawl
from connectors.web.fetch import fetch, size_of, version_from_headers
from connectors.web.login import Login
from connectors.web.settings import WebSettings
from connectors.web.site import Site

REFUSALS = {"gone": VANISHED, "denied": Barrier("failed", "The site has closed it to docferry since it was listed.")}


class _NothingStored:
    may_download = True

    def get(self, item_id: str) -> None:
        return None

    def __iter__(self) -> Iterator[Item]:
        return iter(())


class WebConnector:
    """A crawl downloads each new or changed page, and keeps its bytes for `read`."""

    Settings = WebSettings
    usual_interval = timedelta(hours=1)  # Every job asks for every page.

    def __init__(self, settings: WebSettings, context: Context) -> None:
        self._settings = settings
        self._context = context
        self._site = Site(settings)
        self._login = Login(self._site, settings)
        self._spool = Spool()
        self.scope = " ".join(self._site.urls.origins)
        self.max_concurrency = settings.concurrency * len(self._site.urls.origins)

    def check(self) -> Iterator[str]:
        with closing(self.scan()) as events:
            for event in events:
                if isinstance(event, Notice):
                    yield event
                elif isinstance(event, Item) and not event.is_folder:
                    yield f"Opens {event.id}{', signed in' * self._settings.has_login}"
                    return
        raise SourceError("The crawl finds no page to index. See any warning above, and check the addresses.")

    def scan(self, folder: str | None = None) -> Generator[Event, None, None]:
        """Only links lead to a folder's pages, so listing it takes a whole crawl."""
        for event in self.crawl(_NothingStored()):
            if folder is None or (isinstance(event, Item) and (event.parent or "").startswith(folder)):
                yield event

    def crawl(self, last: LastScan) -> Iterator[Event]:
        with closing(sqlite3.connect("", check_same_thread=False)) as db:
            db.execute("PRAGMA journal_mode = OFF")
            crawl = Crawl(self._settings, self._site, self._login, self._spool, self._context, last, db)
            yield from crawl.run()

    def read(self, locator: str) -> Generator[bytes, None, None]:
        version, size, url = locator.split(" ")
        if (body := self._spool.take(version)) is not None:
            yield body
        elif self._site.urls.resolve(url) != url:
            raise FileRefused(VANISHED)
        else:
            self._login.sign_in()
            yield from self._read_large(url, version) if size == "large" else [self._read_again(url, version)]

    def close(self) -> None:
        self._spool.close()
        self._site.close()

    def _read_again(self, url: str, version: str) -> bytes:
        """Other bytes are refused, since they may be a sign-in form."""
        answer, body = fetch(self._site, url)
        if body is None or not answer.page or answer.page.version != version:
            raise _refusal(answer)
        return body

    def _read_large(self, url: str, version: str) -> Iterator[bytes]:
        with self._site.open(url) as response:
            is_as_listed = size_of(response) is None or version_from_headers(url, response) == version
            if response.status_code != 200 or not is_as_listed or "html" in response.headers.get("Content-Type", ""):
                raise FileRefused(CHANGED)
            yield from download(response)


def _refusal(answer: Answer) -> Exception:
    return Interrupted(answer.reason) if answer.kind == "failed" else FileRefused(REFUSALS.get(answer.kind, CHANGED))
