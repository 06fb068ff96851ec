"""An HTTP server that idle and slow connections cannot fill up."""

import heapq
import resource
import socket
import sys
import time
from typing import Any, cast
from wsgiref.types import WSGIApplication

from waitress.channel import HTTPChannel
from waitress.server import TcpWSGIServer

MAX_CONNECTIONS = 1000
FILES_PER_CONNECTION = 4  # Its socket, a file for a large body, and as many again left for the jobs.
MAX_BODY_IN_MEMORY = 65_536
MIN_BYTES_PER_SECOND = 1000


class _Connection(HTTPChannel):
    def __init__(self, *args: Any, **options: Any) -> None:
        self.busy_until = time.monotonic()
        """Keeps up with the clock only while bytes pass at a fair rate, so that a trickle counts as idle."""
        super().__init__(*args, **options)

    def received(self, data: bytes) -> bool:
        self._count(len(data))
        return super().received(data)

    def send(self, data: bytes, do_close: bool = True) -> int:
        self._count(sent := super().send(data, do_close))
        return sent

    def service(self) -> None:
        super().service()
        self.busy_until = time.monotonic()

    def _count(self, size: int) -> None:
        self.busy_until = min(self.busy_until + size / MIN_BYTES_PER_SECOND, time.monotonic())


class HttpServer(TcpWSGIServer):
    """At its limit waitress stops accepting. This closes the connections that have been idle longest instead."""

    channel_class = _Connection

    def __init__(self, app: WSGIApplication, bound: socket.socket, **options: Any) -> None:
        open_files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        share = MAX_CONNECTIONS if open_files == resource.RLIM_INFINITY else open_files // FILES_PER_CONNECTION
        self._max_connections = min(share, MAX_CONNECTIONS)
        super().__init__(
            app,
            _sock=bound,
            bind_socket=False,
            sockinfo=(bound.family, bound.type, bound.proto, bound.getsockname()),
            connection_limit=sys.maxsize,
            asyncore_use_poll=True,  # select() fails on descriptors above 1023.
            inbuf_overflow=MAX_BODY_IN_MEMORY,
            **options,
        )

    def handle_accept(self) -> None:
        connections = cast(dict[int, _Connection], self.active_channels)
        # Several at a time, since each turn of the loop goes through every connection.
        for _ in range(1 + self._max_connections // 16):
            before = len(connections)
            super().handle_accept()
            if len(connections) == before:
                break
        # Only now, or a new connection could get a closed one's descriptor, and with it that one's events.
        waiting = (connection for connection in connections.values() if not connection.requests)
        excess = len(connections) - self._max_connections
        for connection in heapq.nsmallest(excess, waiting, key=lambda connection: connection.busy_until):
            connection.handle_close()
