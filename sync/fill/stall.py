"""Tells a fill that is stuck from one that is only slow."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pipelines.index.store.state import State
from sync.store import lease

STALL_TIMEOUT = 180
MIN_BYTES = 64 * 1024  # Fewer in all that time are a trickle, and no progress.


class IdleTimer:
    """Measures for how long a fill has not finished a file, received bytes, been extracting or been told to wait."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last_progress = time.monotonic()
        self._paused_until = 0.0
        self._bytes = 0
        self._extraction_deadlines: list[float] = []

    def seconds(self) -> int:
        with self._lock:
            busy_until = max(self._last_progress, self._paused_until, *self._extraction_deadlines)
        return int(max(time.monotonic() - busy_until, 0))

    def reset(self) -> None:
        self._last_progress, self._bytes = time.monotonic(), 0

    def received(self, size: int) -> None:
        with self._lock:
            self._bytes += size
            if self._bytes >= MIN_BYTES:
                self.reset()

    def pause(self, seconds: float) -> None:
        self._paused_until = time.monotonic() + seconds

    @contextmanager
    def extracting(self, timeout: float) -> Iterator[None]:
        """An extraction shows nothing until it ends, so it counts as progress for as long as it is allowed to take."""
        with self._lock:
            self._extraction_deadlines.append(deadline := time.monotonic() + timeout)
        try:
            yield
        finally:
            with self._lock:
                self._extraction_deadlines.remove(deadline)
                self.reset()


def stall_message(idle_seconds: int) -> str | None:
    """Return a warning for the operator if a fill that has been idle for this long counts as stalled."""
    if idle_seconds < STALL_TIMEOUT:
        return None
    return (
        f"Text extraction has made no progress for {idle_seconds // 60} minutes, so new text is not being indexed. "
        "Check that the source, Tika and any workers answer."
    )


def current_stall(state: State, source: str) -> str | None:
    """Return a warning for the operator if any process is running a fill of this source that has stalled."""
    return stall_message(lease.idle_seconds(state, source, "fill"))
