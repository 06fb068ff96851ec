"""The service takes in a changed configuration by itself."""

import re

import pytest
import requests

from tests.support.service import eventually

OPERATOR = {"Authorization": "Bearer the-token"}
REFUSED = "The changed configuration cannot be used, so the last good one stays"


def started(rig, serve, folder):
    rig.add(folder, schedule={"incremental": "1s"}).write("/payroll.txt", b"salaries")
    folder.write("/a.txt", b"alpha")
    service = serve()
    eventually(lambda: rig.texts() == {"/payroll.txt": "salaries", "/a.txt": "alpha"})
    return service


def was_written_again(rig):
    return any(write.get("create", {}).get("_id") == "payroll.txt" for write in rig.writes)


@pytest.mark.proxy("cluster")
def test_a_new_exclude_token_and_source_need_no_restart(rig, serve, folder, dropbox, tmp_path):
    service = started(rig, serve, folder)
    rig.config["sources"]["files"]["exclude"] = "payroll.txt"
    rig.add(dropbox, "box").write("/b.txt", b"beta")
    (token := tmp_path / "token").write_text("second-token")
    rig.config["serve"]["token"] = "${file:token}"
    rig.cluster.requests.clear()

    eventually(lambda: rig.try_sync().completed)

    eventually(lambda: service.logged("Reloaded the configuration") and rig.texts("box") == {"/b.txt": "beta"})
    folder.write("/c.txt", b"gamma")
    eventually(lambda: rig.texts() == {"/a.txt": "alpha", "/c.txt": "gamma"})
    assert not was_written_again(rig)
    assert requests.get(f"{service.url}/metrics", headers=OPERATOR).status_code == 401
    token.write_text("third-token")
    eventually(lambda: requests.get(f"{service.url}/status", headers={"Authorization": "Bearer third-token"}).ok)
    assert requests.get(f"{service.url}/healthz").ok
    assert service.stop() == 0


@pytest.mark.parametrize(("typo", "cause"), [("sources: [", "not valid YAML"), ("password: x", "rejected our")])
def test_a_bad_configuration_leaves_the_last_good_one_running(rig, serve, folder, typo, cause):
    service = started(rig, serve, folder)
    good = (file := rig.config_file).read_text()
    file.write_text(re.sub(f"{typo.split()[0]}.*", typo, good))

    eventually(lambda: service.logged(REFUSED))
    folder.write("/b.txt", b"beta")
    eventually(lambda: rig.texts().get("/b.txt") == "beta")
    assert cause in requests.get(f"{service.url}/status", headers=OPERATOR).text

    file.write_text(good)
    eventually(lambda: REFUSED not in requests.get(f"{service.url}/status", headers=OPERATOR).text)


def test_it_does_not_undo_rules_that_only_another_process_can_load(rig, serve, folder, monkeypatch):
    service = started(rig, serve, folder)
    monkeypatch.setenv("NOT_FOR_THE_SERVICE", "payroll.txt")
    rig.config["sources"]["files"]["exclude"] = "${NOT_FOR_THE_SERVICE}"

    eventually(lambda: rig.try_sync().completed)

    eventually(lambda: any("newer rules" in entry["cause"] for entry in service.logged("A job could not be started")))
    assert rig.files().keys() == {"/a.txt"}
