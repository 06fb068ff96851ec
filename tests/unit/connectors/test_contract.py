"""Runs the contract suite on each built-in connector."""

import pytest

from connectors.contract import Contract
from tests.support.rig import connect


class TestOurConnectors(Contract):
    @pytest.fixture(name="connect")
    def connect_to_source(self, source):
        return lambda: connect(source)
