"""The client for Tika servers."""

import base64
import itertools
import json
import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any
from urllib.parse import urlsplit

import stamina
from pydantic import HttpUrl
from urllib3.exceptions import HTTPError, ProtocolError, ReadTimeoutError

from pipelines.causes import root_cause
from pipelines.extract.settings import TikaSettings
from pipelines.extract.wire import CONNECT_TIMEOUT, Wire

# The package reads these on import. Without them it downloads and starts a server, and logs to the temporary folder.
os.environ.update(TIKA_CLIENT_ONLY="1", TIKA_LOG_FILE="")
from tika.tika import callServer

Part = dict[str, Any]
"""Tika's record of a file, or of one document embedded in it."""

PROBE_TIMEOUT = 20
MOST_PARTS = 5000  # Bounds the reply to an archive of countless tiny members, which the limit on text does not.
LARGEST_UNPACKED = 500_000_000  # Tika holds it all in memory.
RESTART_TIME = 30
REMEDY = "Start it or correct `tika.url`, then run again."
WITHOUT_OCR = {"X-Tika-OCRskipOcr": "true", "X-Tika-PDFocrStrategy": "no_ocr"}
BLANK_PICTURE = b"GIF89a\1\0\1\0\x80\0\0\xff\xff\xff\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"
FAILURE = "X-TIKA:EXCEPTION:container_exception"


class TikaError(Exception):
    """Tika cannot be used just now: stop the job."""


class TikaInterrupted(TikaError):
    """Tika gave no result for one file. The file may be the cause, or a bystander."""


class TikaAbsent(TikaInterrupted):
    """It never saw the file."""


class TikaBusy(TikaError):
    pass


patiently = stamina.retry(on=TikaBusy, attempts=6, wait_initial=0.5)


