from concurrent.futures import Future
from types import SimpleNamespace

import pytest
import urllib3

from connectors import SetupError, SourceError
from connectors.toolkit.oauth import code_from_paste, code_from_redirect

ADDRESS = "https://provider.example/authorize"


def sign_in(person):
    """`person` gets the redirect URI, and returns what they paste."""
    redirect_uri = Future()

    def authorize(uri):
        redirect_uri.set_result(uri)
        return ADDRESS, "ours"

    dialog = SimpleNamespace(say=lambda _: None, ask=lambda _: person(redirect_uri.result()))
    return code_from_redirect("The provider", dialog, authorize)


def test_a_code_that_the_provider_shows_is_pasted():
    said = []
    dialog = SimpleNamespace(say=said.append, ask=lambda _: " the-code\n")

    assert code_from_paste("The provider", dialog, ADDRESS) == "the-code"
    assert ADDRESS in said[0].splitlines()


def test_a_browser_on_this_machine_brings_the_code_of_this_sign_in(capfd):
    def browse(uri):
        for query in ("state=another&code=wrong", "state=ours&code=the-code"):
            urllib3.request("GET", f"{uri}?{query}")
        raise SetupError("No answer was given.")

    assert sign_in(browse) == "the-code"
    assert "the-code" not in capfd.readouterr().err


def test_the_address_from_a_browser_on_another_machine_is_pasted():
    assert sign_in(lambda uri: f" {uri}?state=ours&code=the-code\n") == "the-code"


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("state=ours&error=access_denied", r"The provider did not sign you in \(access_denied\)"),
        ("state=another&code=the-code", "not the answer to this sign-in"),
        ("state=ours", "not the answer to this sign-in"),
    ],
)
def test_an_address_with_no_code_for_this_sign_in_is_refused(query, cause):
    with pytest.raises(SourceError, match=cause):
        sign_in(lambda uri: f"{uri}?{query}")
