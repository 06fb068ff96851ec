"""Signing in and out, and what `check` says of the provider."""

import secrets
import time
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from structlog.testing import capture_logs

from tests.support.server import Reply, hang_up
from tests.support.services.oidc_server import CLIENT_SECRET, PROMPTS

ANN, BOB = "ann@example.com", "bob@example.com"
OPERATOR = None


@pytest.fixture
def new_browser(rig, folder, provider):
    """Each is on a copy of the service of its own."""
    rig.add(folder)
    rig.config["serve"] = {"oidc": provider.settings()}
    return lambda **options: Browser(rig.browser(**options))


class Browser:
    def __init__(self, client):
        self.client, self._at_provider = client, requests.Session()

    def leave_for_provider(self, page="/"):
        return self.client.get("/oidc/start", query_string={"next": page}).location

    def come_back(self, url, email=None):
        """Type the address if one is given. Return docferry's answer, or None if the provider asks who is there."""
        method, form = ("POST", {"email": email}) if email else ("GET", None)
        answer = self._at_provider.request(method, url, data=form, allow_redirects=False)
        return self.client.get(answer.headers["Location"]) if answer.is_redirect else None

    def sign_in(self, email):
        if email is OPERATOR:
            return self.client.post("/sign-in", data={"token": "the-token"})
        return self.come_back(self.leave_for_provider(), email)

    def sign_out(self):
        return self.client.post("/sign-out")

    def with_cookie_of(self, other):
        self.client.set_cookie("docferry", other.client.get_cookie("docferry").value)
        return self

    @property
    def is_signed_in(self):
        return {200: True, 401: False}[self.client.get("/api/search").status_code]


def stored_sessions(rig):
    rig.request("POST", "/{}.state/_refresh")
    return [len(hit["_source"]["sessions"]) for hit in rig.request("GET", "/{}.state/_search")["hits"]["hits"]]


@pytest.mark.parametrize("who", [ANN, OPERATOR])
def test_signing_out_ends_that_session_on_every_copy_and_no_other_session(new_browser, who):
    browser, phone = new_browser(), new_browser()
    browser.sign_in(who)
    phone.sign_in(who)
    copy = new_browser().with_cookie_of(browser)
    assert copy.is_signed_in

    assert browser.sign_out().location == "/sign-in"

    restarted = new_browser().with_cookie_of(copy)
    assert [one.is_signed_in for one in (browser, copy, restarted, phone)] == [False, False, False, True]


@pytest.mark.parametrize("second", [ANN, BOB, OPERATOR])
def test_signing_in_again_leaves_no_session_that_outlasts_sign_out(new_browser, second):
    (browser := new_browser()).sign_in(ANN)
    copy = new_browser().with_cookie_of(browser)

    browser.sign_in(second)

    assert (browser.is_signed_in, copy.is_signed_in) == (True, second == ANN)
    browser.sign_out()
    assert not copy.is_signed_in


@pytest.mark.proxy("cluster")
def test_a_sign_out_that_is_not_recorded_says_so_and_can_be_repeated(rig, new_browser):
    (browser := new_browser()).sign_in(ANN)
    copy = new_browser().with_cookie_of(browser)
    rig.cluster.fail("", Reply(500, {"error": "down"}))
    assert "Sign out" in browser.client.get("/").text

    answer = browser.sign_out()

    assert (answer.status_code, "not signed out" in answer.text) == (503, True)
    rig.cluster.heal()
    assert (browser.is_signed_in, copy.is_signed_in) == (False, True)
    assert (browser.sign_out().status_code, copy.is_signed_in) == (303, False)


def test_the_state_index_is_made_properly_and_losing_it_brings_no_session_back(rig, new_browser):
    (browser := new_browser()).sign_in(ANN)
    copy = new_browser().with_cookie_of(browser)

    rig.request("DELETE", "/{}.state")

    assert not copy.is_signed_in
    assert browser.sign_out().status_code == 303
    rig.sync()  # Which refuses an index that a stray write has made.


