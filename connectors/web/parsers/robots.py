"""Reads a host's robots.txt, as RFC 9309 says."""

import re

from protego import Protego

from connectors.web.site import AGENT, Site

MAX_SIZE = 512 * 1024
MAX_CRAWL_DELAY = 60
# Protego would take any part of our name for our name.
OTHER_AGENT = re.compile(rf"^[ \t]*user-agent\s*:(?!\s*(\*|{AGENT}\b)).*", re.IGNORECASE | re.MULTILINE)


class Robots:
    def __init__(self, site: Site, origin: str, *, obey: bool) -> None:
        """Raises `SourceError` if the host fails, since nothing is then known to be allowed."""
        response, body = site.follow(f"{origin}/robots.txt", MAX_SIZE)
        text = body.decode("utf-8-sig", "replace") if response.status_code == 200 else ""
        self._rules = Protego.parse(OTHER_AGENT.sub("User-agent: another", text))
        self._obey = obey
        self.sitemaps = site.urls.resolve_each(self._rules.sitemaps, f"{origin}/")
        site.slow_down(origin, min(self._rules.crawl_delay(AGENT) or 0, MAX_CRAWL_DELAY) if obey else 0)

    def allows(self, url: str) -> bool:
        return not self._obey or self._rules.can_fetch(url, AGENT)
