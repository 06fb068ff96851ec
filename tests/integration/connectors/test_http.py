"""Deadlines and pauses, against a plain server."""

import time
from contextlib import closing
from email.utils import formatdate

import pytest
import requests

from connectors import Interrupted, SourceError
from connectors.http import PatientAdapter
from tests.support.server import Reply, Server


@pytest.fixture
def get(monkeypatch):
    monkeypatch.setattr("connectors.deadlines.MAX_LAG", 0.3)
    with closing(Server()) as server, requests.Session() as session:
        PatientAdapter("The server").serve(session)

        def get(reply, **options):
            server.answer = lambda request: reply
            return session.get(server.url, timeout=60, **options).content

        yield get


def test_an_answer_that_trickles_is_given_up(get):
    with pytest.raises(Interrupted, match="the answer arrives too slowly"):
        get(Reply(200, b"x" * 100_000, pace=(1, 0.05)))


def test_a_slow_download_may_take_longer_than_any_timeout(get, monkeypatch):
    monkeypatch.setattr("connectors.deadlines.MAX_LAG", 1)
    monkeypatch.setattr("connectors.http.ANSWER_TIMEOUT", 0.1)
    slow = Reply(200, b"x" * 30_000, pace=(1000, 0.05))

    assert get(slow, stream=True) == slow.body
    with pytest.raises(Interrupted):
        get(slow)


def test_a_date_in_retry_after_is_a_pause(get):
    with pytest.raises(SourceError, match=r"wait (59|60) minutes"):
        get(Reply(429, headers={"Retry-After": formatdate(time.time() + 3600, usegmt=True)}))
