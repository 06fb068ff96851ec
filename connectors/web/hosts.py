"""What one crawl knows of a host: its robots.txt, whether it is up, and how it answers for a missing page."""

import secrets
from urllib.parse import parse_qsl, urlsplit

from connectors import SourceError
from connectors.web.answers import Answer
from connectors.web.fetch import fetch
from connectors.web.parsers.robots import Robots
from connectors.web.site import Site
from connectors.web.urls import without_query

MAX_FAILURES_IN_A_ROW = 5
MAX_PROBE_REDIRECTS = 3


class Host:
    def __init__(self, site: Site, origin: str, *, obey_robots_txt: bool) -> None:
        self._site = site
        self._origin = origin
        self._obey = obey_robots_txt
        self._failures = 0
        self._missing_page: str | None = None
        self._missing_target: object = None
        self._echoes: set[str] = set()
        self.outage: str | None = None
        """Why none of its pages is asked for any more in this crawl."""
        self.robots: Robots | None = None
        self._read_robots()

    def probe(self) -> None:
        """Ask for a page that cannot exist. Many sites answer that with 200, or send it to a sign-in page."""
        url: str | None = f"{self._origin}/docferry-{(token := secrets.token_hex(6))}"
        for redirects in range(MAX_PROBE_REDIRECTS):
            if not (url and self.robots and self.robots.allows(url)):
                return
            answer, _ = fetch(self._site, url)
            if answer.page and redirects:
                self._echoes = {name for name, value in parse_qsl(urlsplit(url).query) if token in value}
                self._missing_target = self._without_echoes(url)
            elif answer.page:
                self._missing_page = answer.page.gist or answer.page.version
            url = answer.target

    def says_it_is_missing(self, answer: Answer) -> bool:
        """Whether this is how the host answered the probe."""
        if answer.page:
            return (answer.page.gist or answer.page.version) == self._missing_page
        return answer.target is not None and self._without_echoes(answer.target) == self._missing_target

    def note(self, *, has_failed: bool) -> None:
        """After several failures, robots.txt shows whether it is just these pages or the whole host."""
        self._failures = self._failures + 1 if has_failed else 0
        if self._failures >= MAX_FAILURES_IN_A_ROW and not self.outage:
            self._failures = 0
            self._read_robots()

    def _without_echoes(self, url: str) -> object:
        """Leave out the parameters that repeat the address which was asked for, as a sign-in's `next` does."""
        return without_query(url), [pair for pair in parse_qsl(urlsplit(url).query) if pair[0] not in self._echoes]

    def _read_robots(self) -> None:
        try:
            self.robots = Robots(self._site, self._origin, obey=self._obey)
        except SourceError as error:
            self.outage = f"Cannot read {self._origin}/robots.txt, so no page is asked for. {error}"
