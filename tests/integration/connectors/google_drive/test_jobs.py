"""Jobs on one Google Drive account: exports, moves, refusals and odd listings."""

import json

import pytest

from connectors.google_drive.content import MEDIA_TYPES
from docferry.cli.commands.setup.demo import SAMPLES
from tests.support.server import Reply
from tests.support.sources.drive_server import NATIVE
from tests.support.sources.google_accounts import drive_error

PDF = {MEDIA_TYPES["pdf"]: (SAMPLES / "fleet/inspection.pdf").read_bytes()}
XLSX = {MEDIA_TYPES["xlsx"]: (SAMPLES / "office/YearlyBudget.xlsx").read_bytes()}


def test_an_authorized_user_signs_in_at_its_own_token_uri(rig, drive):
    drive.use_authorized_user()
    rig.add(drive).write("/a.txt", b"alpha")

    rig.sync()

    assert drive.requests[0].form["refresh_token"] == "drive-refresh-secret"
    assert rig.texts() == {"/a.txt": "alpha"}
    assert "drive-refresh-secret" not in str(rig.request("GET", "/{}.*/_search"))


def test_another_account_does_not_inherit_the_cursor(rig, drive):
    rig.add(drive)
    rig.sync()
    drive.use_authorized_user()

    assert rig.sync().kind == "full"


def test_google_files_are_exported_as_pdf_and_sheets_as_xlsx(rig, drive):
    for kind in ("document", "presentation", "drawing", "spreadsheet"):
        drive.create_native(f"/{kind} v1.2", kind, PDF | XLSX)
    drive.create_native("/Survey", "form", {})
    rig.add(drive)

    rig.sync()

    assert sorted(rig.search("lifeboats")) == ["/document v1.2", "/drawing v1.2", "/presentation v1.2"]
    assert rig.search("harbour dues") == ["/spreadsheet v1.2"]
    assert rig.statuses()["/Survey"] == "unsupported"
    assert rig.files()["/document v1.2"]["mime_type"] == NATIVE + "document"
    assert "extension" not in rig.files()["/document v1.2"]

    rig.add(drive, export={"spreadsheet": "pdf"})
    assert rig.sync().downloaded == 1
    assert "/spreadsheet v1.2" in rig.search("lifeboats")


def test_an_edited_google_file_is_exported_again_and_a_moved_one_is_not(rig, drive):
    doc = rig.add(drive, export={"document": "txt"}).create_native("/Doc", "document", {"text/plain": b"draft"})
    rig.sync()
    drive.move("/Doc", "/Folder/Doc")
    assert rig.sync().downloaded == 0

    doc.exports["text/plain"] = b"final"
    drive.write("/Folder/Doc", b"")
    rig.sync()
    assert rig.texts() == {"/Folder/Doc": "final"}


def test_an_export_past_the_size_limit_is_too_large(rig, drive):
    rig.add(drive, extraction={"max_file_size": "100B"}).create_native("/Doc", "document", PDF)

    assert rig.sync().read == {"too_large": 1}


def test_shared_drives_are_joined_renamed_and_left(rig, drive):
    drive.join("Sales")
    drive.write("/Sales/Q1/a.txt", b"alpha")
    rig.add(drive)
    rig.sync()
    assert rig.texts() == {"/Sales/Q1/a.txt": "alpha"}

    drive.join("Legal")
    drive.write("/Legal/Cases/b.txt", b"beta")
    drive.write("/Sales/Q1/a.txt", b"alpha, edited")
    drive.find("/Sales").name = "Revenue"
    assert rig.sync().kind == "incremental"
    assert rig.texts() == {"/Revenue/Q1/a.txt": "alpha, edited", "/Legal/Cases/b.txt": "beta"}

    drive.leave("/Revenue")
    rig.sync()
    assert rig.documents().keys() == {"/Legal", "/Legal/Cases", "/Legal/Cases/b.txt"}


