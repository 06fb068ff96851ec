"""A small HTTP server on loopback that records requests and can be told to misbehave."""

import json
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import urllib3

PASSED_ON = {"Content-Type", "Etag", "Last-Modified", "Location"}


@dataclass
class Request:
    """A request that a server has received. `text in request` looks in its address, argument and body."""

    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))

    def __contains__(self, text):
        return text in f"{self.target} {self.headers.get('Dropbox-API-Arg')}" or text.encode() in self.body


@dataclass
class Reply(Exception):
    """An answer, which a handler can either return or raise."""

    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)
    cut_short: bool = False
    pace: tuple[int, float] | None = None
    """The body is sent so many bytes at a time, with a pause of so many seconds after each."""


@dataclass
class Fault:
    """A rule that replaces the usual answer, so many `times`, `after` so many requests that it applies to."""

    applies: Callable
    reply: Reply | Callable
    times: float
    after: int


def hang_up(request, answer):
    raise ConnectionAbortedError


def cut_short(request, answer):
    reply = answer()
    reply.cut_short = True
    return reply


def trickle(request, answer):
    return replace(answer(), pace=(1, 0.05))


def garbled(request, answer):
    """Answer with valid HTTP that has only half of the usual body."""
    reply = answer()
    body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
    return replace(reply, body=body[: len(body) // 2], headers={"Content-Type": "application/json"} | reply.headers)


class Server:
    """The base of the stand-ins. A subclass implements `answer`."""

    def __init__(self):
        self.requests = []
        self._faults = []
        self._faults_lock = threading.Lock()
        self._http = _HttpServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self._is_open = True
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def answer(self, request):
        raise NotImplementedError

    def fail(self, applies, reply, *, times=float("inf"), after=0):
        """Give `reply` to some requests, in place of the usual answer.

        `applies` is a predicate, or a text to find in the request. `reply` can also be a function, which gets the
        request and a function that gives the usual answer.
        """
        test = applies if callable(applies) else lambda request: applies in request
        self._faults.append(Fault(test, reply, times, after))

    def heal(self):
        self._faults.clear()

    def close(self):
        if self._is_open:
            self._is_open = False
            socket.create_connection(self._http.server_address).close()  # This wakes the listener.
            self._listener.join()
            self._http.server_close()

    def handle(self, request):
        self.requests.append(request)
        return self.reply_to(request)

    def reply_to(self, request):
        try:
            if (reply := self._fault_for(request)) is None:
                return self.answer(request)
            return reply(request, lambda: self.answer(request)) if callable(reply) else reply
        except Reply as reply:
            return reply

    def _listen(self):
        """Accept connections until `close`. Unlike `serve_forever`, it does not poll."""
        while self._is_open:
            self._http.handle_request()

    def _fault_for(self, request):
        with self._faults_lock:
            for fault in self._faults:
                if fault.times and fault.applies(request):
                    fault.after -= 1
                    if fault.after < 0:
                        fault.times -= 1
                        return fault.reply
        return None


class Proxy(Server):
    """Forwards requests to a real service, so that a test can count them and make them fail."""

    def __init__(self, upstream):
        super().__init__()
        self._pool = urllib3.connection_from_url(upstream, maxsize=32, retries=False)

    def answer(self, request):
        headers = {name: value for name, value in request.headers.items() if name.lower() != "host"}
        try:
            answer = self._pool.urlopen(request.method, request.target, request.body or None, headers, redirect=False)
        except urllib3.exceptions.HTTPError:
            return Reply(502)
        headers = {name.title(): value for name, value in answer.headers.items() if name.title() in PASSED_ON}
        return Reply(answer.status, answer.data, {"Content-Type": "text/plain"} | headers)


class _HttpServer(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.owner.handle(Request(self.command, self.path, self.headers, body))
        headers, body = reply.headers, reply.body
        if not isinstance(body, bytes):
            headers, body = {"Content-Type": "application/json"} | headers, json.dumps(body).encode()
        self.send_response(reply.status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        body = body[: len(body) // 2] if reply.cut_short else body
        size, pause = reply.pace or (len(body) or 1, 0)
        for start in range(0, len(body), size):
            self.wfile.write(body[start : start + size])
            if pause:
                time.sleep(pause)
        self.close_connection |= reply.cut_short

    do_GET = do_PUT = do_POST = do_DELETE = respond  # noqa: N815

    def log_message(self, *_):
        pass
