"""Drive's check, after a download, that the file is still as it was listed."""

import pytest

from connectors import FileRefused
from connectors.contract import by_path, read
from connectors.errors import CHANGED
from connectors.google_drive.content import MEDIA_TYPES
from tests.support.sources.drive_server import connect_with
from tests.support.sources.google_accounts import ADMIN, drive_error

ANN, GUEST = "ann@example.com", "guest@example.org"
TEXT, PDF = MEDIA_TYPES["txt"], MEDIA_TYPES["pdf"]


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