class Tika:
    def __init__(self, settings: TikaSettings) -> None:
        self._servers = [_Server(url) for url in settings.url]
        self._working = self._servers
        self._turns = itertools.count()
        # One more request than cores keeps them busy while a reply is on its way.
        self.concurrency = len(self._servers) * (min(cores(), 8) + 1)
        self.slots = threading.Semaphore(self.concurrency)
        """To be held while a file is read, so that its time does not run while it waits."""

    @patiently
    def parse(self, file: IO[bytes], *, max_characters: int, timeout: float, password: str | None = None) -> list[Part]:
        """The file's own record, then those of its attachments. No name is sent, so the content decides the type."""
        headers = {"writeLimit": str(max_characters), "maxEmbeddedResources": str(MOST_PARTS)}
        return self._next().parse(file, WITHOUT_OCR | headers | _unlocking(password), timeout)

    @patiently
    def unpack(self, file: IO[bytes], into: IO[bytes], *, timeout: float, password: str | None) -> None:
        """Write a ZIP of the file's own members, or nothing if Tika cannot give them."""
        limit = {"unpackMaxBytes": str(LARGEST_UNPACKED)}
        self._next().unpack(file, into, WITHOUT_OCR | _unlocking(password) | limit, timeout)

    @patiently
    def recognize(self, png: bytes, *, language: str, timeout: float) -> list[Part]:
        return self._next().parse(png, _with_ocr(language, timeout), timeout + CONNECT_TIMEOUT)

    def has_ocr(self, languages: str) -> bool:
        """Whether every server in use has Tesseract. One that lacks a language is an error."""
        # One by one, since Tesseract passes over a missing language if it has another.
        return all(server.has_ocr(language) for server in self._working for language in languages.split("+"))

    def check(self) -> Iterator[str]:
        """Yield a line for each server that works, and raise at the first that does not."""
        for server in self._servers:
            if fault := server.fault():
                raise TikaError(f"{fault} {REMEDY}")
            yield f"{server.name} reads a test file"

    def wait_until_ready(self) -> None:
        """Use only the servers that work, and raise if none does. One that was there is given time to restart."""
        deadline = time.monotonic() + (RESTART_TIME if any(server.was_there for server in self._servers) else 0)
        while True:
            faults = {server: server.fault() for server in self._servers}
            if working := [server for server, fault in faults.items() if not fault]:
                self._working = working
                return
            if time.monotonic() >= deadline:
                raise TikaError(f"{faults[self._servers[0]]} {REMEDY}")
            time.sleep(1)

    def _next(self) -> "_Server":
        """The least busy, and among equals each in turn."""
        working = self._working
        turn = next(self._turns) % len(working)
        return min(working[turn:] + working[:turn], key=_Server.load)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Server:
    def __init__(self, url: HttpUrl) -> None:
        self._wire = Wire(str(url))
        self._asked: set[object] = set()
        self.name = f"Tika at {url.scheme}://{urlsplit(self._wire.url).netloc}"
        self.was_there = False
        """Something has taken a file at this address, if only to die of it."""

    def parse(self, data: IO[bytes] | bytes, headers: dict[str, str], timeout: float) -> list[Part]:
        with self._asking(timeout):
            status, reply = callServer(
                "put",
                self._wire.url,
                "/rmeta/xml",  # Its plain text has no headings, and runs some of them into the next word.
                data,
                headers | {"Accept": "application/json"},
                httpVerbs={"put": lambda url, data, headers, **_: self._wire.put(url, data, headers, timeout)},
                rawResponse=True,
            )
        self._note(status)
        if status != 200:
            raise TikaInterrupted(f"{self.name} answers HTTP {status}.")
        try:
            parts = json.loads(reply)
        except ValueError:
            parts = None
        if not (parts and isinstance(parts, list)):
            raise TikaInterrupted(f"{self.name} answers with something other than a parsed document.")
        return parts

    def unpack(self, file: IO[bytes], into: IO[bytes], headers: dict[str, str], timeout: float) -> None:
        """Not through the package, which would hold the whole reply in memory."""
        with self._asking(timeout):
            reply = self._wire.put(
                f"{self._wire.url}/unpack", file, headers | {"Accept": "application/zip"}, timeout, into
            )
        self._note(reply.status_code)

    @patiently
    def has_ocr(self, language: str) -> bool:
        (picture,) = self.parse(BLANK_PICTURE, _with_ocr(language, PROBE_TIMEOUT), 2 * PROBE_TIMEOUT)
        if FAILURE in picture:
            raise TikaError(
                f"{self.name} has a Tesseract that cannot read `{language}`. "
                f"Install tesseract-ocr-{language.replace('_', '-')} there, or correct `extraction.ocr_language`."
            )
        return "TesseractOCRParser" in str(picture.get("X-TIKA:Parsed-By-Full-Set"))

    def fault(self) -> str | None:
        try:
            self.parse(b"Are you there?", {}, PROBE_TIMEOUT)
        except TikaError as error:
            return str(error)
        return None

    @contextmanager
    def _asking(self, timeout: float) -> Iterator[None]:
        try:
            self._asked.add(request := object())
            yield
        except ReadTimeoutError as error:
            self.was_there = True
            raise TikaInterrupted(f"{self.name} gave no answer within {timeout:g} seconds.") from error
        except HTTPError as error:
            hung_up = isinstance(error, ProtocolError)
            self.was_there |= hung_up
            raise (TikaInterrupted if hung_up else TikaAbsent)(
                f"{self.name} does not answer ({root_cause(error)})."
            ) from error
        finally:
            self._asked.discard(request)

    def load(self) -> int:
        return len(self._asked)

    def _note(self, status: int) -> None:
        self.was_there |= status == 200 or status >= 500
        if status in (429, 503):  # No file is the cause of that.
            raise TikaBusy(f"{self.name} keeps answering HTTP {status}. {REMEDY}")


def _with_ocr(language: str, timeout: float) -> dict[str, str]:
    return {"X-Tika-OCRLanguage": language, "X-Tika-OCRtimeoutSeconds": str(math.ceil(timeout))}


def _unlocking(password: str | None) -> dict[str, str]:
    return {"Password_Base64_UTF-8": base64.b64encode(password.encode()).decode()} if password else {}
