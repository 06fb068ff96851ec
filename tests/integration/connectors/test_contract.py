import os
from pathlib import Path

import pytest

from connectors import registry
from connectors.contract import Contract, ReadOnlyContract
from docferry import wiring
from docferry.config import load_config
from tests.support.rig import connect

LIVE_CONFIG = os.environ.get("DOCFERRY_LIVE_CONFIG")
LIVE_SOURCES = load_config(Path(LIVE_CONFIG)).sources if LIVE_CONFIG else {}


def test_connectors_are_found_by_entry_point_in_any_package():
    assert {"dropbox", "folder", "google_drive", "zip"} <= set(registry.type_names())


class TestOurConnectors(Contract):
    @pytest.fixture(name="connect")
    def connect_to_source(self, source):
        return lambda: connect(source)


class TestLiveAccounts(ReadOnlyContract):
    __test__ = bool(LIVE_CONFIG)

    @pytest.fixture(name="connect", params=list(LIVE_SOURCES))
    def connect_to_account(self, request):
        return lambda: wiring.connect(request.param, LIVE_SOURCES[request.param])
