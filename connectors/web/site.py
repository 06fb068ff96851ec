"""Sends requests to the configured hosts, and to no other, at a pace that each host can bear."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import requests

from connectors import SetupError, deadlines
from connectors.http import CHUNK_SIZE, TIMEOUT, PatientAdapter, broke_off
from connectors.toolkit.settings import secret_value
from connectors.web.settings import WebSettings
from connectors.web.urls import origin_of

AGENT = "docferry"
MAX_ERROR_PAGE_SIZE = 5_000_000
BODY_TIMEOUT = 300
MAX_REDIRECTS = 10


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Leave redirects to the caller. Requests would read their whole bodies, even with `allow_redirects` off."""


class _PoliteAdapter(PatientAdapter):
    """Serves one host. Its delay holds for retries too."""

    def __init__(self, origin: str, settings: WebSettings) -> None:
        super().__init__(f"The site {origin}", max_answer_size=MAX_ERROR_PAGE_SIZE)
        self.delay = settings.delay
        self.slots = threading.Semaphore(settings.concurrency)
        self._starting = threading.Lock()
        self._last_start = 0.0

    def wait_for_turn(self) -> None:
        super().wait_for_turn()
        with self._starting:
            time.sleep(max(self._last_start + self.delay - time.monotonic(), 0))
            self._last_start = time.monotonic()


class Site:
    def __init__(self, settings: WebSettings) -> None:
        self.urls = settings.urls()
        self._delay = settings.delay
        self._adapters = {origin: _PoliteAdapter(origin, settings) for origin in self.urls.origins}
        self._session = session = _Session()
        session.adapters.clear()  # With no adapter for an address, Requests cannot ask it.
        for origin, adapter in self._adapters.items():
            adapter.serve(session, [f"{origin}/"])
        if settings.ca_certs and not settings.ca_certs.exists():
            raise SetupError(f"`ca_certs` names {settings.ca_certs}, which does not exist.")
        session.verify = str(settings.ca_certs) if settings.ca_certs else session.verify
        session.headers["User-Agent"] = f"{AGENT}/{version('docferry')}"
        session.headers.update({name: value.get_secret_value() for name, value in settings.headers.items()})
        if settings.username:
            login = settings.username.encode(), (secret_value(settings.password) or "").encode()
            session.auth = requests.auth.HTTPBasicAuth(*login)

    @contextmanager
    def open(self, url: str, method: str = "GET", **options: Any) -> Iterator[requests.Response]:
        """Send one request. The body is not read yet, and no redirect is followed."""
        with (
            self._adapters[origin_of(url)].slots,
            self._session.request(method, url, stream=True, timeout=TIMEOUT, **options) as response,
        ):
            yield response

    def follow(self, url: str, limit: int, method: str = "GET", **options: Any) -> tuple[requests.Response, bytes]:
        """Return the answer after any redirects within the site, with up to `limit` bytes of its body and some more."""
        for _ in range(MAX_REDIRECTS):
            with self.open(url, method, **options) as response:
                if not (response.is_redirect and (target := self.urls.resolve(header_of(response, "Location"), url))):
                    return response, read_body(response, limit)
            url, method, options = target, "GET", {}
        return response, b""

    def slow_down(self, origin: str, delay: float) -> None:
        self._adapters[origin].delay = max(self._delay, delay)

    def forget_cookies(self) -> None:
        self._session.cookies.clear()

    def close(self) -> None:
        self._session.close()


def read_body(response: requests.Response, limit: int) -> bytes:
    """Return a body, or its beginning if it is larger. That is then longer than `limit`."""
    body = bytearray()
    try:
        with deadlines.within(BODY_TIMEOUT):
            for chunk in response.iter_content(CHUNK_SIZE):
                body += chunk
                if len(body) > limit:
                    break
    except requests.RequestException as error:
        raise broke_off(error) from error
    return bytes(body)


def header_of(response: requests.Response, name: str) -> str:
    """Headers are read as Latin-1, but servers write addresses and names in UTF-8."""
    return response.headers.get(name, "").encode("latin-1").decode(errors="replace")
