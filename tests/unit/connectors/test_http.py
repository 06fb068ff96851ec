"""Deadlines and pauses, against a plain server."""

import threading
import time
from contextlib import closing
from email.utils import formatdate
from types import SimpleNamespace

import pytest
import requests

from connectors import Interrupted, SourceError, deadlines
from connectors.contract import by_path, read
from connectors.http import PatientAdapter
from tests.support.rig import connect
from tests.support.server import Reply, Server


@pytest.fixture
def get():
    with closing(Server()) as server, requests.Session() as session:
        PatientAdapter("The server").serve(session)

        def get(reply, **options):
            server.answer = lambda request: reply
            return session.get(server.url, timeout=60, **options).content

        yield get


@pytest.fixture
def throttle(monkeypatch):
    """Give a function that makes each read of an answer take so many seconds on a fake clock, for so many bytes."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(deadlines, "time", SimpleNamespace(monotonic=lambda: clock.now))
    paced_reader = deadlines._PacedReader

    def throttle(size, seconds):
        def slow_reader(raw, sock):
            def readinto(buffer):
                if seconds > sock.gettimeout():
                    raise TimeoutError
                clock.now += seconds
                return raw.readinto(memoryview(buffer)[:size])

            return paced_reader(SimpleNamespace(readinto=readinto, fileno=raw.fileno, close=raw.close), sock)

        monkeypatch.setattr(deadlines, "_PacedReader", slow_reader)

    return throttle


def test_an_answer_that_trickles_is_given_up(get, throttle):
    throttle(size=100, seconds=7)

    with pytest.raises(Interrupted, match="the answer arrives too slowly"):
        get(Reply(200, b"x" * 100_000))


def test_a_slow_download_may_take_longer_than_any_timeout(get, throttle):
    throttle(size=10_000, seconds=7)
    slow = Reply(200, b"x" * 300_000)

    assert get(slow, stream=True) == slow.body
    with pytest.raises(Interrupted):
        get(slow)


def test_a_date_in_retry_after_is_a_pause(get):
    with pytest.raises(SourceError, match=r"wait (59|60) minutes"):
        get(Reply(429, headers={"Retry-After": formatdate(time.time() + 3600, usegmt=True)}))


def test_retry_after_holds_back_every_thread(cloud, monkeypatch):
    class Clock:
        """Stands still until it is told to move."""

        now, moved, sleepers = 0, threading.Event(), threading.Semaphore(0)

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.sleepers.release()
            self.moved.wait()

    cloud.write("/a.txt", b"alpha")
    connector = connect(cloud)
    item, texts = by_path(connector.scan())["/a.txt"], []
    monkeypatch.setattr("connectors.http.time", clock := Clock())
    cloud.fail(cloud.is_download, Reply(429, headers={"Retry-After": 30}), times=1)
    threads = [threading.Thread(target=lambda: texts.append(read(connector, item)), daemon=True) for _ in range(4)]
    for thread in threads:
        thread.start()
        assert clock.sleepers.acquire(timeout=30)
    assert cloud.downloads == 1

    clock.now = 30
    clock.moved.set()
    for thread in threads:
        thread.join()
    assert texts == [b"alpha"] * 4
