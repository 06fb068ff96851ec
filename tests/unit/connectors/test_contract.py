"""Runs the contract suite on each built-in connector."""

import pytest

from connectors import registry
from connectors.contract import Contract
from tests.support.rig import connect


def test_connectors_are_found_by_entry_point_in_any_package():
    assert {"dropbox", "folder", "google_drive", "zip"} <= set(registry.type_names())


class TestOurConnectors(Contract):
    @pytest.fixture(name="connect")
    def connect_to_source(self, source):
        return lambda: connect(source)
