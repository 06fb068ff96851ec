import pytest


@pytest.fixture(autouse=True)
def rate_limits_without_waiting(monkeypatch):
    monkeypatch.setattr("connectors.http.MIN_PAUSE", 0)
