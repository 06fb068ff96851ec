"""Decides from an address's answer whether its page is indexed, skipped, closed to everyone or kept as it is."""

from collections.abc import Callable, Iterator, Mapping
from urllib.parse import urlsplit

from connectors import Event
from connectors.toolkit.sketch import are_similar
from connectors.web import notices
from connectors.web.answers import Answer, Page
from connectors.web.fetch import PAUSED
from connectors.web.frontier import Frontier, Link
from connectors.web.hosts import Host
from connectors.web.items import Items
from connectors.web.site import MAX_REDIRECTS
from connectors.web.urls import origin_of

MIN_CANONICAL_OVERLAP = 0.9
ASKS_FOR_A_PASSWORD = "It asks for a password."
LOOKS_MISSING = "It answers just as the site does for an address that does not exist."


class Verdicts:
    """Only a 404, a 410, `noindex`, a rule or a move deletes. A page that is closed or fails keeps its text."""

    def __init__(
        self,
        items: Items,
        frontier: Frontier,
        hosts: Mapping[str, Host],
        warn: notices.Notices,
        is_admitted: Callable[[str], bool],
        *,
        has_login: bool,
    ) -> None:
        self._items = items
        self._frontier = frontier
        self._hosts = hosts
        self._warn = warn
        self._is_admitted = is_admitted
        self._has_login = has_login

    def must_wait(self, link: Link, answer: Answer) -> bool:
        """Whether the verdict depends on how another address answers."""
        return bool(answer.page.canonical) if answer.page else answer.is_redirect and self._items.is_indexed(link.url)

    def reason_to_close(self, link: Link, answer: Answer) -> str | None:
        """Say why what came back is not the page itself, if it is a refusal, a sign-in form or an error page."""
        if answer.kind == "denied":
            return answer.reason
        if answer.page and answer.page.has_password_field and self._has_login:
            return ASKS_FOR_A_PASSWORD
        # Many sites give their home page for any address.
        is_home = link.is_start or urlsplit(link.url)[2:4] == ("/", "")
        return LOOKS_MISSING if not is_home and self._hosts[origin_of(link.url)].says_it_is_missing(answer) else None

    def events(self, link: Link, answer: Answer) -> Iterator[Event]:
        url, items = link.url, self._items
        if reason := self.reason_to_close(link, answer) or self._reason_to_doubt_a_move(url, answer):
            if items.is_indexed(url):
                self._warn.add(notices.CLOSED, url)
            yield from items.closed(url, reason)
        elif answer.kind == "failed":
            if answer != PAUSED and not self._hosts[origin_of(url)].outage:
                self._warn.add(notices.FAILED, url)
            yield from items.unchecked(url, answer.reason)
        elif answer.page and not (reason := self._reason_to_skip(url, answer.page)):
            if answer.page.needs_javascript:
                self._warn.add(notices.NO_TEXT, url)
            yield from items.indexed(url, answer.page)
        elif link.is_linked:
            yield from items.skipped(url, reason or answer.reason, answer.page)

    def _reason_to_skip(self, url: str, page: Page) -> str | None:
        if page.noindex:
            return "It asks not to be indexed, with `noindex`."
        if self._is_like_its_canonical(page):
            return f"It names {page.canonical} as its canonical address, and that is indexed in its place."
        if page.is_html and (first := self._frontier.original(url, page.version)) != url:
            return None if self._items.is_indexed(url) else f"It is the same page as {first}."
        return None

    def _is_like_its_canonical(self, page: Page) -> bool:
        """Faulty templates name one page on every other, and the text that they all share makes them look alike."""
        answer = self._frontier.answer(page.canonical)
        if not (page.canonical and answer and (other := answer.page)) or other.noindex or other.canonical:
            return False
        is_alike = other.title_hash == page.title_hash and are_similar(other.sketch, page.sketch, MIN_CANONICAL_OVERLAP)
        return (other.version == page.version or is_alike) and self._is_admitted(page.canonical)

    def _reason_to_doubt_a_move(self, url: str, answer: Answer) -> str | None:
        """An indexed page may be redirected to a sign-in or to a notice, and be back tomorrow."""
        if not (answer.is_redirect and self._items.is_indexed(url)):
            return None
        last, is_for_good = answer, True
        for _ in range(MAX_REDIRECTS):
            is_for_good &= last.kind != "redirected"
            last = self._frontier.answer(last.target) or last
        now, before = last.page, self._items.stored_page(url)
        has_arrived = not now.has_password_field if now else last.kind in ("gone", "denied")
        has_moved = (is_for_good and has_arrived) or (now and before and now.version == before.version)
        return None if has_moved else answer.reason
