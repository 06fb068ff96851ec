"""Asks for one address, and works out the facts of what comes back."""

import codecs
import hashlib
from contextlib import suppress
from datetime import UTC, datetime
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urljoin

import requests
from w3lib.encoding import http_content_type_encoding

from connectors import SourceError
from connectors.toolkit.sketch import sketch_of
from connectors.web import markup
from connectors.web.answers import Answer, Page
from connectors.web.site import Site, location_of, read_body
from connectors.web.traps import template_of
from connectors.web.urls import without_query

MAX_SIZE = 20_000_000
"""A larger file is left to the fill, and a larger page is not read."""
HTML = ("text/html", "application/xhtml+xml")
PAUSED = Answer(kind="failed", reason="It is not downloaded while downloads are paused.")


def fetch(
    site: Site, url: str, earlier: Page | None = None, *, may_download: bool = True
) -> tuple[Answer, bytes | None]:
    """Return the answer, and the bytes to index if they came with it. With `earlier`, an unchanged page has none."""
    earlier = earlier if earlier and earlier.fingerprint == fingerprint_of(site) else None
    conditions = earlier.conditions if earlier else {}
    try:
        with site.open(url, headers=conditions) as response:
            if response.status_code == 304 and conditions:
                return Answer(kind="page", page=earlier), None
            if response.status_code != 200:
                return _other_than_a_page(site, url, response), None
            if not may_download:
                return PAUSED, None
            is_large = (size_of(response) or 0) > MAX_SIZE
            body = b"" if is_large else read_body(response, MAX_SIZE)
    except SourceError as error:
        return Answer(kind="failed", reason=str(error)), None
    facts = _from_headers(site, response)
    if is_large or len(body) > MAX_SIZE:
        version = _digest(body) if body else version_from_headers(url, response)
        return Answer(kind="page", page=Page(**facts, version=version, size=size_of(response))), None
    if facts["is_html"]:
        body, facts = _from_markup(site, url, response, body, facts)
    else:
        body = _in_utf8(body, response.headers.get("Content-Type", ""))
    page = Page(**facts, version=(digest := _digest(body)), hash=f"sha256:{digest}", size=len(body))
    return Answer(kind="page", page=page), body


def fingerprint_of(site: Site) -> str:
    return _digest(site.urls.fingerprint.encode())[:8]


def version_from_headers(url: str, response: requests.Response) -> str:
    """It has the address in it, since two files can have the same validators."""
    return _digest(repr([url, *map(response.headers.get, ("ETag", "Last-Modified", "Content-Length"))]).encode())


def size_of(response: requests.Response) -> int | None:
    length = response.headers.get("Content-Length", "")
    return int(length) if length.isdecimal() and "Content-Encoding" not in response.headers else None


def _other_than_a_page(site: Site, url: str, response: requests.Response) -> Answer:
    status = response.status_code
    if response.is_redirect:
        shown = location = location_of(response)
        with suppress(ValueError):
            shown = urljoin(url, location)
        # A query is left out of the reason, since that of a sign-in holds tokens.
        reason = f"It redirects to {without_query(shown).partition(';')[0][:200]}."
        kind = "moved" if response.is_permanent_redirect else "redirected"
        return Answer(kind=kind, reason=reason, target=site.urls.resolve(location, url))
    kind = "gone" if status in (404, 410) else "denied" if status in (401, 403) else "failed"
    return Answer(kind=kind, reason=f"It answers HTTP {status}.")


def _from_headers(site: Site, response: requests.Response) -> dict[str, Any]:
    headers, disposition = response.headers, Message()
    disposition["Content-Disposition"] = headers.get("Content-Disposition", "")
    mime_type = headers.get("Content-Type", "").partition(";")[0].strip().lower() or None
    modified, now = _time(headers.get("Last-Modified")), _time(headers.get("Date"))
    # A page that is made for each visit is always this new. So is a file that may yet change again within its second.
    is_brand_new = bool(modified and now and modified == now)
    return {
        "fingerprint": fingerprint_of(site),
        "etag": None if is_brand_new else headers.get("ETag"),
        "last_modified": None if is_brand_new else headers.get("Last-Modified"),
        "updated_at": modified,
        "mime_type": mime_type,
        "file_name": disposition.get_filename(),
        "is_html": mime_type in HTML,
        "noindex": "noindex" in _header_directives(response),
    }


def _from_markup(
    site: Site, url: str, response: requests.Response, body: bytes, facts: dict[str, Any]
) -> tuple[bytes, dict[str, Any]]:
    page = markup.read(body, response.headers["Content-Type"])
    directives, base = page.directives | _header_directives(response), url
    with suppress(ValueError):
        base = urljoin(url, page.base)
    links = [] if "nofollow" in directives else site.urls.resolve_each(dict.fromkeys(page.links), base)
    canonical = page.canonical and site.urls.resolve(page.canonical, base)
    return page.cleaned, facts | {
        "noindex": "noindex" in directives,
        "links": tuple(link for link in links if link != url),
        "canonical": canonical if canonical and canonical != url else None,
        "sketch": sketch_of(page.text),
        "template": template_of(page.text),
        "has_password_field": page.has_password_field,
        "needs_javascript": page.needs_javascript,
    }


def _header_directives(response: requests.Response) -> set[str]:
    """Each header is read by itself, since a crawler's name applies only to its own line."""
    return set().union(*map(markup.directives_in, response.raw.headers.getlist("X-Robots-Tag")))


def _in_utf8(body: bytes, content_type: str) -> bytes:
    """Extraction sees no header, so a text in another character set is converted here."""
    charset = http_content_type_encoding(content_type) if content_type.lower().startswith("text/") else None
    has_own_mark = body.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return body if charset in (None, "utf-8") or has_own_mark else body.decode(str(charset), "replace").encode()


def _time(text: str | None) -> datetime | None:
    with suppress(TypeError, ValueError, OverflowError):
        moment = parsedate_to_datetime(text or "")
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
