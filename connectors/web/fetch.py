"""Asks for one address, and works out the facts of what comes back."""

import codecs
import hashlib
import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import unquote, urljoin

import requests
from w3lib.encoding import http_content_type_encoding
from werkzeug.http import parse_options_header

from connectors import SourceError
from connectors.toolkit.sketch import sketch_of
from connectors.web.answers import Answer, Page
from connectors.web.parsers import markup
from connectors.web.site import Site, header_of, read_body
from connectors.web.traps import template_of
from connectors.web.urls import without_query

MAX_SIZE = 20_000_000
"""A larger file is left to the fill, and a larger page is not read."""
HTML = ("text/html", "application/xhtml+xml")
BEGINS_AS_HTML = re.compile(rb"[\s\xef\xbb\xbf]*<(!doctype html|html|head|body|meta|title)", re.IGNORECASE)
# With no validators, the next crawl sees whether the header is still there, which a 304 need not tell.
WITHDRAWN = {"noindex": True, "etag": None, "last_modified": None}
PAUSED = Answer(kind="failed", reason="It is not downloaded while downloads are paused.")


def fetch(
    site: Site, url: str, earlier: Page | None = None, *, may_download: bool = True
) -> tuple[Answer, bytes | None]:
    """Return the answer, and the bytes to index if they came with it. With `earlier`, an unchanged page has none."""
    try:
        return _fetch(
            site, url, earlier if earlier and earlier.fingerprint == fingerprint_of(site) else None, may_download
        )
    except SourceError as error:
        return Answer(kind="failed", reason=str(error)), None
    except Exception as error:  # No one page may stop a crawl. The error's text could hold a header.
        return Answer(kind="failed", reason=f"Its answer cannot be read ({type(error).__name__})."), None


def _fetch(site: Site, url: str, earlier: Page | None, may_download: bool) -> tuple[Answer, bytes | None]:
    conditions = earlier.conditions if earlier else {}
    with site.open(url, headers=conditions) as response:
        if response.status_code == 304 and earlier and conditions:
            is_withdrawn = "noindex" in _header_directives(response)
            return Answer(kind="page", page=earlier.model_copy(update=WITHDRAWN if is_withdrawn else {})), None
        if response.status_code != 200:
            return _other_than_a_page(site, url, response), None
        if not may_download:
            return PAUSED, None
        facts = _from_headers(site, response, earlier)
        is_wanted = (size_of(response) or 0) <= MAX_SIZE and (facts["is_html"] or not facts.get("noindex"))
        body = read_body(response, MAX_SIZE) if is_wanted else b""
    if not is_wanted or len(body) > MAX_SIZE:
        version = _digest(body) if body else version_from_headers(url, response)
        return Answer(kind="page", page=Page(**facts, version=version, size=size_of(response))), None
    if facts["is_html"] or (not facts["mime_type"] and BEGINS_AS_HTML.match(body)):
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
        shown = location = header_of(response, "Location")
        with suppress(ValueError):
            shown = urljoin(url, location)
        # A query is left out of the reason, since that of a sign-in holds tokens.
        reason = f"It redirects to {without_query(shown).partition(';')[0][:200]}."
        kind = "moved" if response.is_permanent_redirect else "redirected"
        return Answer(kind=kind, reason=reason, target=site.urls.resolve(location, url))
    kind = "gone" if status in (404, 410) else "denied" if status in (401, 403) else "failed"
    return Answer(kind=kind, reason=f"It answers HTTP {status}.")


def _from_headers(site: Site, response: requests.Response, earlier: Page | None) -> dict[str, Any]:
    headers = response.headers
    mime_type = re.split(r"[;,]", headers.get("Content-Type", ""))[0].strip().lower() or None
    modified = _time(headers.get("Last-Modified"))
    etag = headers["ETag"] if re.fullmatch(r"[!-~]+", headers.get("ETag", "")) else None
    is_brand_new = modified is not None and modified == _time(headers.get("Date"))
    _, disposition = parse_options_header(header_of(response, "Content-Disposition"))
    return {
        "fingerprint": fingerprint_of(site),
        "etag": etag,
        "last_modified": headers["Last-Modified"] if modified and not is_brand_new else None,
        "is_unsettled": is_brand_new and bool(etag) and not (earlier and earlier.etag == etag),
        "updated_at": modified,
        "mime_type": mime_type,
        "file_name": unquote(disposition.get("filename", "")) or None,
        "is_html": mime_type in HTML,
    } | (WITHDRAWN if "noindex" in _header_directives(response) else {})


def _from_markup(
    site: Site, url: str, response: requests.Response, body: bytes, facts: dict[str, Any]
) -> tuple[bytes, dict[str, Any]]:
    page = markup.read(body, response.headers.get("Content-Type", ""))
    directives, base = page.directives | _header_directives(response), url
    with suppress(ValueError):
        base = urljoin(url, page.base)
    links = [] if "nofollow" in directives else site.urls.resolve_each(dict.fromkeys(page.links), base)
    canonical = page.canonical and site.urls.resolve(page.canonical, base)
    return page.cleaned, facts | {
        "is_html": True,
        "noindex": "noindex" in directives,
        "links": tuple(link for link in links if link != url),
        "canonical": canonical if canonical and canonical != url else None,
        "sketch": sketch_of(page.text),
        "template": template_of(page.text),
        "gist": template_of(page.text, apart_from=unquote(url)),
        "title_hash": _digest(page.title.encode())[:8],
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
