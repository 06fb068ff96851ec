import pytest

from docferry.local.daemon import free_port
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
        service.kill()
