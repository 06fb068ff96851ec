"""Migrates the sources' indexes in the background of `docferry serve`."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

import structlog

from docferry.wiring import Sources
from sync.errors import AlreadyRunning, describe
from sync.progress import StoppableProgress, Stopping

log = structlog.get_logger()

CHECK_INTERVAL = 60.0
"""How often to look for an index in an older format. A rollback or a restore can bring one back at any time."""
MAX_BACKOFF = 3600.0
POLL_INTERVAL = 0.5


class Migrator:
    """Migrates one source at a time. One that fails is tried less and less often, since each try copies its index."""

    def __init__(self, sources: Sources, stop: threading.Event, on_migrated: Callable[[str], None]) -> None:
        self._sources, self._stop, self._on_migrated = sources, stop, on_migrated
        self._backoffs = dict.fromkeys(sources.connectors, CHECK_INTERVAL)
        self._next_tries = dict.fromkeys(sources.connectors, time.monotonic())

    def run(self, is_leading: Callable[[], bool]) -> None:
        """Run until the service stops, but migrate only while this copy of it leads."""
        with suppress(Stopping):
            while not self._stop.wait(POLL_INTERVAL):
                if is_leading():
                    self.migrate_due()

    def migrate_due(self) -> None:
        for name in self._sources.connectors:
            if time.monotonic() >= self._next_tries[name]:
                self._try(name)

    def _try(self, name: str) -> None:
        try:
            with suppress(AlreadyRunning):  # It goes on from where it stopped at the next check.
                if self._sources.migrate(name, StoppableProgress(self._stop)):
                    self._on_migrated(name)
            self._backoffs[name] = CHECK_INTERVAL
        except Exception as error:
            log.error("The index could not be migrated, and stays as it is", source=name, cause=describe(error))
            self._backoffs[name] = min(2 * self._backoffs[name], MAX_BACKOFF)
        self._next_tries[name] = time.monotonic() + self._backoffs[name]
