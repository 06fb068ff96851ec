"""Runs the contract suite on the connectors that need no other program."""

from types import SimpleNamespace

import pytest

from connectors.contract import Contract
from tests.support.rig import connect


class TestOurConnectors(Contract):
    @pytest.fixture(name="connect")
    def connect_to_source(self, source):
        return lambda: connect(source)


class TestMicrosoft(Contract):
    top = "/HR/Documents"

    @pytest.fixture
    def source(self, graph):
        graph.add_library(self.top)
        return SimpleNamespace(
            write=lambda path, data: graph.write(self.top + path, data),
            move=lambda path, to: graph.move(self.top + path, self.top + to),
            delete=lambda path: graph.delete(self.top + path),
        )

    @pytest.fixture(name="connect")
    def connect_to_source(self, source, graph):
        return lambda: connect(graph)
