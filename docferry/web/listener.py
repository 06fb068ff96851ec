"""Serves the routes on the configured port."""

import errno
import socket
import threading
import time
from contextlib import suppress
from typing import Any

import requests
import structlog
from flask import Flask

from docferry.config.serve import ServeSettings
from docferry.errors import ServiceError
from docferry.web.custom_api import MAX_CONCURRENT_CALLS
from docferry.web.http_server import HttpServer

log = structlog.get_logger()

THREADS = MAX_CONCURRENT_CALLS + 16
PORT_POLL_INTERVAL = 1


class Listener:
    """Serves in the background, at the address of the first settings that it is given."""

    def __init__(self) -> None:
        self._url: str | None = None
        self._app: Flask
        self._options: dict[str, Any] = {}
        self._server: Any = None
        self._lock = threading.Lock()

    def serve(self, app: Flask, settings: ServeSettings, max_request_size: int) -> None:
        """Send all further requests to this application. Those under way finish with the one that they began with."""
        url_prefix = ((settings.public_url and settings.public_url.path) or "").rstrip("/")
        with self._lock:
            self._app, self._options = app, {"max_request_body_size": max_request_size, "url_prefix": url_prefix}
            if self._server:  # waitress reads these anew for each request.
                vars(self._server.adj).update(self._options)
        if self._url is None:
            self._start(settings)
            self._url = settings.url
        elif self._url != settings.url:
            log.warning("A new `serve.host` or `serve.port` needs a restart", still_at=self._url)

    def _start(self, settings: ServeSettings) -> None:
        """If another copy has the port, take it when that one lets go."""
        try:
            bound = _bind(settings)
        except OSError as error:
            if error.errno != errno.EADDRINUSE or not _is_another_copy(settings.url):
                raise ServiceError(
                    f"Cannot listen at {settings.url} ({error.strerror}). Change `serve.host` or `serve.port`."
                ) from error
            log.warning(
                "Another docferry service is using the port. This one will take it over when that one stops",
                url=settings.url,
            )
            bound = None
        threading.Thread(target=self._run, args=(settings, bound), daemon=True).start()

    def _run(self, settings: ServeSettings, bound: socket.socket | None) -> None:
        while not bound:
            time.sleep(PORT_POLL_INTERVAL)
            with suppress(OSError):
                bound = _bind(settings)
        with self._lock:
            self._server = HttpServer(
                lambda *call: self._app(*call), bound, threads=THREADS, ident="docferry", **self._options
            )
        log.info("Listening", url=settings.url)
        self._server.run()


def _bind(settings: ServeSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    return socket.create_server((settings.host, settings.port), family=family)


def _is_another_copy(url: str) -> bool:
    with requests.Session() as session, suppress(requests.RequestException):
        session.trust_env = False
        return session.get(f"{url}/healthz", timeout=5, allow_redirects=False).headers.get("Server") == "docferry"
    return False
