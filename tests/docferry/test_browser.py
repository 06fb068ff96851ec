"""The page in Chromium, with a real OpenID provider on this machine."""

import shutil
import subprocess
import sys

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from docferry.cli.demo_command import SAMPLES
from docferry.services.daemon import free_port
from tests.support.apart import environment_with
from tests.support.files import needs
from tests.support.service import eventually

pytestmark = needs("chromium")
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
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def service(rig, drive, serve, issuer):
    drive.write("/Fleet/inspection.pdf", (SAMPLES / "fleet/inspection.pdf").read_bytes())
    drive.write("/Fleet/notes.txt", b"Notes on lifeboats")
    drive.write("/Board/costs.txt", b"What lifeboats cost")
    drive.write("/Board/page.html", b"<html><title>Buying lifeboats</title><p>" + b"unbroken" * 50)
    drive.share("/Fleet", ANN)
    drive.share("/Board", BOB)
    rig.add(drive)
    rig.config["serve"]["oidc"] = {"issuer": issuer, "client_id": "a", "client_secret": "b", "domains": ["example.com"]}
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
