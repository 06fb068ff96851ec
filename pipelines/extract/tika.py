"""The client for Tika servers."""

import itertools
import json
import os
import threading
import time
from collections.abc import Iterator
from typing import IO, Any
from urllib.parse import urlsplit

import requests
import stamina
from pydantic import HttpUrl
from urllib3.exceptions import ProtocolError

from pipelines.causes import root_cause
from pipelines.extract.settings import TikaSettings

# The package reads these on import. Without them it downloads and starts a server, and logs to the temporary folder.
os.environ.update(TIKA_CLIENT_ONLY="1", TIKA_LOG_FILE="")
from tika.tika import callServer

Part = dict[str, Any]
"""Tika's record of a file, or of one document embedded in it."""

CONNECT_TIMEOUT = 10
PROBE_TIMEOUT = 20
MOST_PARTS = 5000  # Bounds the reply to an archive of countless tiny members, which the limit on text does not.
RESTART_TIME = 30
REMEDY = "Start it or correct `tika.url`, then run again."
LOOPBACK = {"localhost", "127.0.0.1", "[::1]"}


class TikaError(Exception):
    """Tika cannot be used just now: stop the job."""


class TikaInterrupted(TikaError):
    """Tika gave no result for one file. The file may be the cause, or a bystander."""


class TikaAbsent(TikaInterrupted):
    """It never saw the file."""


class TikaBusy(TikaError):
    pass


class Tika:
    def __init__(self, settings: TikaSettings) -> None:
        self._servers = [_Server(url) for url in settings.url]
        self._turns = itertools.cycle(self._servers)
        # One more request than cores keeps them busy while a reply is on its way.
        self.concurrency = len(self._servers) * (min(os.cpu_count() or 1, 8) + 1)
        self._slots = threading.Semaphore(self.concurrency)

    @stamina.retry(on=TikaBusy, attempts=6, wait_initial=0.5)
    def parse(self, file: IO[bytes], *, max_characters: int, timeout: float) -> list[Part]:
        """The file's own record, then those of its attachments. No name is sent, so the content decides the type."""
        file.seek(0)
        with self._slots:
            return next(self._turns).parse(file, max_characters, timeout)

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
                self._turns = itertools.cycle(working)
                return
            if time.monotonic() >= deadline:
                raise TikaError(f"{faults[self._servers[0]]} {REMEDY}")
            time.sleep(1)


class _Server:
    def __init__(self, url: HttpUrl) -> None:
        self._url = str(url).rstrip("/")
        self.name = f"Tika at {url.scheme}://{urlsplit(self._url).netloc.rpartition('@')[2]}"
        self.was_there = False
        """Something has taken a file at this address, if only to die of it."""
        self._session = requests.Session()
        self._session.trust_env = url.host not in LOOPBACK  # A proxy must not see what is meant for this machine.

    def parse(self, data: IO[bytes] | bytes, max_characters: int, timeout: float) -> list[Part]:
        headers = {"Accept": "application/json", "writeLimit": str(max_characters), "X-Tika-OCRskipOcr": "true"}
        headers["maxEmbeddedResources"] = str(MOST_PARTS)
        try:
            status, reply = callServer(
                "put",
                self._url,
                "/rmeta/body",  # Unlike /rmeta/text it leaves the title out, so a scan with a title has no text.
                data,
                headers,
                httpVerbs={"put": self._session.put},
                rawResponse=True,
                requestOptions={"timeout": (CONNECT_TIMEOUT, timeout), "verify": True},
            )
        except requests.ReadTimeout as error:
            self.was_there = True
            raise TikaInterrupted(f"{self.name} gave no answer within {timeout:g} seconds.") from error
        except requests.RequestException as error:
            hung_up = any(isinstance(cause, ProtocolError) for cause in error.args)
            self.was_there |= hung_up
            raise (TikaInterrupted if hung_up else TikaAbsent)(
                f"{self.name} does not answer ({root_cause(error)})."
            ) from error
        self.was_there |= status == 200 or status >= 500
        if status in (429, 503):  # No file is the cause of that.
            raise TikaBusy(f"{self.name} keeps answering HTTP {status}. {REMEDY}")
        if status != 200:
            raise TikaInterrupted(f"{self.name} answers HTTP {status}.")
        try:
            parts = json.loads(reply)
        except ValueError:
            parts = None
        if not (parts and isinstance(parts, list)):
            raise TikaInterrupted(f"{self.name} answers with something other than a parsed document.")
        return parts

    def fault(self) -> str | None:
        try:
            self.parse(b"Are you there?", 100, PROBE_TIMEOUT)
        except TikaError as error:
            return str(error)
        return None
