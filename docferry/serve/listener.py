"""Serves the routes on the configured port."""

import errno
import socket
import threading
from contextlib import suppress
from typing import Any

import requests
import structlog
from flask import Flask
from waitress.server import create_server

from docferry.errors import ServiceError
from docferry.serve.custom_api import CALLS_AT_ONCE
from docferry.serve.settings import ServeSettings

log = structlog.get_logger()

THREADS = CALLS_AT_ONCE + 16


def listen(app: Flask, settings: ServeSettings, largest_request: int, stop: threading.Event) -> None:
    """Begin to serve in the background. If another copy has the port, take it when that one lets go."""
    is_ipv6, url = ":" in settings.host, settings.url
    options: dict[str, Any] = {"threads": THREADS, "max_request_body_size": largest_request, "ident": "docferry"}
    options["url_prefix"] = ((settings.public_url and settings.public_url.path) or "").rstrip("/")

    def bind() -> socket.socket:
        return socket.create_server(
            (settings.host, settings.port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET
        )

    def serve(bound: socket.socket | None) -> None:
        while not bound and not stop.wait(1):
            with suppress(OSError):
                bound = bind()
        if bound:
            log.info("Listening", url=url)
            create_server(app, sockets=[bound], **options).run()

    try:
        bound = bind()
    except OSError as error:
        if error.errno != errno.EADDRINUSE or not _is_another_copy(url):
            raise ServiceError(
                f"Cannot listen at {url} ({error.strerror}). Change `serve.host` or `serve.port`."
            ) from error
        log.warning("Another copy has the port, which this one will take over", url=url)
        bound = None
    threading.Thread(target=serve, args=(bound,), daemon=True).start()


def _is_another_copy(url: str) -> bool:
    with requests.Session() as session, suppress(requests.RequestException):
        session.trust_env = False
        return session.get(f"{url}/healthz", timeout=5, allow_redirects=False).headers.get("Server") == "docferry"
    return False
