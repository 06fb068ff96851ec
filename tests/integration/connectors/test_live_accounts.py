"""Runs the read-only contract suite on the sources of the configuration that DOCFERRY_LIVE_CONFIG names."""

import os
from pathlib import Path

import pytest

from connectors.contract import ReadOnlyContract
from docferry import wiring
from docferry.config import load_config

LIVE_CONFIG = os.environ.get("DOCFERRY_LIVE_CONFIG")
LIVE_SOURCES = load_config(Path(LIVE_CONFIG)).sources if LIVE_CONFIG else {}


class TestLiveAccounts(ReadOnlyContract):
    __test__ = bool(LIVE_CONFIG)

    @pytest.fixture(name="connect", params=list(LIVE_SOURCES))
    def connect_to_account(self, request):
        return lambda: wiring.connect(request.param, LIVE_SOURCES[request.param])
