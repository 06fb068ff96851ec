"""Finding, stopping and downloading the local services, with no real server."""

import json
import os
import subprocess
import sys

import pytest

from docferry.errors import ServiceError
from docferry.local.daemon import Daemon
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
