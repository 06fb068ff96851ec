"""init, auth and check, as a user runs them."""

import json
import re
import stat
import subprocess
import sys
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests
import yaml

from docferry.config import load_config
from tests.support.rig import docferry


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def auth(rig, *arguments, answer, before=""):
    """Run `docferry auth`, and give it `answer(parameters of the address that it shows)`."""
    command = [sys.executable, "-u", "-m", "docferry", "auth", *arguments, "-c", rig.config_file]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        process.stdin.write(before)
        process.stdin.flush()
        address = next(line for line in process.stdout if line.startswith("http"))
        asked = dict(parse_qsl(urlsplit(address.strip()).query))
        if reply := answer(asked):
            process.stdin.write(f"{reply}\n")
            process.stdin.flush()
        process.wait(60)
        return process.returncode, process.stdout.read() + process.stderr.read(), asked


def test_init_writes_a_configuration_that_works(rig, tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    assert docferry("init", cwd=work).returncode == 0
    (work / "documents/hello.txt").write_text("hello there")
    with (work / "config.yml").open("a") as config:
        yaml.safe_dump({"elasticsearch": {"index_prefix": rig.prefix}}, config)

    assert [docferry(command, cwd=work).returncode for command in ("check", "sync")] == [0, 0]
    assert "/hello.txt" in docferry("search", "there", cwd=work).stdout
    assert mode(work / "config.yml") == 0o600

    again = docferry("init", cwd=work)
    assert (again.returncode, "exists already" in again.stderr) == (2, True)
    assert rig.prefix in (work / "config.yml").read_text()


def test_init_takes_a_folder_of_any_name(tmp_path):
    (folder := tmp_path / 'a: "b" #c ${d} é').mkdir()
    docferry("init", folder, cwd=tmp_path)

    assert load_config(tmp_path / "config.yml").sources["documents"].settings.path == folder


@pytest.mark.parametrize("team", [False, True])
def test_dropbox_sign_in_stores_a_private_token_that_works(rig, dropbox, tmp_path, team):
    rig.add(dropbox, refresh_token=None, app_secret=None).write("/a.txt", b"alpha")
    not_yet = rig.run("sync")
    assert (not_yet.returncode, "Run `docferry auth files`" in not_yet.stderr) == (1, True)

    status, output, asked = auth(rig, "files", *["--team"] * team, answer=lambda _: " the-code ")

    assert status == 0, output
    assert asked.items() >= {"token_access_type": "offline", "code_challenge_method": "S256"}.items()
    assert all(scope.endswith(".read") for scope in set(asked["scope"].split()) - {"team_data.member"})
    assert ("members.read" in asked["scope"]) == team
    assert "dropbox-refresh-secret" not in output
    assert (mode(tmp_path / "config.secrets"), mode(tmp_path / "config.secrets/files")) == (0o700, 0o600)
    rig.sync()
    assert rig.texts() == {"/a.txt": "alpha"}


def test_sign_in_needs_no_other_secret_and_says_when_the_configuration_would_override_it(rig, dropbox):
    rig.add(dropbox, refresh_token="${NOT_SET_YET}")
    rig.add(dropbox, "other", app_key="${NOR_THIS}")

    status, output, _ = auth(rig, "files", answer=lambda _: "the-code")

    assert (status, "remove `refresh_token`" in output) == (0, True)


def test_a_wrong_code_stores_nothing(rig, dropbox, tmp_path):
    rig.add(dropbox, refresh_token=None)

    status, output, _ = auth(rig, "files", answer=lambda _: "mistyped")

    assert (status, "rejected the code" in output) == (1, True)
    assert not (tmp_path / "config.secrets").exists()


def by_browser(asked):
    requests.get(asked["redirect_uri"], {"state": "somebody else's", "code": "planted"})
    requests.get(asked["redirect_uri"], {"state": asked["state"], "code": "the-code"})


def by_pasting(asked):
    return f"{asked['redirect_uri']}?state={asked['state']}&code=the-code"


@pytest.mark.parametrize(("answer", "is_configured"), [(by_browser, True), (by_pasting, False)])
def test_google_sign_in_stores_a_private_file_that_works(rig, drive, tmp_path, answer, is_configured):
    client = {
        "client_id": "id",
        "client_secret": "s",
        "auth_uri": f"{drive.url}/auth",
        "token_uri": f"{drive.url}/token",
    }
    drive.credentials_file.write_text(json.dumps({"installed": client}))
    rig.add(drive, **{} if is_configured else {"credentials_file": None}).write("/a.txt", b"alpha")

    status, output, asked = auth(
        rig, "files", answer=answer, before="" if is_configured else f"{drive.credentials_file}\n"
    )

    assert status == 0, output
    assert (asked["scope"], asked["access_type"]) == ("https://www.googleapis.com/auth/drive.readonly", "offline")
    assert mode(drive.credentials_file if is_configured else tmp_path / "config.secrets/files") == 0o600
    assert "drive-refresh-secret" not in output
    rig.sync()
    assert rig.texts() == {"/a.txt": "alpha"}


@pytest.mark.parametrize(
    ("name", "cause"),
    [("files", "needs no `docferry auth`"), ("drive", "needs no sign-in"), ("other", "no source named other")],
)
def test_auth_says_where_there_is_nothing_to_sign_in_to(rig, folder, drive, name, cause):
    rig.add(folder)
    key = rig.add(drive, "drive").credentials_file.read_text()

    done = rig.run("auth", name)

    assert (done.returncode, cause in done.stderr) == (2, True)
    assert drive.credentials_file.read_text() == key


def test_check_shows_top_folders_and_idle_rules_and_writes_nothing(rig, folder, dropbox, drive):
    for name, source in {"files": folder, "box": dropbox, "drive": drive}.items():
        rig.add(source, name, exclude=["*.tmp", "/archve/"], **{"readers": "anyone"} if source is folder else {})
        source.write(f"/Top of {name}/Deeper/a.tmp", b"alpha")
    drive.join("Sales")

    done = rig.run("check")

    assert done.returncode == 0, done.stdout
    assert re.findall("Top folders: (.*)", done.stdout) == ["Top of box", "Sales, Top of drive", "Top of files"]
    assert re.findall("pattern (.*) matches nothing", done.stdout) == ["/archve/"] * 3
    assert rig.request("GET", "/{}*") == {}


@pytest.mark.parametrize("scope", ["account_info.read", "files.metadata.read", "files.content.read", "sharing.read"])
def test_check_names_a_missing_scope(rig, dropbox, scope):
    rig.add(dropbox).missing_scope = scope

    done = rig.run("check")

    assert (done.returncode, f"lacks the scope {scope}. Add it" in done.stdout) == (1, True)


def test_check_goes_on_past_each_failure(rig, folder, drive, closed_port):
    rig.add(folder, path="/no/such/folder")
    rig.add(drive, "drive").revoked = True
    rig.config["tika"]["url"] = f"http://127.0.0.1:{closed_port}"
    rig.config["elasticsearch"]["password"] = "wrong"

    done = rig.run("check")

    assert (done.returncode, done.stdout.count("FAIL"), "4 problems" in done.stdout) == (1, 4, True)
