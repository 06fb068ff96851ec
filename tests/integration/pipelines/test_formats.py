"""Formats that need more than Tika's first reading."""

import io
import sqlite3
import sys
import zipfile
from contextlib import closing
from datetime import date

import docx
import openpyxl
import pikepdf
import pptx
import pytest
import pyzipper
from PIL import Image

from pipelines.extract import Tika
from tests.support.files import mail, needs, pdf, picture, saved, zipped

RUSSIAN = "Отчёт о продажах за третий квартал готов, просим ознакомиться до пятницы."
BODY = [(11, "Every lifeboat was lowered and raised again, and each of them passed.")] * 3
LOCKED_PDF = saved(pdf(BODY, Title="Drill"), encryption=pikepdf.Encryption(user="pässword", owner="other"))
DXF = b"  0\nSECTION\n  2\nHEADER\n  9\n$ACADVER\n  1\nAC1009\n  0\nENDSEC\n  0\nEOF\n"


def database(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "crew.db")) as db:
        db.executescript("""PRAGMA journal_mode = WAL; CREATE TABLE "the ""crew" (rank, photo);
            INSERT INTO "the ""crew" VALUES ('boatswain', x'00ff');
            CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n) SELECT * FROM n""")
    return path.read_bytes()


def program(source, **row):
    return {"types": ["image/vnd.dxf"], "command": [sys.executable, "-c", source, "{file}"]} | row


def test_sqlite_gives_its_tables_and_runs_no_view(extract, tmp_path):
    content = extract(database(tmp_path))

    assert (content.status, content.body) == ("ok", 'the "crew\trank\tphoto\nboatswain')


def test_strict_ooxml_is_read(extract):
    (workbook := openpyxl.Workbook()).active["A1"] = "harbour dues"
    (document := docx.Document()).add_paragraph("harbour dues")
    workbook.iso_dates, workbook.active["A2"] = True, date(2026, 7, 6)
    (slides := pptx.Presentation()).slides.add_slide(slides.slide_layouts[0]).shapes.title.text = "harbour dues"
    namespaces = {
        b"schemas.openxmlformats.org/%s/2006/%s" % (area, name): b"purl.oclc.org/ooxml/%s/%s" % (area, name)
        for area in (b"spreadsheetml", b"wordprocessingml", b"presentationml", b"drawingml", b"officeDocument")
        for name in (b"main", b"relationships")
    }
    for usual in (workbook, document, slides):
        with zipfile.ZipFile(io.BytesIO(saved(usual))) as package:
            parts = {name: package.read(name) for name in package.namelist()}
        for old, new in namespaces.items():
            parts = {name: part.replace(old, new) for name, part in parts.items()}

        for content in (extract(zipped(**parts)), extract(zipped(member=zipped(**parts)))):
            assert (content.status, "harbour dues" in (content.body or "")) == ("ok", True), content.reason


@pytest.mark.parametrize("wrap", [zipped, mail, lambda **members: zipped(**{"in.zip": zipped(**members)})])
def test_a_member_is_read_as_well_as_a_file_of_its_own(extract, tmp_path, wrap):
    content = extract(wrap(ledger=database(tmp_path), memo=RUSSIAN.encode("cp866"), plain=b"left alone"))

    assert content.status == "ok"
    assert [content.body.count(words) for words in ("boatswain", RUSSIAN, "left alone")] == [1, 1, 1]
    assert "ledger" in content.body


def test_a_mailbox_gives_each_mail_once_with_its_attachments(extract, tmp_path):
    mails = [mail(first=b"tide tables"), mail(second=database(tmp_path)), mail(third=b"fuel prices")]

    content = extract(b"".join(b"From office@example.com Mon Jul  6 09:00:00 2026\n" + one + b"\n" for one in mails))

    assert [content.body.count(words) for words in ("tide tables", "boatswain", "fuel prices")] == [1, 1, 1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "cp1251", "koi8-r"])
def test_a_web_page_reads_the_same_in_any_encoding(extract, encoding):
    content = extract(f"<html><title>{RUSSIAN}</title><script>no()</script><p>{RUSSIAN}".encode(encoding))

    assert (content.mime_type, content.first("title"), content.body) == ("text/html", RUSSIAN, RUSSIAN)


def test_a_password_from_the_list_opens_a_file_and_a_member(extract):
    for data in (LOCKED_PDF, zipped(drill=LOCKED_PDF)):
        assert "lifeboat" not in (extract(data, passwords=["wrong"]).body or "")
        assert "lifeboat" in extract(data, passwords=["wrong", "pässword"]).body
    locked = extract(LOCKED_PDF, passwords=["wrong"])
    assert (locked.status, locked.thumbnail, locked.properties) == ("encrypted", None, {})


