"""HTTP for providers' SDKs, with retries, pauses at rate limits, and downloads that are checked against a hash."""

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from email.utils import mktime_tz, parsedate_tz
from functools import lru_cache
from typing import Any, Protocol
from urllib.parse import urlsplit

import requests
import stamina
import structlog
from requests.adapters import HTTPAdapter
from requests.utils import get_environ_proxies

from connectors import deadlines
from connectors.errors import Interrupted, SourceError

TIMEOUT = 60
ANSWER_TIMEOUT = 120
"""Seconds within which a whole answer must arrive, unless it is a download."""
MAX_CONCURRENT_REQUESTS = 8
CHUNK_SIZE = 64 * 1024
MIN_PAUSE = 0.25
MAX_PAUSE = 600
"""If a provider asks us to wait for more seconds than this, the job stops and leaves the work to a later one."""

on_pause: ContextVar[Callable[[float], None]] = ContextVar("on_pause", default=lambda seconds: None)
"""A callback that gets the number of seconds before this thread waits at a provider's request."""


class Hasher(Protocol):
    """The part of `hashlib`'s interface that `download` uses."""

    def update(self, data: bytes, /) -> None: ...
    def hexdigest(self) -> str: ...


class _RateLimited(SourceError):
    """Raised when the provider says that we make too many requests."""


class AnswerTooLarge(SourceError):
    """Raised when an answer that is not a download would take too much memory. A smaller page may fit."""


class PatientAdapter(HTTPAdapter):
    """A `requests` adapter that retries temporary failures, and pauses all its threads at a rate limit.

    The SDKs' own retries are not enough: they miss bodies that are cut short, and wait either for ever or not at all.
    """

    def __init__(
        self,
        provider: str,
        is_rate_limit: Callable[[requests.Response], bool] = lambda _: False,
        max_answer_size: float = math.inf,
    ) -> None:
        super().__init__(pool_maxsize=32)
        self._provider = provider
        self._is_rate_limit = is_rate_limit
        self._max_answer_size = max_answer_size
        self._paused_until = 0.0
        self._proxies_for = lru_cache(100)(get_environ_proxies)

    def serve(self, session: requests.Session, prefixes: Iterable[str] = ("https://", "http://")) -> None:
        """Send all of a session's requests through this adapter, or those for addresses that begin like these."""
        # Otherwise Requests reads the whole environment for each request, and lets a .netrc replace our credentials.
        session.trust_env = False
        if bundle := os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE"):
            session.verify = bundle
        for prefix in prefixes:
            session.mount(prefix, self)

    @stamina.retry(on=_RateLimited, attempts=8, timeout=None, wait_initial=0.5, wait_max=30)
    @stamina.retry(on=Interrupted, attempts=4, timeout=TIMEOUT * 0.75, wait_initial=0.25, wait_jitter=0.25)
    def send(self, request: requests.PreparedRequest, stream: bool = False, **options: Any) -> requests.Response:  # type: ignore[override]
        self.wait_for_turn()
        options["proxies"] = self._proxies_for("{}://{}".format(*urlsplit(str(request.url))))
        try:
            response = super().send(request, stream=stream, **options)
            if not (stream and response.ok):
                self._read_body(response)  # It is read here so that a body that is cut short is retried too.
        except requests.RequestException as error:
            host = urlsplit(str(request.url)).netloc.rpartition("@")[2]
            raise Interrupted(
                f"Cannot reach {self._provider} at {host} ({_root_cause(error)}). Check the network and run again."
            ) from error
        is_limited = response.status_code == 429 or self._is_rate_limit(response)
        if is_limited or (response.status_code == 503 and _retry_after(response)):
            self.pause(_retry_after(response))
        if is_limited:
            raise _RateLimited(f"{self._provider} keeps limiting our requests. Run again later.")
        if response.status_code >= 500:
            raise Interrupted(f"{self._provider} keeps answering HTTP {response.status_code}. Run again later.")
        return response

    def pause(self, seconds: float) -> None:
        """Make all threads wait before their next request."""
        if 5 <= seconds <= MAX_PAUSE and self._paused_until < time.monotonic():
            structlog.get_logger().info(f"{self._provider} asks us to wait", seconds=seconds)
        self._paused_until = max(self._paused_until, time.monotonic() + (seconds or MIN_PAUSE))

    def _read_body(self, response: requests.Response) -> None:
        body = bytearray()
        with response, deadlines.within(ANSWER_TIMEOUT):
            for chunk in response.iter_content(CHUNK_SIZE):
                body += chunk
                if len(body) > self._max_answer_size:
                    raise AnswerTooLarge(
                        f"{self._provider} gave an answer of over {self._max_answer_size:,} bytes, "
                        "which is more than docferry accepts."
                    )
        response._content = bytes(body)  # Requests has no public way to read a body up to a limit.

    def wait_for_turn(self) -> None:
        """Wait until the next request, or the next try of one, may be sent."""
        while (pause := self._paused_until - time.monotonic()) > 0:
            if pause > MAX_PAUSE:
                raise SourceError(f"{self._provider} asks us to wait {pause / 60:.0f} minutes. Run again then.")
            on_pause.get()(pause)
            time.sleep(pause)


def download(response: requests.Response, hasher: Hasher | None = None, expected: str | None = None) -> Iterator[bytes]:
    """Yield a streamed body. Raise `Interrupted` if it breaks off or does not have the expected hash."""
    with response:
        try:
            for chunk in response.iter_content(CHUNK_SIZE):
                if hasher:
                    hasher.update(chunk)
                yield chunk
        except requests.RequestException as error:
            raise broke_off(error) from error
    if hasher and expected and hasher.hexdigest() != expected:
        raise Interrupted("A download does not match its listed hash: it was cut short, or the file just changed.")


def broke_off(error: requests.RequestException) -> Interrupted:
    return Interrupted(f"A download broke off ({_root_cause(error)}). Run again later.")


def _retry_after(response: requests.Response) -> int:
    """Return the seconds that the server asks us to wait. A date is measured by the server's own clock."""
    headers = response.headers
    with suppress(ValueError, LookupError, TypeError):
        return int(headers.get("Retry-After") or response.json()["error"]["retry_after"])
    if then := parsedate_tz(headers.get("Retry-After")):
        now = parsedate_tz(headers.get("Date"))
        return max(mktime_tz(then) - (mktime_tz(now) if now else int(time.time())), 0)
    return 0


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or (not error.__suppress_context__ and error.__context__):
        error = cause
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
