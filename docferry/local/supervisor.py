"""Starts local services again when they have stopped."""

import threading
from collections.abc import Callable, Collection

import structlog

from docferry.errors import ServiceError
from docferry.local.manager import LocalServices
from sync.errors import describe

log = structlog.get_logger()

POLL_INTERVAL = 2.0
MAX_BACKOFF = 60.0


class Supervisor:
    """A thread of `docferry serve` that watches the local services, and restarts any that has stopped."""

    def __init__(
        self,
        services: LocalServices,
        keys: Collection[str],
        *,
        on_restart: Callable[[], None],
        on_move: Callable[[], None],
    ) -> None:
        """`on_move` is called in place of `on_restart` if a service has come back with another address or password."""
        self._services, self._keys, self._on_restart, self._on_move = services, keys, on_restart, on_move
        self._known = self._endpoints()
        self._stop = threading.Event()

    def start(self) -> None:
        if self._keys:
            threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        self._stop.set()

    def _run(self) -> None:
        pause = POLL_INTERVAL
        with self._services.home.supervised():
            while not self._stop.wait(pause):
                try:
                    self.check()
                    pause = POLL_INTERVAL
                except Exception as error:
                    log.error(
                        "A local service could not be restarted. Trying again soon", cause=describe(error, ServiceError)
                    )
                    pause = min(2 * pause, MAX_BACKOFF)

    def check(self) -> None:
        """Start the services that have stopped, and report any restart or change of address or password."""
        endpoints = self._endpoints()
        if stopped := [key for key in self._keys if not endpoints[key]]:
            log.warning("Restarting a local service that has stopped", services=stopped)
        elif endpoints == self._known:
            return
        self._services.up(self._keys)
        endpoints = self._endpoints()
        (self._on_restart if endpoints == self._known else self._on_move)()
        self._known = endpoints

    def _endpoints(self) -> dict[str, str | None]:
        urls = {key: url for key, url in self._services.addresses().items() if key in self._keys} if self._keys else {}
        return urls | {"password": self._services.home.password() if self._services.node.key in urls else None}