def test_an_encrypted_zip_gives_names_until_it_has_the_password(extract):
    with pyzipper.AESZipFile(file := io.BytesIO(), "w", encryption=pyzipper.WZ_AES) as archive:
        archive.setpassword(b"anchor")
        archive.writestr("wages.txt", "confidential sums")

    locked, opened = (extract(file.getvalue(), passwords=passwords) for passwords in (["no"], ["no", "anchor"]))

    assert (locked.status, locked.body) == ("encrypted", "wages.txt")
    assert (opened.status, opened.body.split()) == ("ok", ["wages.txt", "confidential", "sums"])


def with_attachment(document):
    document.attachments["note.txt"] = b"hidden words"


def with_comment(document):
    comment = {"/Subtype": pikepdf.Name.Text, "/Rect": [0, 0, 9, 9], "/Contents": "hidden words"}
    document.pages[0].Annots = [document.make_indirect(pikepdf.Dictionary(comment))]


def with_form(document):
    field = document.make_indirect(pikepdf.Dictionary(FT=pikepdf.Name.Tx, T="remarks", V="hidden words"))
    document.Root.AcroForm = pikepdf.Dictionary(Fields=[field])


@pytest.mark.parametrize("add", [with_attachment, with_comment, with_form])
def test_pdfium_hands_over_what_it_would_read_less_of(extract, add):
    add(document := pdf(BODY))

    assert "hidden words" in extract(saved(document), pdf_engine="pdfium").body


def test_pdfium_reads_a_plain_pdf_as_tika_does_and_without_it(rig, folder):
    info = {"Title": "Drill", "Author": "Fleet office", "Subject": "Safety", "Keywords": "boats", "Deck": "upper"}
    folder.write("/drill.pdf", saved(pdf(BODY, BODY, CreationDate="D:20260706090000Z", **info)))
    rig.add(folder, "fast", extraction={"pdf_engine": "pdfium", "fields": {"deck": "Deck"}})
    rig.add(folder, "usual", extraction={"fields": {"deck": "Deck"}})

    rig.sync("fast")
    assert rig.extractions == 0
    rig.sync("usual")

    fast, usual = (rig.files(name)["/drill.pdf"] for name in ("fast", "usual"))
    for name in ("body", "title", "author", "subject", "keywords", "page_count", "authored_at", "fields", "thumbnail"):
        assert fast[name] == usual[name]


def test_a_converter_of_ones_own_is_chosen_by_type_and_sees_no_secret(extract, monkeypatch):
    monkeypatch.setenv("A_SECRET", "hunter2")
    row = program("import os, sys; print(len(open(sys.argv[1]).read()), os.environ.get('A_SECRET'))")

    assert extract(DXF, converters=[row]).body == f"{len(DXF)} None"
    assert extract(b"a plain memo", converters=[row]).body == "a plain memo"


def test_what_a_converter_unpacks_is_read_but_no_link_is_followed(extract, tmp_path):
    (private := tmp_path / "private.txt").write_text("not for the index")
    row = program(f"import os; open('a.txt', 'w').write('unpacked words'); os.symlink('{private}', 'b')", gives="files")

    assert extract(DXF, converters=[row]).body.split() == ["a.txt", "unpacked", "words"]


@pytest.mark.parametrize(
    ("row", "status", "cause"),
    [
        (program("import time; time.sleep(600)"), "failed", "timeout"),
        (program("bytearray(2 * 10**9)"), "unsupported", "cannot read the file"),
        (program("import os; os.abort()"), "failed", "cannot read the file"),
        (program("while True: print('word ' * 1000)"), "truncated", "max_text_size"),
        (program("while True: open('f', 'a').write('x' * 99999)", gives="files"), "too_large", "unpacks to more"),
        (program("", command=["absent-program", "{file}"], package="its-package"), "unsupported", "its-package"),
    ],
)
def test_a_converter_that_misbehaves_is_stopped_and_named(extract, row, status, cause):
    timeout = "2s" if cause == "timeout" else "2m"

    content = extract(DXF, converters=[row], timeout=timeout, max_file_size="1MB", max_text_size="10KB")

    assert content.status == status
    assert cause in content.reason


