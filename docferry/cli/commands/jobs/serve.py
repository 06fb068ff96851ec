"""`docferry serve`: runs the service until it gets a signal."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

import structlog

from docferry.service import Service

log = structlog.get_logger()


def run(config_file: Path) -> None:
    service = Service(config_file)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        service.run()

    for again in (signal.SIGTERM, signal.SIGINT):
        signal.signal(again, signal.SIG_IGN)
    service.stop_jobs()
    log.info("Stopped")
    sys.stderr.flush()
    os._exit(0)  # Python would wait for every thread that is still inside a request.
