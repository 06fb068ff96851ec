"""The page in Chromium, with OpenID providers on this machine."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from docferry.cli.commands.setup.demo import SAMPLES
from docferry.local.daemon import free_port
from tests.support.files import needs
from tests.support.server import Reply
from tests.support.service import eventually
from tests.support.services.apart import environment_with
from tests.support.services.oidc_server import CLIENT_ID, CLIENT_SECRET, OidcServer

pytestmark = [needs("chromium"), pytest.mark.xdist_group("browser")]  # They share one browser.
expect.set_options(timeout=30_000)

ANN, BOB = "ann@example.com", "bob@example.com"
PHONE = {"width": 390, "height": 700}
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


class TestOnAShare:
    """With no web addresses, as in the README. Ann owns the files, and Bob may open those that all may."""

    @pytest.fixture
    def service(self, rig, folder, serve, issuer):
        filler = "Nothing of note happened on this day.\n" * 60
        folder.write("/Fleet/log.txt", f"Harbour log\n\nOne anchor.\n{filler}Two anchors.\n{filler}".encode())
        folder.write("/Fleet/pay.txt", b"Harbour pay\n\nAn anchor bonus")
        for number in range(9):
            text = f"Invoice\n\n{'a long sentence that goes on and on ' * number}until the paint comes {'and on ' * 40}"
            folder.write(f"/Accounts payable/Suppliers in the north/Open/INV-2026-04{number} Acme.txt", text.encode())
        for path, mode in {"/": 0o755, "/Fleet/pay.txt": 0o600}.items():
            folder.find(path).chmod(mode)
        moment = datetime(2026, 7, 30, 20, tzinfo=UTC).timestamp()
        os.utime(folder.find("/Fleet/log.txt"), (moment, moment))
        rig.add(folder, network_path=r"\\fs01\share")
        rig.config["identities"] = {ANN: [f"uid:{os.getuid()}"]}
        rig.config["pins"] = [{"queries": "anchor", "file": "files:/Fleet/pay.txt"}]
        client = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}
        rig.config["serve"]["oidc"] = {"issuer": issuer, "domains": ["example.com"]} | client
        service = serve()
        eventually(lambda: service.logged("A job completed"))
        return service

    def test_two_people_go_from_typing_to_the_file(self, visit, folder):
        ann = sign_in(visit("/?q=anchor"), "ann")
        expect(ann.locator(".hit h2")).to_have_text(["Harbour pay", "Harbour log"])
        expect(ann.locator(".hit").first).to_contain_text("Pinned")
        ann.get_by_role("link", name="Harbour pay").click()
        expect(ann.locator("article")).to_contain_text("An anchor bonus")

        options = {"viewport": PHONE, "timezone_id": "Asia/Tokyo", "permissions": ["clipboard-read"]}
        bob = sign_in(visit("/?q=log", **options), "bob")
        expect(bob.locator(".hit time")).to_have_text("31 Jul 2026")
        bob.wait_for_load_state()
        bob.get_by_role("searchbox").fill("harb")
        expect(bob.get_by_role("option")).to_have_text([re.compile("Harbour log.*log.txt")])
        bob.keyboard.press("ArrowDown")
        with bob.expect_event("load"):
            bob.keyboard.press("Enter")
        bob.get_by_role("button", name="Copy the path").click()
        assert bob.evaluate("navigator.clipboard.readText()") == r"\\fs01\share\Fleet\log.txt"
        with bob.expect_download() as download:
            bob.get_by_role("link", name="Download").click()
        assert download.value.suggested_filename == "log.txt"
        assert download.value.path().read_bytes() == folder.find("/Fleet/log.txt").read_bytes()

        bob.goto(bob.url.replace("q=harb", "q=anchor"))
        bob.get_by_role("button", name="Next match").click()
        bob.keyboard.press("n")
        expect(bob.get_by_role("navigation", name="Matches")).to_contain_text("2 of 2")
        for still_seen in (bob.locator("mark[aria-current]", has_text="anchors"), bob.locator(".matches bdi")):
            expect(still_seen).to_be_in_viewport(ratio=1)
        assert bob.evaluate("document.documentElement.scrollWidth") == 390
        assert bob.goto(ann.url).status == 404
        expect(bob.get_by_role("searchbox")).to_have_value("anchor")

    def test_on_a_phone_every_name_and_match_is_seen_and_down_goes_on_from_there(self, visit):
        page = sign_in(visit("/?q=paint+acme", viewport=PHONE), "bob")
        expect(page.locator(".name mark")).to_have_text(["Acme"] * 9)
        expect(page.locator(".snippet mark")).to_have_text(["paint"] * 9)
        for mark in page.locator(".hit mark").all():
            mark.scroll_into_view_if_needed()
            expect(mark).to_be_in_viewport(ratio=0.9)
        assert page.evaluate("[...document.querySelectorAll('.hit *')].every((one) => !one.scrollTop)")

        page.locator(".hit").nth(4).evaluate("(hit) => scrollBy(0, hit.getBoundingClientRect().top - 10)")
        page.keyboard.press("ArrowDown")
        expect(page.locator(".hit h2 a").nth(4)).to_be_focused()
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Suppliers in the north").click()
        expect(page.get_by_role("link", name="Remove the filter In /Accounts payable/Suppliers")).to_be_visible()

    def test_help_and_a_token(self, visit, service):
        page = sign_in(visit("/", viewport=PHONE), "bob")
        page.get_by_role("link", name="Help").click()
        expect(page.get_by_role("heading", name="How to search")).to_be_visible()
        page.get_by_role("link", name="Tokens").click()
        page.get_by_label("What it is for").fill("Reports")
        with page.expect_event("load"):
            page.get_by_role("button", name="Make a token").click()
        bearer = {"Authorization": f"Bearer {page.locator('[data-shown-once] code').inner_text()}"}
        assert requests.get(f"{service.url}/api/search?q=anchor", headers=bearer).json()["total"] == 1
        assert page.evaluate("document.documentElement.scrollWidth") == 390

        page.reload()
        page.get_by_role("button", name="Revoke").click()

        expect(page.get_by_text("Reports")).to_have_count(0)
        assert requests.get(f"{service.url}/api/search", headers=bearer).status_code == 401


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

    @pytest.mark.proxy("cluster")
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


def test_a_link_to_a_passage_opens_at_it(rig, drive, visit):
    filler, passage = "A line of no interest.\n" * 300, "This is the passage."
    node = drive.write("/Fleet/long.txt", f"{filler}{passage}".encode())
    eventually(lambda: rig.try_sync().completed and rig.search("passage"))

    page = sign_in(visit(f"/document?source=files&id={node.id}&passage={len(filler)}-99999"), "ann")

    expect(page.locator("mark")).to_have_text(passage)
    expect(page.locator("mark")).to_be_in_viewport()
