"""What happens when a local service stops."""

from types import SimpleNamespace

import pytest

from docferry.config import Config
from docferry.local.home import Home
from docferry.local.manager import LocalServices
from docferry.local.supervisor import Supervisor
from docferry.wiring import open_catalog, open_tika
from pipelines.extract.tika.errors import TikaError
from pipelines.index import ClusterError


@pytest.mark.parametrize(("comes_back_at", "call"), [("http://old", "restart"), ("http://new", "move")])
def test_a_service_that_has_stopped_is_started_again(tmp_path, comes_back_at, call):
    urls, calls = {"elasticsearch": "http://old", "tika": None}, []
    services = SimpleNamespace(
        home=Home(tmp_path),
        node=SimpleNamespace(key="elasticsearch"),
        addresses=urls.copy,
        up=lambda keys: urls.update(dict.fromkeys(keys, comes_back_at)),
    )
    supervisor = Supervisor(
        services, ["elasticsearch"], on_restart=lambda: calls.append("restart"), on_move=lambda: calls.append("move")
    )
    supervisor.check()
    assert not calls

    urls["elasticsearch"] = None
    supervisor.check()
    supervisor.check()

    assert (urls, calls) == ({"elasticsearch": comes_back_at, "tika": None}, [call])


def test_other_commands_can_tell_that_the_services_are_supervised(tmp_path):
    home = Home(tmp_path)
    with home.supervised(), home.supervised():
        assert home.is_supervised()
    assert not home.is_supervised()


@pytest.fixture
def dead_services(monkeypatch, tmp_path, closed_port):
    monkeypatch.setenv("DOCFERRY_HOME", str(tmp_path))
    Home(tmp_path).new_password()
    monkeypatch.setattr(LocalServices, "up", lambda _, keys: dict.fromkeys(keys, f"http://127.0.0.1:{closed_port}"))


def test_no_setting_is_blamed_for_a_local_node(dead_services):
    with pytest.raises(ClusterError, match="local service") as raised:
        open_catalog(Config())
    assert "elasticsearch.url" not in str(raised.value)


def test_no_setting_is_blamed_for_a_local_tika(dead_services):
    with pytest.raises(TikaError, match="local service") as raised:
        open_tika(Config()).wait_until_ready()
    assert "tika.url" not in str(raised.value)
