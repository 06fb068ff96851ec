"""Tokens that act as one person, and the one that opens only the metrics."""

import json
from datetime import timedelta

import lxml.html
import pytest
import time_machine

from tests.support.rig import OPERATOR
from tests.support.server import Reply

ANN, BOB = "ann@example.com", "bob@example.com"

pytestmark = pytest.mark.usefixtures("with_oidc")


@pytest.fixture
def use(rig, drive):
    for email in (ANN, BOB):
        drive.write(f"/{email[:3]}.txt", email.encode())
        drive.share(f"/{email[:3]}.txt", email)
    rig.add(drive)
    rig.sync()
    return lambda token, path="/api/search", method="GET": rig.browser().open(
        path, method=method, headers={"Authorization": f"Bearer {token}"}
    )


def make_on_the_page(browser, **form):
    return lxml.html.fromstring(browser.post("/tokens", data=form).text).xpath("string(//*[@data-shown-once]//code)")


def test_a_token_acts_as_one_person_until_it_is_revoked(rig, use):
    made = rig.run("token", "create", "--as", "Ann@Example.com", "--name", "Reports")
    token = made.stdout.removesuffix("\n")

    assert [hit["name"] for hit in use(token).json["hits"]] == ["ann.txt"]
    closed = (f"/api/search?as={BOB}", "/status", "/tokens", "/metrics")
    assert [use(token, path).status_code for path in closed] == [403, 403, 403, 401]
    assert (use(token, "/tokens", "POST").status_code, use(token[:-1] + "x").status_code) == (403, 401)
    (listed,) = json.loads(rig.run("token", "list", "--json").stdout)
    assert (listed["email"], listed["name"]) == (ANN, "Reports")
    assert token[-48:] not in str(rig.request("GET", "/{}.state/_search?size=100")) + made.stderr
    assert listed["id"] in rig.run("token", "list").stdout
    assert rig.run("token", "revoke", listed["id"]).returncode == 0
    assert (use(token).status_code, rig.run("token", "revoke", token).returncode) == (401, 2)


def test_a_token_expires_and_survives_a_rebuild(rig, use):
    token = rig.run("token", "create", "--as", ANN, "--expires", "2h").stdout.strip()
    assert rig.run("rebuild", "files").returncode == 0

    for hours, status in {1: 200, 3: 401}.items():
        with time_machine.travel(timedelta(hours=hours)):
            assert use(token).status_code == status
    for expires, cause in {"soon": "such as 12h or 30d", "400d": "within 366 days"}.items():
        refused = rig.run("token", "create", "--as", ANN, "--expires", expires)
        assert (refused.returncode, refused.stdout, cause in refused.stderr) == (2, "", True)


def test_people_manage_only_their_own_tokens_and_the_operator_all(rig, use):
    ann, bob = rig.browser(ANN), rig.browser(BOB)
    token = make_on_the_page(ann, name="<b>Script", email=BOB)
    (token_id,) = lxml.html.fromstring(ann.get("/tokens").text).xpath("//button[@name='id']/@value")

    assert [hit["name"] for hit in use(token).json["hits"]] == ["ann.txt"]
    assert (token in ann.get("/tokens").text, "<b>Script" in ann.get("/tokens").text) == (False, False)
    assert (token_id in bob.get("/tokens").text, token_id in use("the-token", "/tokens").text) == (False, True)
    bob.post("/tokens/revoke", data={"id": token_id})
    assert ann.post("/tokens/revoke", data={"id": token_id}, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert use(token).status_code == 200
    rig.browser().post("/tokens/revoke", data={"id": token_id}, headers=OPERATOR)
    assert use(token).status_code == 401


def test_a_persons_own_token_ends_when_they_may_no_longer_sign_in(rig, use, monkeypatch):
    monkeypatch.setattr("docferry.app.tokens.MAX_TOKENS_PER_PERSON", 1)
    token = make_on_the_page(ann := rig.browser(ANN))
    assert "Revoke one first" in ann.post("/tokens").text

    rig.config["serve"]["oidc"]["domains"] = "example.org"

    assert use(token).status_code == 401


@pytest.mark.proxy("cluster")
def test_the_metrics_token_opens_nothing_else_and_needs_no_cluster(rig, use):
    rig.config["serve"]["metrics_token"] = "scraper"

    assert [use("scraper", path).status_code for path in ("/metrics", "/api/search", "/status", "/")] == [
        200,
        401,
        401,
        401,
    ]
    rig.cluster.fail("", Reply(500, {"error": "down"}))
    assert "docferry_cluster_up 0" in use("scraper", "/metrics").text
