"""The view of a file and its download: what they give, and to whom."""

import os
import zipfile

import docx
import lxml.html
import openpyxl
import pikepdf
import pytest

from connectors import Access, Item
from connectors.folder import FolderConnector
from docferry.app.downloads import _audience
from sync.model.placement import Placer
from tests.support.files import PDF_LINES, pdf, saved

ANN, BOB = "ann@example.com", "bob@example.com"
ROUTES = ("/document", "/api/document", "/download")

pytestmark = pytest.mark.usefixtures("with_oidc")


@pytest.fixture
def share(rig, folder):
    """A folder whose files Ann owns. Bob may open only what all may."""
    folder.root.chmod(0o755)
    rig.config["identities"] = {ANN: [f"uid:{os.getuid()}"]}
    return rig.add(folder)


@pytest.fixture
def opened(get):
    def opened(item_id, email=ANN, source="files", **more):
        answer = get("/api/document", email, source=source, id=item_id, **more)
        assert answer.status_code == 200, answer.text
        return answer.json

    return opened


def texts(page, path):
    return [element.text_content().strip() for element in lxml.html.fromstring(page.text).xpath(path)]


def test_a_file_is_laid_out_with_its_matches_properties_and_other_places(rig, share, get, opened):
    word, book = docx.Document(), openpyxl.Workbook()
    word.core_properties.author = "Fleet office"
    word.add_heading("Lifeboats")
    word.add_paragraph("Each lifeboat is lowered monthly.")
    for cell, text in zip(word.add_table(2, 2)._cells, ("Boat", "Seats", "Tern", "40"), strict=True):
        cell.text = text
    for row in (["Boat", "Deck", "Seats"], ["Tern", None, 40]):
        book.active.append(row)
    share.write("/Fleet/drill.docx", data := saved(word))
    share.write("/Archive/old.docx", data)
    share.write("/boats.xlsx", saved(book))
    rig.sync()

    page = get("/document", ANN, source="files", id="Fleet/drill.docx", q="lifeboat")

    assert texts(page, "//article/h2") == ["Lifeboats"]
    assert texts(page, "//article//p") == ["Each lifeboat is lowered monthly."]
    assert texts(page, "//article//tr[2]/td") == ["Tern", "40"]
    assert texts(page, "//article//mark") == ["Lifeboats", "lifeboat"]
    assert "Fleet office" in texts(page, "//aside//dd")
    assert [one["path"] for one in opened("Fleet/drill.docx")["other_places"]] == ["/Archive/old.docx"]
    assert texts(get("/document", ANN, source="files", id="boats.xlsx"), "//tr[2]/td") == ["Tern", "", "40"]


def test_every_form_of_a_match_is_marked_in_a_long_text(rig, share, opened):
    share.write(
        "/long.txt", ("Viel Text steht hier. " * 60_000 + "Die Nebenkostenabrechnung, vacations, ภาษาไทย").encode()
    )
    rig.config["synonyms"] = ["holiday, vacation"]
    rig.sync()

    for query, marked in {"Abrechnung": "Nebenkostenabrechnung", "holiday": "vacations", "ไทย": "ไทย"}.items():
        file = opened("long.txt", q=query)
        assert [file["text"][start:end] for start, end in file["matches"]] == [marked]


def test_a_closed_file_is_exactly_as_a_missing_one(rig, share, get):
    share.write("/pay.txt", b"salaries")
    share.find("/pay.txt").chmod(0o600)
    rig.sync()

    def answer(route, email, source, item_id):
        answer = get(route, email, source=source, id=item_id)
        return answer.status_code, answer.text, answer.headers.to_wsgi_list()

    for route in ROUTES:
        assert answer(route, ANN, "files", "pay.txt")[0] == 200
        assert (closed := answer(route, BOB, "files", "pay.txt"))[0] == 404
        assert closed == answer(route, BOB, "files", "nothing.txt") == answer(route, BOB, "other", "pay.txt")
        assert get(route, source="files", id="pay.txt", **{"as": BOB}).status_code == 404
        assert rig.browser().get(f"{route}?source=files&id=pay.txt").status_code in (302, 401)