@pytest.mark.parametrize(("start", "end"), [("", "/Sales"), ("/Sales", "")])
def test_a_move_between_drives_is_no_deletion(rig, drive, start, end):
    drive.join("Sales")
    rig.add(drive).write(f"{start}/Folder/a.txt", b"alpha")
    rig.sync()
    drive.move(f"{start}/Folder", f"{end}/Folder")

    assert rig.sync().downloaded == 0
    assert rig.texts() == {f"{end}/Folder/a.txt": "alpha"}

    drive.delete(f"{end}/Folder/a.txt")
    rig.sync()
    assert rig.texts() == {}


def test_a_folder_is_trashed_and_restored(rig, drive):
    rig.add(drive).write("/Folder/Deep/a.txt", b"alpha")
    rig.sync()
    drive.trash("/Folder")
    rig.sync()
    assert rig.documents() == {}

    drive.restore("/Folder")
    rig.sync()
    assert rig.texts() == {"/Folder/Deep/a.txt": "alpha"}


def test_a_file_that_is_read_as_live_just_before_its_folder_is_trashed_goes(rig, drive):
    def trash_meanwhile(request, answer):
        reply = answer()
        drive.trash("/Folder")
        reply.body["changes"].append(drive.change(drive.find("/Folder")))
        return reply

    rig.add(drive).write("/Folder/Deep/a.txt", b"alpha")
    rig.sync()
    drive.write("/Folder/Deep/a.txt", b"edited")
    drive.fail(drive.is_listing, trash_meanwhile, times=1)

    rig.sync()

    assert rig.documents() == {}


def test_two_files_of_one_name_are_two_documents(rig, drive):
    rig.add(drive).create("/a.txt", b"first")
    drive.create("/a.txt", b"second")
    rig.sync()
    assert sorted(hit["_source"]["body"] for hit in rig.hits()) == ["first", "second"]

    drive.delete("/a.txt")
    rig.sync()
    assert rig.texts() == {"/a.txt": "second"}


def test_a_file_whose_folder_we_cannot_see_sits_at_the_top_and_shortcuts_are_skipped(rig, drive):
    rig.add(drive).create("/shared with me.txt", b"alpha", parents=["unseen"])
    drive.create_native("/Shortcut", "shortcut", {})

    rig.sync()

    assert rig.texts() == {"/shared with me.txt": "alpha"}


def test_text_goes_when_downloading_is_forbidden_even_if_a_copy_is_readable(rig, drive):
    file = rig.add(drive).write("/a.txt", b"alpha")
    drive.write("/copy.txt", b"alpha")
    rig.sync()
    file.extra["capabilities"] = {"canDownload": False}
    drive.announce(file)

    rig.sync()

    assert rig.texts() == {"/a.txt": None, "/copy.txt": "alpha"}
    assert rig.statuses()["/a.txt"] == "restricted"


@pytest.mark.parametrize(
    ("reason", "status"), [("cannotDownloadAbusiveFile", "restricted"), ("downloadQuotaExceeded", "failed")]
)
def test_a_refused_file_is_told_from_a_rate_limit(rig, drive, reason, status):
    refused, limited = rig.add(drive).write("/refused.txt", b"one"), drive.write("/limited.txt", b"two")
    drive.fail(f"/files/{refused.id}?", drive_error(403, reason))
    drive.fail(f"/files/{limited.id}?", drive_error(403, "userRateLimitExceeded"), times=3)

    rig.sync()

    assert rig.statuses() == {"/refused.txt": status, "/limited.txt": "ok"}


def test_a_bad_change_token_leads_to_a_full_job(rig, drive):
    rig.add(drive).write("/a.txt", b"alpha")
    rig.sync()
    drive.logs.clear()

    report = rig.sync()

    assert (report.kind, report.downloaded) == ("full", 0)


