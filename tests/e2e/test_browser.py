"""The page in Chromium, with OpenID providers on this machine."""

import shutil
import subprocess
import sys
from contextlib import closing

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from docferry.cli.commands.demo import SAMPLES
from docferry.local.daemon import free_port
from tests.support.apart import environment_with
from tests.support.files import needs
from tests.support.oidc_server import CLIENT_ID, CLIENT_SECRET, OidcServer
from tests.support.server import Reply
from tests.support.service import eventually

pytestmark = [needs("chromium"), pytest.mark.xdist_group("browser")]  # They share one browser.
expect.set_options(timeout=30_000)

ANN, BOB = "ann@example.com", "bob@example.com"
ACCOUNTS = {
    "ann": {"email": "Ann@Example.com", "email_verified": True},
    "bob": {"email": BOB, "email_verified": True},
    "unverified": {"email": ANN, "email_verified": False},
    "outsider": {"email": "ann@example.com.example.org", "email_verified": True},
}


@pytest.fixture(scope="module")
def issuer():
    environment, port = environment_with("oidc-provider-mock==0.3.4", "authlib==1.9.12"), free_port()
    command = [sys.executable, "-m", "oidc_provider_mock", "--port", str(port), "--require-nonce", "true"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as provider:
        url = f"http://127.0.0.1:{port}"
        try:
            eventually(
                lambda: all(requests.put(f"{url}/users/{name}", json=claims).ok for name, claims in ACCOUNTS.items())
            )
            yield url
        finally:
            provider.terminate()


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            # As in people's browsers, which keep even a `no-store` page for Back.
            ignore_default_args=["--disable-back-forward-cache"],
            args=["--enable-features=CacheControlNoStoreEnterBackForwardCache:level/restore-unless-cookie-change"],
        )


@pytest.fixture
def service(rig, drive, serve, issuer):
    drive.write("/Fleet/inspection.pdf", (SAMPLES / "fleet/inspection.pdf").read_bytes())
    drive.write("/Fleet/notes.txt", b"Notes on lifeboats")
    drive.write("/Board/costs.txt", b"What lifeboats cost")
    drive.write("/Board/page.html", b"<html><title>Buying lifeboats</title><p>" + b"unbroken" * 50)
    drive.share("/Fleet", ANN)
    drive.share("/Board", BOB)
    rig.add(drive)
    client = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}
    rig.config["serve"]["oidc"] = {"issuer": issuer, "domains": ["example.com"]} | client
    service = serve()
    eventually(lambda: service.logged("A job completed"))
    return service


@pytest.fixture
def visit(chromium, service, issuer):
    strays = []

    def visit(path, **options):
        page = chromium.new_context(**options).new_page()

        def keep_to_this_machine(route):
            """The provider's own page asks for a stylesheet from elsewhere."""
            strays.extend([route.request.url] if page.url.startswith(service.url) else [])
            route.abort()

        page.route(lambda url: not url.startswith((service.url, issuer)), keep_to_this_machine)
        page.on("pageerror", strays.append)
        page.goto(service.url + path)
        return page

    yield visit
    for context in chromium.contexts:
        context.close()
    assert strays == []


def sign_in(page, account):
    page.get_by_placeholder("sub").fill(account)
    page.get_by_role("button", name="Authorize").click()
    return page


def test_two_people_sign_in_search_filter_and_find_only_their_own(visit, service):
    people = {
        "ann": (["Notes on lifeboats", "Safety inspection"], "PDFs", "Safety inspection"),
        "bob": (["Buying lifeboats", "What lifeboats cost"], "Web pages", "Buying lifeboats"),
    }
    for account, (own, kind, of_that_kind) in people.items():
        page = sign_in(visit("/"), account)
        titles = page.locator(".hit h2")

        page.get_by_role("searchbox").fill("lifebaots")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="lifeboats", exact=True).click()
        expect(page.get_by_role("heading", name="2 results")).to_be_visible()
        assert sorted(titles.all_inner_texts()) == own
        page.get_by_role("link", name=kind).click()
        expect(titles).to_have_text([of_that_kind])

        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
        assert page.request.get(f"{service.url}/api/search?q=lifeboats").status == 401
    assert [entry["who"] for entry in service.logged("Signed in")] == [ANN, BOB]


