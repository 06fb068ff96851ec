"""As whom a search runs, and what it finds while a directory is down."""

import threading
import time

import pytest

from docferry.config import load_config
from docferry.web.application import create_app
from docferry.wiring import Sources
from sync.job import run_job
from sync.progress import Progress
from sync.request import JobRequest
from tests.support.server import Reply
from tests.support.sources.google_accounts import ADMIN, drive_error

ANN, BOB = "ann@example.com", "bob@example.com"
OPERATOR = {"Authorization": "Bearer the-token"}


@pytest.fixture(autouse=True)
def company(rig, drive, closed_port):
    """A Drive with a directory, and a wiki that does not depend on it."""
    oidc = {"issuer": f"http://127.0.0.1:{closed_port}", "client_id": "id", "client_secret": "s"}
    rig.config["serve"] = {"oidc": oidc | {"domains": "example.com"}}
    rig.config["identities"] = {"group:temps@example.com": ["group:all-temps"]}
    drive.users |= {ANN: {"aliases": ["lee@example.com"]}, BOB: {}}
    drive.groups = {"team@example.com": [ANN]}
    drive.write("/plan.txt", b"words")
    drive.share("/plan.txt", "team@example.com", type="group")
    rig.add(drive, admin=ADMIN)
    rig.config["sources"]["wiki"] = {"type": "custom", "token": "wiki-token", "readers": "domain:example.com"}
    rig.sync()
    denials = {"open": [], "not for temps": ["group:temps@example.com"], "not for lee": ["lee@example.com"]}
    documents = [{"title": title, "body": "words", "_deny_permissions": denied} for title, denied in denials.items()]
    rig.browser().post(
        "/api/ws/v1/sources/wiki/documents/bulk_create", json=documents, headers={"Authorization": "Bearer wiki-token"}
    )


def names(answer):
    assert answer.status_code == 200, answer.text
    return {hit["name"] for hit in answer.json["hits"]}


def found(client):
    return names(client.get("/api/search?q=words"))


def test_the_operator_may_search_as_a_person_and_nobody_else_may(rig):
    def ask(client, email, **options):
        return client.get("/api/search", query_string={"q": "words", "as": email}, **options)

    operator = rig.browser()
    assert names(ask(operator, ANN, headers=OPERATOR)) == {"plan.txt", "open", "not for temps"}
    assert names(ask(operator, "eve@example.org", headers=OPERATOR)) == set()
    assert [ask(operator, text, headers=OPERATOR).status_code for text in ("", "ann")] == [400, 400]
    assert ask(rig.browser(BOB), ANN).status_code == 403
    page = operator.get(f"/?q=words&as={BOB}", headers=OPERATOR).text
    assert ("plan.txt" in page, page.count(f'name="as" value="{BOB}"')) == (False, 2)


def test_groups_and_suspensions_are_read_again_after_a_minute(rig, drive, monkeypatch):
    client, began = rig.browser(ANN), time.time()

    def after(seconds):
        monkeypatch.setattr(time, "time", lambda: began + seconds)
        return client.get("/api/search?q=words")

    assert "plan.txt" in names(after(0))
    drive.groups["team@example.com"].clear()
    assert ["plan.txt" in names(after(seconds)) for seconds in (50, 61)] == [True, False]
    drive.users[ANN]["suspended"] = True
    assert after(122).status_code == 403


def test_with_a_directory_down_the_rest_is_searched_without_what_may_deny_the_person(rig, drive):
    assert found(rig.browser(ANN)) == {"plan.txt", "open", "not for temps"}
    drive.fail("/admin/", Reply(500))
    client = rig.browser(ANN)

    answer = client.get("/api/search?q=words")

    assert (names(answer), [entry["source"] for entry in answer.json["left_out"]]) == ({"open"}, ["files"])
    assert "<b>files</b> is left out" in client.get("/").text
    assert "Directory down" in rig.browser().get("/status", headers=OPERATOR).text
    assert "depends on this person's groups" in rig.run("explain", "wiki:not for temps", "--as", ANN).stdout
    role = rig.run("role", ANN)
    assert (role.returncode, role.stdout) == (1, "")

    drive.heal()
    assert "plan.txt" in found(client)
    assert "Directory down" not in client.get("/status", headers=OPERATOR).text


def test_someone_whose_aliases_were_never_known_finds_no_file_that_denies_anyone(rig, drive):
    drive.fail("/admin/", Reply(500))

    assert found(rig.browser(ANN)) == {"open"}


def test_someone_last_known_to_be_suspended_stays_out_on_every_copy(rig, drive):
    for suspended, status in ((True, 403), (False, 200)):
        drive.heal()
        drive.users[BOB]["suspended"] = suspended
        assert rig.browser(BOB).get("/").status_code == status
        drive.fail("/admin/", Reply(500))
        assert rig.browser(BOB).get("/").status_code == status


def test_an_address_that_the_directory_denied_does_not_gain_the_domain(rig, drive):
    assert found(rig.browser("gone@example.com")) == set()
    drive.fail("/admin/", Reply(500))

    assert found(rig.browser("gone@example.com")) == set()


def test_a_directory_that_hangs_counts_as_down(rig, drive, monkeypatch):
    found(rig.browser(BOB))
    monkeypatch.setattr("docferry.app.directories.LOOKUP_TIMEOUT", 0.1)
    released = threading.Event()
    drive.fail("/admin/", lambda request, answer: released.wait() and answer())

    try:
        assert found(rig.browser(BOB)) == {"open", "not for lee"}
    finally:
        released.set()


def test_a_jobs_rate_limit_does_not_reach_a_persons_lookup(rig, drive):
    config = load_config(rig.config_file)
    client = create_app(sources := Sources(config, list(config.sources)), "the-token", "a secret", bool).test_client()
    drive.fail("/drive/v3/", drive_error(429, "rateLimitExceeded", **{"Retry-After": 3600}))
    assert "wait 60 minutes" in run_job(sources.open("files"), JobRequest(), Progress()).error

    assert "plan.txt" in names(client.get(f"/api/search?q=words&as={ANN}", headers=OPERATOR))


def test_removing_a_source_forgets_what_its_directory_said(rig):
    def remembered():
        rig.request("POST", "/{}.state/_refresh")
        return "lee@example.com" in str(rig.request("GET", "/{}.state/_search?size=100"))

    found(rig.browser(ANN))
    assert remembered()

    assert rig.run("remove", "files", "--yes").returncode == 0
    assert not remembered()


def test_a_source_that_is_known_to_have_no_directory_is_searched_while_it_is_down(rig, dropbox):
    rig.add(dropbox, "box").write("/Team/memo.txt", b"words")
    dropbox.share("/Team", BOB)
    rig.sync("box")
    assert "memo.txt" in found(rig.browser(BOB))
    dropbox.fail("", Reply(500))

    assert "memo.txt" in found(rig.browser(BOB))
