"""Reads the addresses in sitemaps and in indexes of sitemaps."""

import zlib
from collections.abc import Iterable, Iterator
from io import BytesIO

from lxml import etree

from connectors import Notice, SourceError
from connectors.web.site import Site

MAX_SIZE = 50 * 1024 * 1024  # The standard's limit, once unpacked.
MAX_SITEMAPS = 1000
GZIP = b"\x1f\x8b"


def pages_in(site: Site, sitemaps: Iterable[str]) -> Iterator[str | Notice]:
    """Yield the pages that are on the configured hosts, and a notice for each sitemap that cannot be read."""
    found = list(dict.fromkeys(sitemaps))
    for sitemap in found:
        try:
            for kind, link in _entries(_download(site, sitemap)):
                if not (url := site.urls.resolve(link, sitemap)):
                    continue
                if kind == "url":
                    yield url
                elif kind == "sitemap" and url not in found and len(found) < MAX_SITEMAPS:
                    found.append(url)
        except SourceError as error:
            yield Notice(f"Cannot read the sitemap {sitemap}. {error}")
        except (etree.XMLSyntaxError, zlib.error):
            yield Notice(f"Cannot read the sitemap {sitemap}. It is not valid XML, or is larger than 50 MB.")


def _download(site: Site, sitemap: str) -> bytes:
    response, body = site.follow(sitemap, MAX_SIZE)
    if response.status_code != 200:
        raise SourceError(f"It answers HTTP {response.status_code}.")
    return zlib.decompressobj(wbits=31).decompress(body, MAX_SIZE) if body.startswith(GZIP) else body


def _entries(xml: bytes) -> Iterator[tuple[str, str]]:
    """Yield the name of each entry's element, and its address."""
    for _, entry in etree.iterparse(BytesIO(xml.lstrip()), tag=("{*}url", "{*}sitemap"), resolve_entities=False):
        yield etree.QName(entry).localname, entry.findtext("{*}loc") or ""
        entry.clear()
