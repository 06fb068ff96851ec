"""Lists what a Workplace Search holds, through its documented API. It changes nothing there."""

import json
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any
from urllib.parse import quote

import requests

from connectors import SourceError
from connectors.http import TIMEOUT, PatientAdapter
from docferry.workplace_search.models import Page

PAGE_SIZE = 100
MAX_ANSWER_SIZE = 200_000_000
CHECK_ADDRESS = "Give the base URL of Enterprise Search, which often has the port 3002, and not that of Kibana."

Record = dict[str, Any]


class WorkplaceSearch:
    """A client whose listings raise `SourceError` if they turn out to be incomplete."""

    def __init__(self, url: str, api_key: str) -> None:
        self._base = f"{url.rstrip('/').removesuffix('/api/ws/v1').removesuffix('/ws')}/api/ws/v1"
        self._session = requests.Session()
        self._session.headers.update({"Authorization": f"Bearer {api_key}", "Accept": "application/json"})
        PatientAdapter("Workplace Search", max_answer_size=MAX_ANSWER_SIZE).serve(self._session)

    def sources(self) -> Iterator[Record]:
        return self._listed("/sources")

    def identities(self, source_id: str) -> Iterator[Record]:
        return self._listed(f"/sources/{quote(source_id, safe='')}/external_identities")

    def synonym_sets(self) -> Iterator[Record]:
        """This route alone takes its paging in the body of a GET."""
        return _numbered(
            lambda number: self._page("GET", "/synonyms", json={"page": {"current": number, "size": PAGE_SIZE}})
        )

    def documents(self, source_id: str) -> Iterator[Record]:
        """List by cursor, since numbered pages end at the 10,000th document."""
        path, listed = f"/sources/{quote(source_id, safe='')}/documents", 0
        asked: Record = {"sort": {"id": "asc"}}
        while True:
            page = self._page("POST", path, json={"page": {"size": PAGE_SIZE}, **asked})
            yield from page.results
            listed += len(page.results)
            if not page.results or page.meta.cursor.next in (None, asked.get("cursor")):
                return _require_all(listed, page)
            asked = {"cursor": page.meta.cursor.next}

    def _listed(self, path: str) -> Iterator[Record]:
        return _numbered(
            lambda number: self._page("GET", path, params={"page[current]": number, "page[size]": PAGE_SIZE})
        )

    def _page(self, method: str, path: str, **request: Any) -> Page:
        answer = self._session.request(method, self._base + path, timeout=TIMEOUT, allow_redirects=False, **request)
        refusal = f"Workplace Search answered HTTP {answer.status_code} to {method} /api/ws/v1{path}."
        if answer.status_code in (401, 403):
            raise SourceError(f"{refusal} Use one of its API keys, or an administrator's access token.")
        if answer.status_code != 200:
            raise SourceError(f"{refusal} {CHECK_ADDRESS}" if path == "/sources" else refusal)
        try:
            return Page.model_validate(json.loads(answer.content))
        except (ValueError, RecursionError):
            raise SourceError(f"The answer to /api/ws/v1{path} is not Workplace Search's. {CHECK_ADDRESS}") from None


def _numbered(fetch: Callable[[int], Page]) -> Iterator[Record]:
    listed = 0
    for number in count(1):
        page = fetch(number)
        yield from page.results
        listed += len(page.results)
        if not page.results or number >= page.meta.page.total_pages:
            return _require_all(listed, page)


def _require_all(listed: int, last: Page) -> None:
    if listed < last.meta.page.total_results:
        raise SourceError(f"Workplace Search listed only {listed:,} of {last.meta.page.total_results:,}.")