def test_only_so_many_sessions_are_stored_and_expired_ones_go(rig, new_browser, monkeypatch):
    monkeypatch.setattr("docferry.web.auth.sessions.MAX_SESSIONS_PER_PERSON", 2)
    browsers, began = [new_browser() for _ in range(3)], time.time()
    for browser in browsers:
        browser.sign_in(OPERATOR)
    assert ([browser.is_signed_in for browser in browsers], stored_sessions(rig)) == ([False, True, True], [2])

    monkeypatch.setattr(time, "time", lambda: began + 9 * 3600)
    new_browser().sign_in(OPERATOR)

    assert stored_sessions(rig) == [1]


@pytest.mark.proxy("cluster")
def test_a_sign_in_at_the_same_moment_does_not_undo_a_sign_out(rig, new_browser):
    leaving, arriving = new_browser(), new_browser()
    leaving.sign_in(ANN)
    copy = new_browser().with_cookie_of(leaving)

    def after_the_sign_out(_request, usual_answer):
        leaving.sign_out()
        return usual_answer()

    rig.cluster.fail(lambda request: request.method == "PUT" and "sessions" in request, after_the_sign_out, times=1)
    arriving.sign_in(ANN)

    assert (arriving.is_signed_in, copy.is_signed_in) == (True, False)


def test_the_operators_session_ends_after_eight_hours_or_with_the_token(new_browser, monkeypatch):
    browser, began = new_browser(), time.time()
    client = browser.client
    assert client.post("/sign-in", data={"token": "wrong"}).status_code == 401
    from_elsewhere = client.post("/sign-in", data={"token": "the-token"}, headers={"Sec-Fetch-Site": "cross-site"})
    assert from_elsewhere.status_code == 403
    for wanted, reached in {"/status": "/status", "//example.com": "/", "/\\example.com": "/", "http://a": "/"}.items():
        assert client.post("/sign-in", data={"token": "the-token", "next": wanted}).location == reached

    assert not new_browser(token="another").with_cookie_of(browser).is_signed_in
    for hours, status in ((7.9, 200), (8.1, 401)):
        monkeypatch.setattr(time, "time", lambda hours=hours: began + hours * 3600)
        assert client.get("/status").status_code == status


@pytest.mark.parametrize("provider", PROMPTS, indirect=True)
def test_after_a_sign_out_the_provider_asks_who_is_there_until_someone_answers(new_browser, provider):
    (browser := new_browser()).sign_in(ANN)
    assert browser.is_signed_in
    waiting = browser.leave_for_provider()

    browser.sign_out()

    assert browser.come_back(waiting).status_code == 401
    assert browser.come_back(browser.leave_for_provider()) is None
    browser.sign_in(OPERATOR)
    assert browser.come_back(browser.leave_for_provider()) is None
    browser.sign_in(BOB)
    assert browser.come_back(browser.leave_for_provider()).status_code == 303
    assert BOB in browser.client.get("/").text


@pytest.mark.parametrize(
    ("provider", "id_token", "userinfo", "is_admitted"),
    [
        ("okta", {}, {}, True),
        ("okta", {}, {"email": "Ann@Example.com"}, True),
        ("okta", {"email": None}, {}, True),
        ("okta", {}, {"email_verified": False}, False),
        ("okta", {}, {"email_verified": None}, False),
        ("okta", {}, {"sub": "another"}, False),
        ("okta", {}, {"email": BOB}, False),
        ("okta", {"email": None, "email_verified": True}, {"email_verified": False}, False),
        ("entra", {"xms_edov": "1"}, {}, True),
        ("entra", {"xms_edov": True}, {}, True),
        ("entra", {"xms_edov": "0"}, {}, False),
        ("entra", {"xms_edov": None}, {}, False),
        ("google", {"hd": None}, {}, False),
        ("keycloak", {"email_verified": False}, {}, False),
        ("keycloak", {"email": "\N{KELVIN SIGN}im@example.com"}, {}, False),
        ("keycloak", {"nonce": "another"}, {}, False),
        ("keycloak", {"aud": "another"}, {}, False),
        ("keycloak", {"iss": "another"}, {}, False),
    ],
    indirect=["provider"],
)
def test_only_an_address_that_the_provider_vouches_for_gets_in(new_browser, provider, id_token, userinfo, is_admitted):
    provider.id_token, provider.userinfo = id_token, userinfo

    answer = (browser := new_browser()).sign_in(ANN)

    assert (answer.status_code, browser.is_signed_in) == (303 if is_admitted else 401, is_admitted)


