"""Dropbox's sign-in, and the messages for tokens and requests that it refuses."""

from types import SimpleNamespace

import pytest

from connectors import SourceError
from connectors.dropbox import DropboxConnector, DropboxSettings
from tests.support.rig import connect
from tests.support.server import Reply
from tests.support.sources.dropbox_accounts import union


def error_of_a_scan(dropbox, **settings):
    with pytest.raises(SourceError) as raised:
        list(connect(SimpleNamespace(settings=lambda: dropbox.settings() | settings)).scan())
    return str(raised.value)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"refresh_token": "mistyped"}, "Sign in again"), ({"app_secret": "mistyped"}, "`app_key` or `app_secret`")],
)
def test_wrong_credentials_are_named(dropbox, settings, cause):
    error = error_of_a_scan(dropbox, **settings)

    assert cause in error
    assert "mistyped" not in error.replace("as mistyped", "")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (
            Reply(401, {"error": union("missing_scope") | {"required_scope": "files.metadata.read"}}),
            "files.metadata.read",
        ),
        (Reply(401, {"error": union("user_suspended")}), "user_suspended"),
        (Reply(403, b"<html>Blocked</html>"), "policy"),
        (Reply(404, b"<html>Not here</html>"), "`endpoint`"),
        (Reply(200, b"<html>Sign in to the guest network</html>"), "`endpoint`"),
        (Reply(400, b"Invalid authorization value: Bearer sl.secret"), "HTTP 400"),
    ],
)
def test_refusals_are_put_into_words(dropbox, reply, cause):
    dropbox.fail(dropbox.is_listing, reply)

    error = error_of_a_scan(dropbox)

    assert cause in error
    assert "secret" not in error


def test_a_whole_team_needs_a_teams_token(dropbox):
    assert "docferry auth SOURCE --team" in error_of_a_scan(dropbox, whole_team=True)


def test_signing_in_asks_for_no_scope_that_no_job_needs(dropbox):
    said = []
    dialog = SimpleNamespace(say=said.append, ask=lambda _: "the-code")

    DropboxConnector.sign_in(DropboxSettings(app_key="app-key", endpoint=dropbox.url), dialog, team=True)

    assert ("members.read" in said[0], "groups.read" in said[0]) == (True, False)
