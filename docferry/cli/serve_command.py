import os
import secrets
import signal
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import structlog
from pydantic import SecretStr

from docferry.config import load_config
from docferry.config.secrets import write_private
from docferry.serve.custom_api.calls import LARGEST_REQUEST
from docferry.serve.listener import listen
from docferry.serve.scheduler import Scheduler
from docferry.serve.web import create_app
from docferry.services.home import Home, home_path
from docferry.wiring import Sources
from sync import lease

log = structlog.get_logger()

# Together well within the 10 seconds that Docker allows before it kills.
TIME_FOR_JOBS = 4.0
TIME_FOR_LEASES = 2.0


def run(config_file: Path) -> None:
    stop, threads = threading.Event(), list[threading.Thread]()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        config = load_config(config_file)
        sources = Sources(config, list(config.sources))
        scheduler = Scheduler(sources.config, sources, stop)
        token = _secret(config.serve.token, "serve.token")
        if not config.serve.token:
            log.info("The operator's token is in a file", path=str(home_path() / "serve.token"))
        session_secret = _secret(config.serve.session_secret, "session.secret")
        app = create_app(sources, token, session_secret, lambda: all(thread.is_alive() for thread in threads))
        largest_file = max((config.sources[name].extraction.max_file_size for name in config.custom), default=0)
        listen(app, config.serve, largest_file + 2 * LARGEST_REQUEST, stop)
        scheduler.start()
        threads += scheduler.threads
        while True:
            time.sleep(3600)

    for again in (signal.SIGTERM, signal.SIGINT):
        signal.signal(again, signal.SIG_IGN)
    stop.set()
    _wait_for(threads, TIME_FOR_JOBS)
    _wait_for(lease.abandon_all(), TIME_FOR_LEASES)
    log.info("Stopped")
    sys.stderr.flush()
    os._exit(0)  # Python would wait for every thread that is still inside a request.


def _secret(configured: SecretStr | None, file_name: str) -> str:
    if configured:
        return configured.get_secret_value()
    home = Home(home_path())
    with home.in_use():
        path = home.path / file_name
        if not (path.exists() and path.read_text().strip()):
            write_private(path, secrets.token_urlsafe(32))
        return path.read_text().strip()


def _wait_for(threads: Iterable[threading.Thread], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
