"""The routes by which a supervisor or a load balancer checks the service. They need no token."""

import threading
import time
from collections.abc import Callable

import structlog
from flask import Blueprint, jsonify
from flask.typing import ResponseReturnValue

from docferry.app.search import SearchService
from docferry.wiring import Sources
from sync.errors import describe

log = structlog.get_logger()

PROBE_INTERVAL = 2.0


class Readiness:
    """Whether a probe last succeeded. Anyone may ask, so probes run one at a time, with a pause between them."""

    def __init__(self, probe: Callable[[], None]) -> None:
        self._probe = probe
        self._probing = threading.Lock()
        self._next_probe = float("-inf")
        self._is_ready: bool | None = None

    def is_ready(self) -> bool:
        """Callers do not wait for each other's probe, or a cluster that hangs would tie up every thread."""
        if self._probing.acquire(blocking=False):
            try:
                if time.monotonic() >= self._next_probe:
                    self._is_ready = self._try_probe()
                    self._next_probe = time.monotonic() + PROBE_INTERVAL
            finally:
                self._probing.release()
        return bool(self._is_ready)

    def _try_probe(self) -> bool:
        try:
            self._probe()
        except Exception as error:
            if self._is_ready is not False:
                log.warning("Not ready to answer searches", cause=describe(error))
            return False
        if self._is_ready is False:
            log.info("Ready to answer searches")
        return True


def routes(sources: Sources, is_alive: Callable[[], bool]) -> Blueprint:
    health = Blueprint("health", __name__)
    readiness = Readiness(SearchService(sources.config, sources.interactive_catalog).probe)

    @health.get("/healthz")
    def healthz() -> ResponseReturnValue:
        """Report on this process alone, since restarting it would mend no source and no cluster."""
        return _answer(is_alive())

    @health.get("/readyz")
    def readyz() -> ResponseReturnValue:
        """Report whether searches work. They need neither Tika nor the sources."""
        return _answer(readiness.is_ready())

    return health


def _answer(is_ok: bool) -> ResponseReturnValue:
    return jsonify(service="docferry", ok=is_ok), 200 if is_ok else 503