def test_a_file_in_a_closed_folder_opens_without_that_folders_name(rig, share, get, ask, opened):
    for path in ("/Staff/Dismissals/letter.txt", "/Staff/Dismissals/copy.txt", "/Staff/open.txt"):
        share.write(path, b"open" if "open" in path else b"Dear colleague")
    share.find("/Staff/Dismissals").chmod(0o711)
    rig.config["sources"]["files"]["network_path"] = r"\\fs01\share"
    rig.sync()

    (hit,) = ask(BOB, q="colleague")["hits"]

    answers = [get(route, BOB, source="files", id=one["id"]) for route in ROUTES for one in (hit, *hit["other_places"])]
    answers += (get(route, BOB, q="lett") for route in ("/", "/api/search", "/api/suggest"))
    assert {answer.status_code for answer in answers} == {200}
    assert not any("dismissals" in f"{answer.headers}{answer.text}".lower() for answer in answers)
    assert opened(hit["id"], BOB)["path_to_copy"] is None
    assert opened("Staff/open.txt", BOB)["path_to_copy"] == r"\\fs01\share\Staff\open.txt"

    rig.config["sources"]["files"]["url"] = "https://files.example.com"
    rig.sync()
    assert [opened(one, BOB)["downloadable"] for one in (hit["id"], "Staff/open.txt")] == [True, False]


def test_only_the_operator_is_told_where_a_folder_is_on_this_machine(rig, share, opened):
    share.write("/HR/a.txt", b"words")
    rig.sync()

    assert [opened("HR/a.txt", email)["path_to_copy"] for email in (None, ANN)] == [
        f"{share.root}/HR/a.txt",
        "/HR/a.txt",
    ]


def test_a_redaction_in_the_pipeline_holds_in_the_view(rig, share, push, get):
    html = "<html><title>Staff</title><h2>Card 4711 0815</h2><p>Her card is 4711 0815.<p>Last line<img alt='4711 0815'>"
    share.write("/card.html", html.encode())
    share.write("/card.txt", b"Her card is 4711 0815\n\nLast line")
    share.write("/card.pdf", saved(pdf([(28, "Her card is 4711 0815"), (12, "Last line")])))
    rig.add_processor({"gsub": {"field": "body", "pattern": "4711 0815", "replacement": "X", "ignore_missing": True}})
    rig.sync()
    push({"id": "card", "title": "Staff", "body": "Her card is 4711 0815.\nLast line"})

    for source, item_id in (*(("files", f"card.{kind}") for kind in ("html", "txt", "pdf")), ("wiki", "card")):
        for route in ("/document", "/api/document"):
            shown = get(route, ANN, source=source, id=item_id, q="card").text
            assert ("is X" in shown, "Last line" in shown, "4711" in shown) == (True, True, False)
            assert "data:image" not in shown


def test_text_that_the_pipeline_removes_is_in_no_snippet(rig, share, ask):
    share.write("/plan.html", b"<html><title>Plan</title><p>A merger")
    rig.add_processor({"remove": {"field": "body", "ignore_missing": True}})
    rig.sync()

    assert ask(ANN, q="plan")["hits"][0]["snippets"] == []


def test_there_is_no_text_where_a_pdf_forbids_copying_or_we_gave_the_password(rig, share, get, opened):
    rights = {
        "open.pdf": None,
        "no-copy.pdf": pikepdf.Encryption(user="", owner="o", allow=pikepdf.Permissions(extract=False)),
        "locked.pdf": pikepdf.Encryption(user="anchor", owner="o"),
    }
    for name, encryption in rights.items():
        share.write(f"/{name}", saved(pdf(PDF_LINES), encryption=encryption))
    rig.config["extraction"] = {"passwords": ["anchor"], "thumbnails": False}
    rig.sync()

    for name, encryption in rights.items():
        assert (opened(name)["protected"], opened(name)["downloadable"]) == (bool(encryption), True)
        for route in ("/document", "/api/document"):
            assert (
                "lifeboat" in get(route, ANN, source="files", id=name, q="lifeboa*").text.replace("lifeboa*", "")
            ) != bool(encryption)


def test_there_is_no_text_once_drive_forbids_copying(rig, drive, opened):
    rig.add(drive, readers=["anyone"]).join("Sales")
    paths = ("/own.txt", "/rule.txt", "/Sales/deal.txt")
    for path in paths:
        drive.write(path, path.encode())
    rig.config["sources"]["files"]["personal_drives"] = True
    rig.sync()
    assert [opened(drive.find(path).id)["text"] for path in paths] == list(paths)

    by_rule = {"downloadRestrictions": {"effectiveDownloadRestrictionWithContext": {"restrictedForReaders": True}}}
    for path, restriction in zip(paths, ({"copyRequiresWriterPermission": True}, by_rule), strict=False):
        drive.find(path).extra |= restriction
        drive.announce(drive.find(path))
    drive.restrict("Sales", downloadRestriction={"restrictedForReaders": True})

    assert rig.sync().downloaded == 0
    assert [opened(drive.find(path).id)["text"] for path in paths] == [None] * 3


