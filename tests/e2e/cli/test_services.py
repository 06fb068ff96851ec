"""The real local services: how they listen, start and stop."""

import json
import shutil
import stat

import psutil
import requests

from docferry.local.manager import LocalServices
from tests.support.rig import docferry


def processes_of(home):
    leaders = [
        psutil.Process(json.loads((home / f"{key}.json").read_text())["pid"]) for key in ("elasticsearch", "tika")
    ]
    return [process for leader in leaders for process in (leader, *leader.children())]


def test_services_listen_on_loopback_and_not_as_root(services):
    processes = processes_of(services.home.path)
    sockets = [socket for process in processes for socket in process.net_connections() if socket.status == "LISTEN"]

    assert len(sockets) == 3
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
    assert all(process.uids().real != 0 for process in processes)


def test_the_node_demands_a_password_that_only_its_user_can_read(services):
    url, (username, password) = services.addresses()["elasticsearch"], services.node.credentials()

    assert [requests.get(url, auth=auth).status_code for auth in (None, ("admin", "admin"), (username, password))] == [
        401,
        401,
        200,
    ]
    assert stat.S_IMODE(services.home.password_file.stat().st_mode) == 0o600
    assert stat.S_IMODE((services.home.services / "data").stat().st_mode) == 0o700
    shown = docferry("services", "status", "--json").stdout
    assert json.loads(shown) == services.addresses()
    assert password not in shown + docferry("services", "status").stdout


def test_a_private_home_with_a_space_goes_up_and_down_and_keeps_its_data(services, tmp_path):
    local = LocalServices(tmp_path / "private home")
    env = {"DOCFERRY_HOME": str(local.home.path), "A_SECRET": "hunter2"}
    try:
        assert docferry("demo", env=env).returncode == 0
        addresses, processes = local.addresses(), processes_of(local.home.path)
        assert all("A_SECRET" not in process.environ() for process in processes)

        assert set(json.loads(docferry("services", "down", "--json", env=env).stdout).values()) == {None}
        assert not any(process.is_running() and process.status() != psutil.STATUS_ZOMBIE for process in processes)

        local.home.password_file.unlink()
        again = docferry("search", "lifeboats", "-c", local.home.path / "demo.yml", env=env)
        assert "Downloading" not in again.stderr
        assert "/fleet/inspection.pdf" in again.stdout
        assert local.addresses() == addresses | {"tika": None}
    finally:
        local.down()
        shutil.rmtree(local.home.services, ignore_errors=True)
