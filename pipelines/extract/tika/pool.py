"""Spreads requests over the configured Tika servers, and skips those that are down."""

import base64
import itertools
import threading
import time
from collections.abc import Iterator
from typing import IO

import structlog

from pipelines.cores import cores
from pipelines.extract.result import Record
from pipelines.extract.settings import TikaSettings
from pipelines.extract.tika.client import CONNECT_TIMEOUT, TikaClient, ocr_headers, retry_if_busy
from pipelines.extract.tika.errors import TikaError

log = structlog.get_logger()

MAX_MEMBERS = 5000  # This bounds the reply to an archive of countless tiny members, which the limit on text does not.
MAX_UNPACK_BYTES = 500_000_000  # Tika holds it all in memory.
RESTART_TIMEOUT = 30
RESTART_POLL_INTERVAL = 1
RECHECK_INTERVAL = 30
WITHOUT_OCR = {"X-Tika-OCRskipOcr": "true", "X-Tika-PDFocrStrategy": "no_ocr"}
WITHOUT_OVERPRINT = {"X-Tika-PDFsuppressDuplicateOverlappingText": "true"}


class Tika:
    """A pool of Tika servers. Each request goes to the least busy one that works."""

    def __init__(self, settings: TikaSettings, *, is_local: bool = False) -> None:
        self._servers = [TikaClient(url, is_local=is_local) for url in settings.url]
        self._working = self._servers
        self._probed_at = 0.0
        self._turns = itertools.count()
        # One more request than cores keeps them busy while a reply is on its way.
        self.concurrency = len(self._servers) * (min(cores(), 8) + 1)
        self.slots = threading.Semaphore(self.concurrency)
        """Hold one while reading a file, so that the file's `timeout` does not run while it waits for a server."""

    @retry_if_busy
    def parse(
        self,
        file: IO[bytes],
        *,
        max_characters: int,
        timeout: float,
        password: str | None = None,
        overprinted: bool = False,
    ) -> list[Record]:
        """Return the file's own record, then its members'. No name is sent, so the content decides the type.

        With `overprinted`, letters that a PDF prints over each other are read once. That takes twice as long.
        """
        headers = {"writeLimit": str(max_characters), "maxEmbeddedResources": str(MAX_MEMBERS)}
        headers |= WITHOUT_OVERPRINT if overprinted else {}
        return self._pick_server().parse(file, WITHOUT_OCR | headers | _password_header(password), timeout)

    @retry_if_busy
    def unpack(self, file: IO[bytes], into: IO[bytes], *, timeout: float, password: str | None) -> None:
        """Write a ZIP of the file's direct members to `into`, or nothing if Tika cannot give them."""
        limit = {"unpackMaxBytes": str(MAX_UNPACK_BYTES)}
        self._pick_server().unpack(file, into, WITHOUT_OCR | _password_header(password) | limit, timeout)

    @retry_if_busy
    def recognize(self, png: bytes, *, language: str, timeout: float) -> list[Record]:
        """Run OCR on one picture."""
        return self._pick_server().parse(png, ocr_headers(language, timeout), timeout + CONNECT_TIMEOUT)

    def has_ocr(self, languages: str) -> bool:
        """Whether every server in use has Tesseract. Raises `TikaError` if one has it but lacks a language."""
        # Each language is tried by itself, since Tesseract ignores a missing language if it has another.
        return all(server.has_ocr(language) for server in self._working for language in languages.split("+"))

    def check(self) -> Iterator[str]:
        """Yield a line for each server that works, and raise at the first that does not."""
        for server in self._servers:
            if failure := server.probe():
                raise TikaError(f"{failure} {server.remedy}")
            yield f"{server.name} reads a test file"

    def wait_until_ready(self) -> None:
        """Find the servers that work, and raise if none does. One that answered earlier gets time to restart."""
        deadline = time.monotonic() + (RESTART_TIMEOUT if any(server.was_reached for server in self._servers) else 0)
        while failure := self._probe_servers():
            if time.monotonic() >= deadline:
                raise TikaError(f"{failure} {self._servers[0].remedy}")
            time.sleep(RESTART_POLL_INTERVAL)

    def _probe_servers(self) -> str | None:
        """Update the list of working servers. If none works, return what is wrong with the first."""
        self._probed_at = time.monotonic()
        failures = {server: server.probe() for server in self._servers}
        if not (working := [server for server, failure in failures.items() if not failure]):
            return failures[self._servers[0]]
        for server, failure in failures.items():
            if failure and server in self._working:
                log.warning("A Tika server is down, so the others take its work", cause=failure)
            elif not (failure or server in self._working):
                log.info(f"{server.name} is back")
        self._working = working
        return None

    def _pick_server(self) -> TikaClient:
        """The least busy working server. Those that are equally busy take turns."""
        working = self._working
        if working != self._servers and time.monotonic() > self._probed_at + RECHECK_INTERVAL:
            self._probed_at = time.monotonic()
            # The probe runs in the background, so that a server that hangs delays no file.
            threading.Thread(target=self._probe_servers, daemon=True).start()
        turn = next(self._turns) % len(working)
        return min(working[turn:] + working[:turn], key=TikaClient.load)


def _password_header(password: str | None) -> dict[str, str]:
    return {"Password_Base64_UTF-8": base64.b64encode(password.encode()).decode()} if password else {}