def test_a_download_is_the_original_as_an_attachment(rig, share, get, ask):
    markup = b"<html><script>alert(1)</script>words"
    share.write('/a"\r\n;\u202eé.html', markup)
    rig.sync()

    answer = get("/download", ANN, source="files", id=ask(ANN)["hits"][0]["id"])

    assert (answer.data, answer.content_length, answer.mimetype) == (markup, len(markup), "application/octet-stream")
    assert answer.headers["Content-Disposition"].startswith("attachment;")
    assert answer.headers["Content-Disposition"].endswith("a%22%20%3B%C3%A9.html")
    assert answer.headers["Content-Security-Policy"].startswith("sandbox")
    assert (answer.headers["X-Content-Type-Options"], answer.headers["Cache-Control"]) == ("nosniff", "no-store")


def swap_for_a_link(share):
    share.delete("/HR/a.txt")
    share.find("/HR/a.txt").symlink_to(share.find("/b.txt"))


CHANGES = {
    "edited": lambda share: share.write("/HR/a.txt", b"other"),
    "closed": lambda share: share.find("/HR/a.txt").chmod(0o600),
    "its folder closed": lambda share: share.find("/HR").chmod(0o700),
    "deleted": lambda share: share.delete("/HR"),
    "replaced": lambda share: share.move("/b.txt", "/HR/a.txt"),
    "now a link": swap_for_a_link,
}


@pytest.mark.parametrize("when", ["before", "while it is read"])
def test_a_download_is_refused_once_the_file_or_its_readers_have_changed(rig, share, get, monkeypatch, when):
    read = FolderConnector.read
    for name, change in CHANGES.items():
        monkeypatch.setattr(FolderConnector, "read", read)
        if share.find("/HR").exists():
            share.delete("/HR")
        share.write("/HR/a.txt", b"words")
        share.write("/b.txt", b"other")
        rig.sync()
        assert get("/download", BOB, source="files", id="HR/a.txt").data == b"words"

        def read_and_change(self, locator, change=change):
            yield from read(self, locator)
            change(share)

        change(share) if when == "before" else monkeypatch.setattr(FolderConnector, "read", read_and_change)

        assert get("/download", BOB, source="files", id="HR/a.txt").status_code == 409, name


def test_readers_that_a_file_inherits_are_looked_up_too():
    class Source:
        def lookup(self, ref):
            return Item(id=ref, name=ref, locator="", is_folder=True, access=Access(grants={f"user:{BOB}"}))

    file = Item(id="a", name="a", locator="", parent="HR", access=Access(grants={f"user:{ANN}"}, inherits=True))

    assert _audience(Source(), file, Placer()).readers == {f"user:{ANN}", f"user:{BOB}"}


def test_what_is_not_offered_for_download(rig, share, push, get, opened, monkeypatch):
    share.write("/secret.txt", b"a token for the wiki")
    share.write("/a.txt", b"words")
    rig.config["serve"]["session_secret"] = f"${{file:{share.find('/secret.txt')}}}"
    rig.add(share, "linked", url="https://files.example.com")
    for name in ("files", "linked"):
        rig.sync(name)
    push({"id": "a.txt", "body": "words"})

    def is_offered(source, item_id):
        status = get("/download", source=source, id=item_id).status_code
        assert (status, opened(item_id, None, source)["downloadable"]) in ((200, True), (403, False))
        return status == 200

    assert [is_offered(source, "a.txt") for source in ("files", "linked", "wiki")] == [True, False, False]
    assert not is_offered("files", "secret.txt")
    with monkeypatch.context() as patch:
        patch.setattr("docferry.app.downloads.MAX_SIZE", 4)
        assert not is_offered("files", "a.txt")
    rig.config["serve"]["downloads"] = False
    assert not is_offered("files", "a.txt")


def test_a_connector_with_three_methods_offers_downloads_if_its_readers_are_fixed(rig, tmp_path, get, ask):
    def write(text):
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            archive.writestr("a.txt", text)

    write("words")
    rig.config["sources"]["files"] = {"type": "zip", "archive": str(tmp_path / "a.zip"), "readers": ["anyone"]}
    rig.sync()
    (hit,) = ask(ANN)["hits"]

    assert get("/download", ANN, source="files", id=hit["id"]).data == b"words"
    write("other")
    assert get("/download", ANN, source="files", id=hit["id"]).status_code == 409
