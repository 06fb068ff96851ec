"""Paper and other files that Dropbox exports only as they are now."""

import pytest

from tests.support.sources.dropbox_accounts import route_error
from tests.support.sources.dropbox_server import PAPER

ANN, BOB = "ann@example.com", "bob@example.com"
NOTES = "/Team/Shared/Deep/Notes.paper"


@pytest.fixture
def notes(rig, dropbox):
    node = rig.add(dropbox).create(NOTES, b"minutes", **PAPER)
    dropbox.share("/Team", ANN)
    dropbox.share("/Team/Shared", "carl@example.com")
    dropbox.share(NOTES, BOB)
    return node


def before_the_export(dropbox, change):
    def reply(request, answer):
        change()
        return answer()

    dropbox.fail(dropbox.is_download, reply, times=1)


def restrict(dropbox, path):
    dropbox.share(path, "carl@example.com")
    dropbox.find(path).restricted = True


@pytest.mark.parametrize(
    ("revoke", "reader"),
    [
        (lambda dropbox: dropbox.unshare(NOTES, BOB), BOB),
        (lambda dropbox: dropbox.unshare("/Team", ANN), ANN),
        (lambda dropbox: restrict(dropbox, "/Team/Shared/Deep"), ANN),
        (lambda dropbox: dropbox.move(NOTES, "/Notes.paper"), ANN),
    ],
    ids=["its member", "an inherited member", "a folder is restricted", "it is moved"],
)
def test_text_that_follows_a_revocation_never_reaches_the_old_reader(rig, dropbox, notes, revoke, reader):
    def change():
        revoke(dropbox)
        notes.data = b"secret"  # With no new revision yet, since that can lag.

    before_the_export(dropbox, change)

    assert (rig.sync().read, rig.search("secret", reader)) == ({"failed": 1}, [])
    rig.sync()
    assert (list(rig.texts().values()), rig.search("secret", reader)) == (["secret"], [])


def test_text_that_follows_a_move_out_of_scope_never_reaches_fixed_readers(rig, dropbox, notes):
    rig.add(dropbox, path="/Team", readers="anyone")
    before_the_export(dropbox, lambda: (dropbox.move(NOTES, "/Notes.paper"), dropbox.write("/Notes.paper", b"secret")))

    rig.sync()

    assert rig.texts() == {NOTES: None}


def test_a_busy_document_is_read_while_it_keeps_its_readers(rig, dropbox, notes):
    before_the_export(dropbox, lambda: (dropbox.share("/Team", "new@example.com"), dropbox.write(NOTES, b"edited")))

    rig.sync()

    assert rig.texts() == {NOTES: "edited"}


def test_a_change_of_members_reaches_a_document_with_no_export(rig, dropbox, notes):
    rig.sync()
    dropbox.unshare(NOTES, BOB)
    rig.sync(full=True)
    dropbox.unshare("/Team", ANN)

    assert (rig.sync().downloaded, rig.search("minutes", ANN)) == (0, [])


def test_a_reader_who_joins_while_a_document_waits_is_checked_too(rig, dropbox, notes):
    dropbox.unshare(NOTES, BOB)
    dropbox.fail(dropbox.is_download, route_error("retry_error"), times=1)
    rig.sync(full=True)
    dropbox.share("/Team", BOB)
    before_the_export(dropbox, lambda: (dropbox.unshare("/Team", BOB), dropbox.write(NOTES, b"secret")))

    assert (rig.sync().read, rig.search("secret", BOB)) == ({"failed": 1}, [])


@pytest.mark.parametrize("info", [{"export_as": "markdown", "export_options": ["html"]}, {"export_options": ["html"]}])
def test_only_a_format_among_the_options_is_asked_for(rig, dropbox, info):
    rig.add(dropbox).create("/Notes.paper", b"notes", **PAPER | {"export_info": info})

    rig.sync()

    assert rig.texts() == {"/Notes.paper": "notes"}
