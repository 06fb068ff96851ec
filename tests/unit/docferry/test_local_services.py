"""Finding, stopping and downloading the local services, with no real server."""

import json
import os
import socket
import subprocess
import sys

import pytest

from docferry.errors import ServiceError
from docferry.local.daemon import HOST, Daemon, free_port
from docferry.local.manager import LocalServices
from docferry.local.tika_server import TIKA
from tests.support.server import Reply, Server


def test_a_process_that_has_taken_over_a_recorded_id_is_left_alone(tmp_path):
    (tmp_path / "stale.json").write_text(json.dumps({"pid": os.getpid(), "folder": str(tmp_path), "port": 1}))
    daemon = Daemon("server", tmp_path / "stale")
    daemon.stop()
    assert daemon.url is None


@pytest.mark.parametrize("key", ["elasticsearch", "tika"])
def test_a_server_that_an_earlier_release_started_is_found_and_stopped(tmp_path, key):
    folder = tmp_path / "services" / f"{key}-run"
    command = [sys.executable, "-S", "-c", "input()", f"-Duser.home={folder}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as server:
        (tmp_path / f"{key}.json").write_text(json.dumps({"pid": server.pid, "folder": str(folder), "port": 1234}))
        local = LocalServices(tmp_path)
        assert local.addresses()[key] == "http://127.0.0.1:1234"

        local.down()

        assert local.addresses()[key] is None
        assert server.poll() is not None


def test_a_new_port_is_not_one_that_the_kernel_could_give_to_a_connection(tmp_path):
    """By default Linux gives out those from 32768, and other systems those from 49152."""
    assert max(Daemon("server", tmp_path / "new").choose_port() for _ in range(20)) < 32_768


def test_a_server_keeps_its_port_unless_another_has_taken_it(tmp_path):
    daemon, port = Daemon("server", tmp_path / "old"), free_port()
    (tmp_path / "old.json").write_text(json.dumps({"pid": 0, "folder": str(tmp_path), "port": port}))

    assert daemon.choose_port() == port
    with socket.create_server((HOST, port)):
        assert daemon.choose_port() != port


def test_having_no_free_port_is_a_clear_error(monkeypatch):
    with socket.create_server((HOST, 0)) as taken:
        monkeypatch.setattr("docferry.local.daemon.PORTS", [taken.getsockname()[1]])
        with pytest.raises(ServiceError, match=r"Cannot listen on .*already in use"):
            free_port()


@pytest.mark.parametrize(
    ("reply", "cause"), [(Reply(200, b"something else"), "SHA-256"), (Reply(404), "Cannot download")]
)
def test_a_download_from_a_mirror_is_checked(tmp_path, monkeypatch, reply, cause):
    mirror = Server()
    mirror.fail(".sha1", Reply(404))
    mirror.fail("", reply)
    monkeypatch.setenv("DOCFERRY_MAVEN_REPOSITORY", mirror.url)
    with pytest.raises(ServiceError, match=cause):
        TIKA.fetch(tmp_path)
    mirror.close()