def test_an_unusable_date_is_left_out(rig, drive):
    rig.add(drive).create("/a.txt", b"alpha", modifiedTime="99999-01-01T00:00:00Z")

    rig.sync()

    assert rig.texts() == {"/a.txt": "alpha"}
    assert "updated_at" not in rig.files()["/a.txt"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(200, {"files": [], "incompleteSearch": True}), "incomplete"),
        (drive_error(403, "accessNotConfigured"), "Enable the Google Drive API"),
        (Reply(404, b"<html>Not here</html>"), "`endpoint`"),
        (Reply(200, [1]), "`endpoint`"),
        (Reply(200, b"<html>Sign in to the guest network</html>"), "`endpoint`"),
    ],
)
def test_a_refused_listing_is_put_into_words_and_deletes_nothing(rig, drive, reply, cause):
    rig.add(drive).write("/a.txt", b"alpha")
    rig.sync()
    drive.fail(drive.is_listing, reply)

    assert cause in rig.try_sync(full=True).error
    assert rig.texts() == {"/a.txt": "alpha"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        ("top secret", "is not JSON"),
        ("[]", "neither a whole service account key"),
        (json.dumps({"installed": {"client_secret": "top secret"}}), "nobody has signed in"),
        (
            json.dumps({"type": "service_account", "client_email": "a", "private_key": "top secret", "token_uri": "b"}),
            "private key",
        ),
    ],
)
def test_an_unusable_credentials_file_stops_its_sources_job(rig, drive, content, cause):
    rig.add(drive).credentials_file.unlink()
    if content:
        drive.credentials_file.write_text(content)

    error = rig.try_sync().error

    assert cause in error
    assert "top secret" not in error


@pytest.mark.parametrize("refusal", [drive_error(403, "exportSizeLimitExceeded"), Reply(500)])
def test_a_refused_export_takes_another_format_or_route(rig, drive, refusal):
    rig.add(drive).create_native("/Doc", "document", PDF | {"text/plain": b"lean words"})
    drive.create_native("/Sheet", "spreadsheet", XLSX)
    drive.fail(lambda request: request.query.get("mimeType") in PDF | XLSX, refusal)

    rig.sync()

    assert (rig.search("lean"), rig.search("harbour")) == (["/Doc"], ["/Sheet"])


def test_a_sign_in_page_is_not_taken_for_an_export(rig, drive):
    rig.add(drive).create_native("/Drawing", "drawing", PDF)
    drive.write("/after.txt", b"after")
    drive.export_limit = 10
    drive.fail("/link/", Reply(200, b"<html>Sign in</html>", {"Content-Type": "text/html"}))

    rig.sync()

    assert rig.statuses() == {"/Drawing": "too_large", "/after.txt": "ok"}


def test_a_file_that_a_shifting_page_skips_is_not_deleted(rig, drive):
    def delete_meanwhile(request, answer):
        reply = answer()
        drive.delete("/9.txt")
        return reply

    for number in range(10):
        drive.write(f"/{number}.txt", str(number).encode())
    rig.add(drive)
    rig.sync()
    drive.fail(lambda request: request.query.get("q") == "trashed = false", delete_meanwhile, times=1)

    rig.sync(full=True)

    assert rig.texts().keys() >= {f"/{number}.txt" for number in range(9)}


def test_a_listing_whose_page_token_is_refused_starts_again(rig, drive):
    for number in range(10):
        drive.write(f"/{number}.txt", b"text")
    rig.add(drive).fail("pageToken=4", drive_error(400, "invalid"), times=1)

    assert rig.sync().files["added"] == 10


def test_a_slash_in_a_name_makes_no_folder_and_the_name_is_found(rig, drive):
    drive.join("Sales")
    drive.write("/Sales/Years/plan.txt", b"alpha").name = "in/out 2024/25.txt"
    drive.find("/Sales/Years").name = "This/Next"
    drive.find("/Sales").name = "Sales/EMEA"
    rig.add(drive, drives="Sales/EMEA")

    rig.sync()

    path = "/Sales|EMEA/This|Next/in|out 2024|25.txt".replace("|", "\N{DIVISION SLASH}")
    assert rig.search('"in/out 2024/25.txt"') == rig.search("2024/25") == list(rig.files()) == [path]