@pytest.mark.parametrize("provider", PROMPTS, indirect=True)
def test_a_person_from_another_domain_is_told_what_to_do_and_can_choose_again(new_browser, provider):
    browser = new_browser()

    refusal = browser.come_back(browser.leave_for_provider("/?q=tides"), "ann@example.org").text

    assert "Use your account at example.com" in refusal
    assert 'href="/oidc/start?next=/?q%3Dtides" autofocus>Use another account' in refusal
    assert browser.come_back(again := browser.leave_for_provider("/?q=tides")) is None
    assert browser.come_back(again, ANN).location == "/?q=tides"


def test_a_person_whom_the_provider_turns_away_can_choose_again(new_browser):
    browser = new_browser()
    state = parse_qs(urlsplit(browser.leave_for_provider()).query)["state"]

    with capture_logs() as logs:
        answer = browser.client.get("/oidc/callback", query_string={"state": state, "error": "access_denied"})

    assert ("Use another account" in answer.text, "access_denied" in logs[0]["cause"]) == (True, True)
    assert "prompt=login" in browser.leave_for_provider()


@pytest.mark.parametrize("length", [1, 1100])
def test_tabs_that_wait_at_the_provider_each_return_to_their_own_page(new_browser, length):
    browser, pages = new_browser(), [f"/?q={secrets.token_urlsafe(length)}" for _ in range(2)]
    tabs = [browser.leave_for_provider(page) for page in pages]

    assert [browser.come_back(tab, ANN).location for tab in tabs] == pages
    assert browser.is_signed_in


@pytest.mark.parametrize("length", [1, 1100])
def test_abandoned_sign_ins_do_not_pile_up_in_the_cookies(new_browser, length):
    browser = new_browser()

    tabs = [browser.leave_for_provider(f"/?q={secrets.token_urlsafe(length)}") for _ in range(50)]

    assert len(browser.client.get("/healthz").request.headers["Cookie"]) < 5200
    assert [browser.come_back(tabs[number], ANN).status_code for number in (0, -2, -1)] == [401, 303, 303]


def test_a_sign_in_can_be_finished_only_by_the_browser_that_began_it_and_within_an_hour(new_browser, monkeypatch):
    browser, began = new_browser(), time.time()
    tab = browser.leave_for_provider()

    assert new_browser().come_back(tab, ANN).status_code == 401
    monkeypatch.setattr(time, "time", lambda: began + 3700)
    assert "has expired" in browser.come_back(tab, ANN).text


@pytest.mark.parametrize("reply", [hang_up, Reply(500), Reply(body=b"<html>"), Reply(body=[]), Reply(body={})])
@pytest.mark.parametrize("provider", ["okta"], indirect=True)
def test_a_provider_that_fails_at_any_step_lets_nobody_in_and_can_be_tried_again(new_browser, provider, reply):
    for step in ("/.well-known", "/token", "/keys", "/userinfo"):
        browser = new_browser()
        provider.fail(lambda request, step=step: request.path.startswith(step), reply, times=1)

        with capture_logs() as logs:
            answer = browser.client.get("/oidc/start") if step == "/.well-known" else browser.sign_in(ANN)

        assert (step, answer.status_code, browser.is_signed_in) == (step, 401, False)
        assert CLIENT_SECRET not in str(logs)
        assert (step, browser.sign_in(ANN).status_code) == (step, 303)


def test_check_gives_the_redirect_address_and_fails_on_a_wrong_issuer(rig, folder, provider):
    rig.add(folder).write("/a.txt", b"words")
    rig.config["serve"] = {"public_url": "https://search.example.com/find/", "oidc": provider.settings()}

    done = rig.run("check")
    assert (done.returncode, "https://search.example.com/find/oidc/callback" in done.stdout) == (0, True)

    rig.config["serve"]["oidc"]["issuer"] += "/realms/wrong"
    done = rig.run("check")
    assert (done.returncode, "All set" in done.stdout, "serve.oidc.issuer" in done.stdout) == (1, False, True)
