from functools import cache

import pytest

from docferry.local.daemon import free_port
from tests.support.rig import OPERATOR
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


@pytest.fixture
def get(rig):
    """Ask for a path, as a person or else as the operator. Each keeps their browser until the configuration changes."""
    browser = cache(lambda email, _config: rig.browser(email))

    def get(path, email=None, **parameters):
        return browser(email, repr(rig.config)).get(path, query_string=parameters, headers={} if email else OPERATOR)

    return get


@pytest.fixture
def ask(get):
    def ask(email=None, **question):
        answer = get("/api/search", email, **question)
        assert answer.status_code == 200, answer.text
        return answer.json

    return ask


@pytest.fixture
def push(rig):
    """Send documents to the custom source `wiki`."""
    rig.config["sources"]["wiki"] = {"type": "custom", "token": "wiki-token", "readers": ["anyone"]}

    def push(*documents):
        url, token = "/api/ws/v1/sources/wiki/documents/bulk_create", {"Authorization": "Bearer wiki-token"}
        assert not any(one["errors"] for one in rig.browser().post(url, json=documents, headers=token).json["results"])

    return push
