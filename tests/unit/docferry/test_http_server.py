import socket
import threading
from contextlib import ExitStack, suppress

import pytest
import requests

from docferry.web import http_server
from docferry.web.http_server import HttpServer

LIMIT = 20


@pytest.fixture
def server(monkeypatch):
    def app(environ, start_response):
        if environ["PATH_INFO"] == "/slow":
            server.asked.set()
            server.may_answer.wait()
        start_response("200 OK", [("Content-Length", "0")])
        return []

    def connect():
        return stack.enter_context(socket.create_connection(bound.getsockname(), timeout=30))

    monkeypatch.setattr(http_server.resource, "getrlimit", lambda _: (LIMIT * http_server.FILES_PER_CONNECTION, 0))
    server = HttpServer(app, bound := socket.create_server(("127.0.0.1", 0)))
    server.url, server.connect = f"http://127.0.0.1:{server.effective_port}", connect
    server.asked, server.may_answer = threading.Event(), threading.Event()
    (loop := threading.Thread(target=server.run, daemon=True)).start()
    with ExitStack() as stack:
        yield server
    server.may_answer.set()
    server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(lambda: server.asyncore.close_all(server._map))
    loop.join()


@pytest.mark.parametrize("beginning", [b"", b"GET /", b"POST / HTTP/1.1\r\nContent-Length: 9999\r\n\r\n"])
def test_idle_and_trickling_connections_make_room_and_a_request_in_hand_does_not(server, beginning):
    (waiting := server.connect()).sendall(b"GET /slow HTTP/1.1\r\n\r\n")
    server.asked.wait()
    connections = [server.connect() for _ in range(150)]
    for connection in connections:
        with suppress(ConnectionError):
            connection.sendall(beginning)

    assert requests.get(server.url, timeout=30).ok

    assert len(server.active_channels) <= LIMIT
    server.may_answer.set()
    assert waiting.recv(100).startswith(b"HTTP/1.1 200")


def test_an_upload_at_a_fair_rate_outlasts_newer_connections(server):
    piece, pieces = bytes(60_000), 3 * LIMIT
    (upload := server.connect()).sendall(b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % (len(piece) * pieces))
    for _ in range(pieces):
        (other := server.connect()).sendall(b"GET / HTTP/1.1\r\n\r\n")
        other.recv(1000)
        upload.sendall(piece)

    assert upload.recv(100).startswith(b"HTTP/1.1 200")
