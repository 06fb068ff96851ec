"""A file that is unshared or moved, and given a secret while it waits in the fill."""

import pytest

from connectors import FileRefused
from connectors.contract import by_path, read
from connectors.errors import CHANGED
from connectors.google_drive.content import MEDIA_TYPES
from tests.support.drive_server import connect_with
from tests.support.google_accounts import ADMIN, drive_error

ANN, BOB, GUEST = "ann@example.com", "bob@example.com", "guest@example.org"
TEXT, PDF = MEDIA_TYPES["txt"], MEDIA_TYPES["pdf"]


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


@pytest.mark.parametrize("refused", [[PDF], [PDF, TEXT]], ids=["leaner format", "link"])
def test_the_other_ways_to_an_export_are_checked_too(drive, refused):
    drive.create_native("/Doc", "document", {PDF: b"%PDF", TEXT: b"words"})
    drive.share("/Doc", ANN)
    drive.fail(lambda request: request.query.get("mimeType") in refused, drive_error(403, "exportSizeLimitExceeded"))
    item = by_path((connector := connect_with(drive)).scan())["/Doc"]
    assert read(connector, item)
    drive.unshare("/Doc", ANN)

    with pytest.raises(FileRefused, match=CHANGED.reason):
        read(connector, item)


@pytest.mark.parametrize("restriction", ["driveMembersOnly", "domainUsersOnly"])
def test_closing_a_drive_counts_as_unsharing(drive, restriction):
    drive.join("Sales")
    drive.create_native("/Sales/Doc", "document", {PDF: b"%PDF"})
    drive.share("/Sales/Doc", GUEST)
    item = by_path((connector := connect_with(drive)).scan())["/Sales/Doc"]
    drive.restrict("Sales", **{restriction: True})

    with pytest.raises(FileRefused, match=CHANGED.reason):
        read(connector, item)
    assert read(connector, by_path(connector.scan())["/Sales/Doc"]) == b"%PDF"


@pytest.mark.parametrize("top", ["", "/Sales"], ids=["My Drive", "shared drive"])
def test_a_document_that_was_edited_is_left_to_the_next_job(drive, top):
    drive.join("Sales")
    doc = drive.create_native(f"{top}/Doc", "document", {PDF: b"draft"})
    drive.share(doc.path, ANN)
    item = by_path((connector := connect_with(drive)).scan())[doc.path]
    doc.exports[PDF], doc.modified = b"edited", drive.tick()

    with pytest.raises(FileRefused, match=CHANGED.reason):
        read(connector, item)
    assert read(connector, by_path(connector.scan())[doc.path]) == b"edited"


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


def test_an_edit_is_not_blamed_on_the_network(drive):
    drive.write("/a.txt", b"first")
    item = by_path((connector := connect_with(drive)).scan())["/a.txt"]
    drive.write("/a.txt", b"second")

    with pytest.raises(FileRefused, match=CHANGED.reason):
        read(connector, item)


def test_a_worker_reads_the_document_of_a_user_who_joined_after_it_started(drive):
    worker, job = (connect_with(drive, admin=ADMIN, all_users=True, personal_drives=True) for _ in range(2))
    list(worker.scan())
    drive.add_user(ANN)
    drive.create_native(f"/{ANN}/Doc", "document", {PDF: b"%PDF"})

    assert read(worker, by_path(job.scan())[f"/{ANN}/Doc"]) == b"%PDF"
