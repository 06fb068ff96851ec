"""Gives every HTTP answer in this process a deadline that allows for its size.

A socket's timeout starts again with each byte, so an answer that trickles never meets it. Requests, the providers'
SDKs and the clients of Tika and the cluster all read through urllib3, so one hook there covers them all.
"""

import http.client
import io
import math
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from urllib3.connection import HTTPConnection

MIN_BYTES_PER_SECOND = 1000
MAX_LAG = 60.0
"""Seconds by which an answer may fall behind that rate, unless its own timeout is shorter."""

_deadline = ContextVar("deadline", default=math.inf)


def install() -> None:
    """Apply the deadlines to every HTTP connection that this process makes from now on."""
    HTTPConnection.response_class = _PacedResponse


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """Give this thread so many seconds to read its answers, however steadily they arrive. Not for downloads."""
    token = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


class _PacedResponse(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **options: Any) -> None:
        super().__init__(sock, *args, **options)
        self.fp = io.BufferedReader(_PacedReader(self.fp.detach(), sock))


class _PacedReader(io.RawIOBase):
    """Reads a socket, and times out when the bytes fall too far behind the minimum rate.

    Waiting spends an allowance of time, and each byte earns some back. The caller's time between reads is not counted.
    """

    def __init__(self, raw: io.RawIOBase, sock: socket.socket) -> None:
        self._raw, self._socket = raw, sock
        self._timeout = sock.gettimeout()
        self._max_allowance = min(self._timeout or MAX_LAG, MAX_LAG)
        self._allowance = self._timeout or MAX_LAG  # The first byte gets the whole timeout, for the server's work.
        self._has_begun = False

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._raw.fileno()

    def readinto(self, buffer: Any) -> int:
        began = time.monotonic()
        if (seconds := min(self._allowance, _deadline.get() - began)) <= 0:
            raise self._timed_out()
        self._socket.settimeout(seconds)
        try:
            count = self._raw.readinto(buffer) or 0
        except TimeoutError:
            raise self._timed_out() from None
        self._socket.settimeout(self._timeout)
        left = self._allowance - (time.monotonic() - began) if self._has_begun else self._max_allowance
        self._allowance, self._has_begun = min(left + count / MIN_BYTES_PER_SECOND, self._max_allowance), True
        return count

    def close(self) -> None:
        self._raw.close()
        super().close()

    def _timed_out(self) -> TimeoutError:
        return TimeoutError("the answer arrives too slowly" if self._has_begun else "timed out")