def test_without_its_program_a_format_names_the_package(extract, corpus, monkeypatch):
    monkeypatch.setenv("PATH", "")
    packages = {"PEYNEVAL.WK1": "libwps-tools", "NEWSSLID.DOC": "antiword", "test-documents.cab": "cabextract"}
    for name, package in (packages | {"testWMV.wmv": "libimage-exiftool-perl"}).items():
        content = extract(corpus[name]["path"].read_bytes())

        assert (content.status, package in content.reason) == ("unsupported", True)


def photograph():
    (exif := Image.Exif()).get_ifd(0x8769)[0x829D] = 2.8  # The f-number.
    exif[0x0112] = 6  # To be turned to the right.
    return saved(picture("Harbour tariff").rotate(90, expand=True), "JPEG", exif=exif)


def illustrated():
    (document := docx.Document()).add_picture(io.BytesIO(saved(picture("Harbour tariff"), "PNG")))
    return saved(document)


@needs("tesseract")
@pytest.mark.parametrize(
    ("make", "modes"),
    [
        (lambda: saved(pdf(BODY, picture("Harbour tariff"))), {"scans", "all"}),
        (lambda: mail(scan=saved(pdf(picture("Harbour tariff")))), {"scans", "all"}),
        (
            lambda: saved(picture("One"), "TIFF", save_all=True, append_images=[picture("Harbour tariff")]),
            {"scans", "all"},
        ),
        (photograph, {"all"}),
        (illustrated, {"all"}),
    ],
)
def test_each_mode_of_ocr_reads_its_own_share(extract, make, modes):
    bodies = {mode: extract(make(), ocr=mode).body or "" for mode in ("none", "scans", "all")}

    assert {mode for mode, body in bodies.items() if "Harbour tariff" in body} == modes
    assert len({body.count("lifeboat") for body in bodies.values()}) == 1


@needs("tesseract")
def test_a_long_scan_gives_what_time_allows(extract, monkeypatch):
    recognize = Tika.recognize

    def and_then_time_is_up(*arguments, **options):
        monkeypatch.setattr("pipelines.extract.context.ExtractionContext.seconds_left", 0)
        return recognize(*arguments, **options)

    monkeypatch.setattr(Tika, "recognize", and_then_time_is_up)

    content = extract(saved(pdf(picture("Harbour tariff"), picture("Second sheet"))))

    assert (content.status, content.body) == ("truncated", "Harbour tariff")
    assert "page 2" in content.reason


@needs("tesseract")
def test_a_language_that_tesseract_lacks_stops_the_job_and_blames_no_file(rig, folder):
    rig.add(folder, extraction={"ocr_language": "eng+xyz"}).write("/scan.png", saved(picture("Harbour"), "PNG"))

    assert "tesseract-ocr-xyz" in rig.try_sync().error
    assert rig.statuses() == {"/scan.png": "pending"}


@needs("tesseract")
def test_attachments_that_share_a_name_are_all_read(extract):
    twice = mail(first=saved(pdf(picture("Harbour tariff"))), other=saved(pdf(picture("Second sheet"))))

    content = extract(twice.replace(b'"first"', b'"a.pdf"').replace(b'"other"', b'"a.pdf"'))

    assert (content.status, "Harbour tariff" in content.body, "Second sheet" in content.body) == ("ok", True, True)


def test_a_member_that_cannot_be_read_further_is_not_passed_over_in_silence(extract, tmp_path, monkeypatch):
    assert "password" in extract(zipped(drill=LOCKED_PDF)).reason
    monkeypatch.setattr("pipelines.extract.tika.pool.MAX_UNPACK_BYTES", 10)

    content = extract(zipped(ledger=database(tmp_path)))

    assert (content.status, "ledger" in content.reason) == ("truncated", True)


@pytest.mark.parametrize(
    "text",
    [
        "Put this in the <head> or <title> tag, and then <html> ends.",
        "name,page\nAnn <ann@example.com>,<html><body>hello",
        "From: a@example.com\nTo: b@example.com\nDate: Mon, 6 Jul 2026\nSubject: Memo\nno blank line before this",
    ],
)
def test_text_that_only_looks_like_a_page_or_a_mail_loses_nothing(extract, text):
    assert extract(text.encode()).body == text


@pytest.mark.parametrize("root", ["html", "meta", "body"])
def test_cdata_is_text(extract, root):
    content = extract(f'<?xml version="1.0"?><{root}><svg><title>Icon</title></svg><![CDATA[a < b]]></{root}>'.encode())

    assert ("a < b" in content.body, content.first("title")) == (True, None)
