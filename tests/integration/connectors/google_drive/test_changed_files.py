"""A file that is unshared or moved, and given a secret while it waits in the fill."""

import pytest

from connectors.errors import CHANGED
from connectors.google_drive.content import MEDIA_TYPES

ANN, BOB = "ann@example.com", "bob@example.com"
TEXT = MEDIA_TYPES["txt"]


def before_the_download(drive, change):
    def is_first(request):
        return drive.is_download(request) or request.path.endswith("/export")

    drive.fail(is_first, lambda request, answer: change() or answer(), times=1)


@pytest.mark.parametrize("top", ["", "/Sales"], ids=["My Drive", "shared drive"])
@pytest.mark.parametrize("kind", ["export", "no hash", "too large"])
def test_the_old_readers_never_find_the_secret(rig, drive, top, kind):
    def unshare_and_edit():
        drive.unshare(f"{top}/Folder", ANN)
        file.data = b"secret " * 100  # Its time stays, as that of a Google file can for a while.
        if kind == "export":
            file.exports[TEXT] = file.data

    drive.join("Sales")
    if kind == "export":
        file = drive.create_native(f"{top}/Folder/a.txt", "document", {TEXT: b"harmless"})
    else:
        file = drive.create(
            f"{top}/Folder/a.txt", b"harmless " * 100, **{"md5Checksum": None} if kind == "no hash" else {}
        )
    drive.share(f"{top}/Folder", ANN)
    rig.add(drive, export={"document": "txt"}, extraction={"max_file_size": "100B"} if kind == "too large" else {})
    before_the_download(drive, unshare_and_edit)

    rig.sync()
    assert rig.search("secret") == []
    assert rig.files()[file.path]["extraction"]["reason"] == CHANGED.reason

    if kind == "too large":
        drive.announce(file)
    rig.sync()
    assert (rig.search("secret"), rig.search("secret", ANN)) == ([file.path], [])


MOVES = {
    "file": ("/Public/Team/a.txt", "/Private/a.txt"),
    "its name": ("/Public/Team/a.txt", "/Public/Team/a.private"),
    "folder": ("/Public/Team", "/Private/Team"),
    "folder's name": ("/Public/Team", "/Public/Private"),
}


@pytest.mark.parametrize(
    ("top", "chooses", "readers", "moved"),
    [
        *(("", False, "anyone", moved) for moved in MOVES),
        ("", False, None, "file"),
        ("", True, "anyone", "file"),
        ("", True, "anyone", "folder"),
        ("/Sales", True, "anyone", "folder"),
        ("/Sales", False, None, "folder's name"),
        (f"/{ANN}", False, "anyone", "folder"),
    ],
)
def test_a_secret_that_is_written_after_a_move_out_of_scope_is_never_indexed(rig, drive, top, chooses, readers, moved):
    def move_and_edit():
        drive.move(*(top + path for path in MOVES[moved]))
        file.exports[TEXT] = b"secret"  # Its time lags.

    drive.join("Sales")
    drive.add_user(ANN)
    file = drive.create_native(f"{top}/Public/Team/a.txt", "document", {TEXT: b"harmless"})
    settings = {"folders": drive.find(f"{top}/Public").id} if chooses else {"exclude": ["Private/", "*.private"]}
    settings |= {"users": ANN, "personal_drives": True} if ANN in top else {}
    rig.add(drive, export={"document": "txt"}, **settings, **{"readers": readers} if readers else {})
    before_the_download(drive, move_and_edit)

    rig.sync()

    assert [file["extraction"]["reason"] for file in rig.files().values()] == [CHANGED.reason]
    assert rig.search("secret") == []


def test_a_document_is_read_though_its_folders_are_known_only_to_another_user(rig, drive):
    for email in (ANN, BOB):
        drive.add_user(email)
    drive.create_native(f"/{ANN}/Notes/Doc", "document", {TEXT: b"words"}).owner = BOB
    rig.add(drive, users=[ANN, BOB], personal_drives=True, include=[f"/{ANN}/"], export={"document": "txt"})

    rig.sync()

    assert rig.texts() == {f"/{ANN}/Notes/Doc": "words"}
