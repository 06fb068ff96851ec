"""Gives each address one spelling, and decides whether it belongs to the source and at which path."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, urljoin, urlsplit

from requests.utils import requote_uri
from urllib3.exceptions import LocationParseError
from urllib3.util import parse_url

from connectors.naming import name_in_path

DEFAULT_PORTS = {"http": 80, "https": 443}
MAX_LENGTH = 2048
INDEX_PAGE = "index.html"
PER_VISIT = r"(phpsessid|j?sessionid|aspsessionid\w*|cfid|cftoken|utm_\w+|gclid|fbclid)(=.*)?|sid=[\da-f]{16,}"
LONE_PERCENT = re.compile(r"%(?![\da-fA-F]{2})")
SESSION_IN_PATH = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)


class Urls:
    def __init__(self, configured: Iterable[str], ignore_parameters: Iterable[str]) -> None:
        own = (f"{re.escape(name)}(=.*)?" for name in sorted(ignore_parameters))
        self._ignored = re.compile("|".join([PER_VISIT, *own]), re.IGNORECASE)
        self.origins = sorted({origin_of(url) for one in configured if (url := self._normalize(one, ""))})
        self._prefixes = tuple(f"{origin}/" for origin in self.origins)
        self.fingerprint = f"{self.origins} {self._ignored.pattern}"

    def resolve(self, link: str, base: str = "") -> str | None:
        """Return the address that a link leads to, or None unless that is on one of the configured hosts."""
        if not (url := self._normalize(link, base)):
            return None
        if (origin := origin_of(url)) in self.origins:
            return url
        # A site that has moved to HTTPS keeps its old links.
        return url.replace("http", "https", 1) if origin.replace("http", "https", 1) in self.origins else None

    def resolve_each(self, links: Iterable[object], base: str = "") -> list[str]:
        return list(dict.fromkeys(filter(None, (self.resolve(str(link), base) for link in links))))

    def on_our_hosts(self, urls: Iterable[str]) -> list[str]:
        """Filter addresses that were resolved before, perhaps under other settings."""
        return [url for url in urls if url.startswith(self._prefixes)]

    def names(self, url: str) -> list[str]:
        """Return the folders and the name of an address's path. With several hosts, each is a top folder."""
        return [urlsplit(url).netloc, *_names_on_host(url)] if len(self.origins) > 1 else _names_on_host(url)

    def paths(self, url: str) -> set[str]:
        """Return an address's path in the index, and its path on its host."""
        return {"/".join(["", *names]) for names in (self.names(url), _names_on_host(url))}

    def _normalize(self, link: str, base: str) -> str | None:
        """It ends with urllib3's parser, which is the one that decides where a request goes."""
        path, mark, query = LONE_PERCENT.sub("%25", link.strip()).partition("#")[0].partition("?")
        try:
            parts = parse_url(requote_uri(urljoin(base, path.replace("\\", "/") + mark + query)))
        except (LocationParseError, ValueError):
            return None
        if parts.scheme not in DEFAULT_PORTS or not parts.host:
            return None
        port = "" if parts.port in (None, DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
        kept = [one for one in (parts.query or "").split("&") if one and not self._ignored.fullmatch(one)]
        url = f"{parts.scheme}://{parts.host}{port}{SESSION_IN_PATH.sub('', parts.path or '/')}"
        url += f"?{'&'.join(kept)}" if kept else ""
        return url if len(url) <= MAX_LENGTH else None


def _names_on_host(url: str) -> list[str]:
    parts = urlsplit(url)
    *folders, name = parts.path.split("/")[1:]
    name = (name or INDEX_PAGE) + (f"?{parts.query}" if parts.query else "")
    return [name_in_path(unquote(one, errors="backslashreplace")) for one in (*folders, name)]


def origin_of(url: str) -> str:
    return "{}://{}".format(*urlsplit(url))


def without_query(url: str) -> str:
    return url.partition("?")[0]