def test_an_unverified_or_outside_address_is_turned_away(visit, service):
    for account, cause in {"unverified": "no verified address", "outsider": "not an address of this"}.items():
        page = sign_in(visit("/?q=lifeboats"), account)

        expect(page.get_by_role("alert")).to_contain_text(cause)
        assert page.request.get(f"{service.url}/api/search").status == 401
    assert len(service.logged("A sign-in was refused")) == 2


def test_the_operator_on_a_phone_and_by_keyboard(visit, service):
    page = visit("/status", viewport={"width": 360, "height": 640}, color_scheme="dark")
    page.get_by_label("Operator's token").fill("the-token")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="files")).to_contain_text("Synced")
    page.wait_for_load_state()  # The text shows before the script that hears keys has run.

    page.keyboard.press("/")
    page.keyboard.type("lifeboats\n")
    expect(page.locator(".hit")).to_have_count(4)
    page.wait_for_load_state()
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp"):
        page.keyboard.press(key)

    expect(page.locator(".hit h2 a").nth(1)).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


class TestWithAProviderThatRemembers:
    @pytest.fixture
    def issuer(self):
        with closing(OidcServer()) as provider:
            yield provider.issuer

    @staticmethod
    def sign_in(page, email):
        page.get_by_label("Address").fill(email)
        page.keyboard.press("Enter")
        return page

    @staticmethod
    def search(page, query):
        page.get_by_role("searchbox").fill(query)
        with page.expect_event("load"):
            page.keyboard.press("Enter")

    def test_after_sign_out_back_shows_no_results_and_the_next_person_is_asked(self, visit, service):
        page = self.sign_in(visit("/?q=lifeboats"), ANN)
        expect(page.locator(".hit")).to_have_count(2)
        self.search(page, "notes")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()

        page.go_back()

        expect(page.get_by_role("heading", name="Who is there?")).to_be_visible()
        page.go_back()
        expect(page.get_by_role("heading", name="Who is there?")).to_be_visible()
        page.go_back()  # To the provider's first page, which asked for no prompt.
        expect(page.get_by_role("alert")).to_contain_text("has expired")
        page.get_by_role("link", name="Continue").click()
        expect(self.sign_in(page, BOB).locator(".who")).to_have_text(BOB)
        assert [entry["who"] for entry in service.logged("Signed in")] == [ANN, BOB]

    def test_the_back_forward_cache_shows_nothing_of_a_session_that_has_ended(self, visit, service, issuer):
        page = visit("/sign-in?next=/?q=lifeboats")
        page.get_by_text("I run this service").click()
        page.get_by_label("Operator's token").fill("the-token")
        with page.expect_event("load"):
            page.keyboard.press("Enter")
        page.evaluate("addEventListener('pageshow', () => (sessionStorage.restored = document.body.style.opacity))")
        self.search(page, "notes")
        # From elsewhere, since Chromium empties that cache by itself when its own cookie changes.
        requests.post(f"{service.url}/sign-out", cookies={one["name"]: one["value"] for one in page.context.cookies()})

        page.evaluate("history.back()")

        eventually(lambda: page.wait_for_timeout(1) or page.url.startswith(issuer))
        page.goto(f"{service.url}/sign-in")
        assert page.evaluate("sessionStorage.restored") == "0"

    def test_a_sign_out_during_an_outage_can_be_tried_again(self, rig, visit):
        page = self.sign_in(visit("/?q=lifeboats"), ANN)
        expect(page.locator(".hit")).to_have_count(2)
        rig.cluster.fail("sessions", Reply(500, {"error": "down"}))

        page.get_by_role("button", name="Sign out").click()

        expect(page.get_by_role("heading", name="You are not signed out yet")).to_be_visible()
        rig.cluster.heal()
        page.get_by_role("button", name="Try again").click()
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()

    def test_two_tabs_and_another_account(self, visit, service):
        first = visit("/?q=notes")
        (second := first.context.new_page()).goto(f"{service.url}/?q=inspection")

        self.sign_in(first, "ann@example.org").get_by_role("link", name="Use another account").click()

        expect(self.sign_in(first, ANN).locator(".hit h2")).to_have_text(["Notes on lifeboats"])
        expect(self.sign_in(second, ANN).locator(".hit h2")).to_have_text(["Safety inspection"])
