"""Runs the contract suite on the connectors whose servers are real programs."""

from contextlib import closing

import pytest

from connectors.contract import AWKWARD_NAMES, Contract
from tests.support.rig import connect
from tests.support.sources.web_servers import WebFolder


class OnItsSource(Contract):
    @pytest.fixture(name="connect")
    def connect_to_source(self, source):
        made = []
        yield lambda: made.append(connect(source)) or made[-1]
        for connector in made:
            getattr(connector, "close", lambda: None)()


class TestWeb(OnItsSource):
    @pytest.fixture
    def source(self, tmp_path):
        with closing(WebFolder(tmp_path / "site")) as site:
            yield site


class TestS3(OnItsSource):
    awkward_names = tuple(name for name in AWKWARD_NAMES if "\n" not in name)  # moto has no route for a line break.

    @pytest.fixture
    def source(self, bucket):
        return bucket


class TestSmb(OnItsSource):
    awkward_names = ("報告 書.txt", "🙂.txt", "it's; [quoted].txt", "50% {path} #1.txt", " edge")

    @pytest.fixture
    def source(self, share):
        return share
