"""Sends requests to one Tika server, and turns its failures into `TikaError`.

The `tika` package is used for one function, `callServer`, which each parse request goes through. It is given our own
transport in place of Requests. The package never downloads or starts a server here.
"""

import io
import json
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any
from urllib.parse import unquote, urlsplit

import stamina
import urllib3
from pydantic import HttpUrl
from requests.utils import DEFAULT_CA_BUNDLE_PATH, get_environ_proxies, select_proxy
from urllib3.exceptions import HTTPError, ProtocolError, ReadTimeoutError

from pipelines.causes import root_cause
from pipelines.extract.result import Record
from pipelines.extract.tika.errors import TikaAbsent, TikaBusy, TikaError, TikaInterrupted
from pipelines.remedies import LOCAL_REMEDY
from pipelines.settings import LOOPBACK

# The package reads these on import. Without them it downloads and starts a server, and logs to the temporary folder.
os.environ.update(TIKA_CLIENT_ONLY="1", TIKA_LOG_FILE="")
from tika.tika import callServer

CONNECT_TIMEOUT = 10
BLOCK_SIZE = 1 << 16
PROBE_TIMEOUT = 20
REMEDY = "Start it or correct `tika.url`, then run again."
BLANK_PICTURE = b"GIF89a\1\0\1\0\x80\0\0\xff\xff\xff\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"
FAILURE = "X-TIKA:EXCEPTION:container_exception"

retry_if_busy = stamina.retry(on=TikaBusy, attempts=6, wait_initial=0.5)


class TikaClient:
    """The client of one Tika server."""

    def __init__(self, url: HttpUrl, *, is_local: bool = False) -> None:
        self.remedy = LOCAL_REMEDY if is_local else REMEDY
        self._transport = _Transport(str(url))
        self._in_flight: set[object] = set()
        self.name = f"Tika at {url.scheme}://{urlsplit(self._transport.url).netloc}"
        self.was_reached = False
        """Whether a server at this address has ever accepted a file, even if it then crashed."""

    def parse(self, data: IO[bytes] | bytes, headers: dict[str, str], timeout: float) -> list[Record]:
        """Return Tika's records of a file: its own, then those of its members."""
        with self._request(timeout):
            status, reply = callServer(
                "put",
                self._transport.url,
                "/rmeta/xml",  # Tika's plain text marks no headings, and runs some of them into the next word.
                data,
                headers | {"Accept": "application/json"},
                httpVerbs={"put": lambda url, data, headers, **_: self._transport.put(url, data, headers, timeout)},
                rawResponse=True,
            )
        self._check_status(status)
        if status != 200:
            raise TikaInterrupted(f"{self.name} answers HTTP {status}.")
        try:
            records = json.loads(reply)
        except ValueError:
            records = None
        if not (records and isinstance(records, list)):
            raise TikaInterrupted(f"{self.name} answers with something other than a parsed document.")
        return records

    def unpack(self, file: IO[bytes], into: IO[bytes], headers: dict[str, str], timeout: float) -> None:
        """Stream a ZIP of a file's members to `into`. The `tika` package would hold it all in memory."""
        with self._request(timeout):
            reply = self._transport.put(
                f"{self._transport.url}/unpack", file, headers | {"Accept": "application/zip"}, timeout, into
            )
        self._check_status(reply.status_code)

    @retry_if_busy
    def has_ocr(self, language: str) -> bool:
        """Whether the server has Tesseract. Raises `TikaError` if it has, but lacks this language."""
        (picture,) = self.parse(BLANK_PICTURE, ocr_headers(language, PROBE_TIMEOUT), 2 * PROBE_TIMEOUT)
        if FAILURE in picture:
            raise TikaError(
                f"{self.name} has a Tesseract that cannot read `{language}`. "
                f"Install tesseract-ocr-{language.replace('_', '-')} there, or correct `extraction.ocr_language`."
            )
        return "TesseractOCRParser" in str(picture.get("X-TIKA:Parsed-By-Full-Set"))

    def probe(self) -> str | None:
        """Parse a tiny file, and return what went wrong, or None if the server works."""
        try:
            self.parse(b"Are you there?", {}, PROBE_TIMEOUT)
        except TikaError as error:
            return str(error)
        return None

    @contextmanager
    def _request(self, timeout: float) -> Iterator[None]:
        """Count a request as in flight, and translate its network errors."""
        try:
            self._in_flight.add(request := object())
            yield
        except ReadTimeoutError as error:
            self.was_reached = True
            raise TikaInterrupted(f"{self.name} gave no answer within {timeout:g} seconds.") from error
        except HTTPError as error:
            hung_up = isinstance(error, ProtocolError)
            self.was_reached |= hung_up
            raise (TikaInterrupted if hung_up else TikaAbsent)(
                f"{self.name} does not answer ({root_cause(error)})."
            ) from error
        finally:
            self._in_flight.discard(request)

    def load(self) -> int:
        """How many requests are in flight."""
        return len(self._in_flight)

    def _check_status(self, status: int) -> None:
        self.was_reached |= status == 200 or status >= 500
        if status in (429, 503):  # The server is overloaded, which is no file's fault.
            raise TikaBusy(f"{self.name} keeps answering HTTP {status}. {self.remedy}")


def ocr_headers(language: str, timeout: float) -> dict[str, str]:
    return {"X-Tika-OCRLanguage": language, "X-Tika-OCRtimeoutSeconds": str(math.ceil(timeout))}


@dataclass
class _Response:
    """The attributes of a Requests response that `callServer` uses."""

    status_code: int
    content: bytes


class _Transport:
    """HTTP straight through urllib3, since Requests takes as long over a small file as Tika does."""

    def __init__(self, address: str) -> None:
        url = urllib3.util.parse_url(address)
        self.url = url._replace(auth=None).url.rstrip("/")
        self._login = urllib3.make_headers(basic_auth=url.auth and unquote(url.auth))
        authorities = os.environ.get("REQUESTS_CA_BUNDLE") or DEFAULT_CA_BUNDLE_PATH
        options: dict[str, Any] = {"maxsize": 32, "blocksize": BLOCK_SIZE, "ca_certs": authorities}
        self._pool = urllib3.PoolManager(**options)
        # A proxy must not see what is meant for this machine.
        if url.host not in LOOPBACK and (named := select_proxy(self.url, get_environ_proxies(self.url))):
            proxy = urllib3.util.parse_url(named if "://" in named else f"http://{named}")
            login = urllib3.make_headers(proxy_basic_auth=proxy.auth and unquote(proxy.auth))
            self._pool = urllib3.ProxyManager(proxy.url, proxy_headers=login, **options)

    def put(
        self, url: str, data: IO[bytes] | bytes, headers: dict[str, str], timeout: float, into: IO[bytes] | None = None
    ) -> _Response:
        """Send a file. If `into` is given, the body of a successful response is streamed there."""
        file = io.BytesIO(data) if isinstance(data, bytes) else data
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        response = self._pool.urlopen(
            "PUT",
            url,
            body=file,
            headers={**self._login, **headers, "Content-Length": str(size)},
            timeout=urllib3.Timeout(connect=CONNECT_TIMEOUT, read=timeout),
            retries=False,
            redirect=False,
            preload_content=False,
        )
        if into and response.status == 200:
            into.writelines(response.stream(BLOCK_SIZE))
        return _Response(response.status, response.read())
