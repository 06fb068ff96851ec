"""What one crawl knows of a host: its robots.txt, whether it is up, and how it answers for a missing page."""

import secrets

from connectors import SourceError
from connectors.web.answers import Answer
from connectors.web.fetch import fetch
from connectors.web.robots import Robots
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
        self._missing_target: str | None = None
        self.outage: str | None = None
        """Why none of its pages is asked for any more in this crawl."""
        self.robots: Robots | None = None
        self._read_robots()

    def probe(self) -> None:
        """Ask for a page that cannot exist. Many sites answer that with 200, or send it to a sign-in page."""
        url: str | None = f"{self._origin}/docferry-{secrets.token_hex(6)}"
        for redirects in range(MAX_PROBE_REDIRECTS):
            if not (url and self.robots and self.robots.allows(url)):
                return
            answer, _ = fetch(self._site, url)
            if answer.page and redirects:
                self._missing_target = without_query(url)
            elif answer.page:
                self._missing_page = answer.page.version
            url = answer.target

    def says_it_is_missing(self, answer: Answer) -> bool:
        """Whether this is how the host answered the probe."""
        if answer.page:
            return answer.page.version == self._missing_page
        return answer.target is not None and without_query(answer.target) == self._missing_target

    def note(self, *, has_failed: bool) -> None:
        """After several failures, robots.txt shows whether it is just these pages or the whole host."""
        self._failures = self._failures + 1 if has_failed else 0
        if self._failures >= MAX_FAILURES_IN_A_ROW and not self.outage:
            self._failures = 0
            self._read_robots()

    def _read_robots(self) -> None:
        try:
            self.robots = Robots(self._site, self._origin, obey=self._obey)
        except SourceError as error:
            self.outage = str(error)
