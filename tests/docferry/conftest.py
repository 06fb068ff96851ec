import time

import pytest

from docferry.config import load_config
from docferry.serve.web import create_app
from docferry.services.daemon import free_port
from docferry.wiring import Sources
from tests.support.service import NEVER, Service


@pytest.fixture
def serve(rig, tmp_path):
    rig.config |= {"serve": {"port": free_port(), "token": "the-token"}, "schedule": NEVER}
    started = []

    def start(**options):
        started.append(Service(rig, tmp_path / f"serve{len(started)}.log", **options))
        return started[-1]

    yield start
    for service in started:
        service.process.kill()
        service.process.wait()


@pytest.fixture
def in_process(rig):
    """The service's routes with no schedule behind them, for a test that needs no socket."""

    def client(email=None, token="the-token"):
        config = load_config(rig.config_file)
        browser = create_app(Sources(config, list(config.sources)), token, "a secret for the tests", bool).test_client()
        if email:
            with browser.session_transaction() as session:
                session.update(email=email, until=time.time() + 3600)
        return browser

    return client
