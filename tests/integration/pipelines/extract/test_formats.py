"""Formats that need more than Tika's first pass."""

import io
import zipfile
from datetime import date

import docx
import openpyxl
import pikepdf
import pptx
import pytest

from tests.support.files import PDF_LINES, database, mail, pdf, saved, zipped

RUSSIAN = "Отчёт о продажах за третий квартал готов, просим ознакомиться до пятницы."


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


def with_attachment(document):
    document.attachments["note.txt"] = b"hidden words"


def with_comment(document):
    comment = {"/Subtype": pikepdf.Name.Text, "/Rect": [0, 0, 9, 9], "/Contents": "hidden words"}
    document.pages[0].Annots = [document.make_indirect(pikepdf.Dictionary(comment))]


def with_associated_file(document):
    document.Root.AF = [pikepdf.AttachedFileSpec(document, b"hidden words", filename="a.txt").obj]


def with_form(document):
    field = document.make_indirect(pikepdf.Dictionary(FT=pikepdf.Name.Tx, T="remarks", V="hidden words"))
    document.Root.AcroForm = pikepdf.Dictionary(Fields=[field])


@pytest.mark.parametrize("add", [with_attachment, with_associated_file, with_comment, with_form])
def test_pdfium_leaves_attachments_comments_and_forms_to_tika(extract, add):
    add(document := pdf(PDF_LINES))

    assert "hidden words" in extract(saved(document), pdf_engine="pdfium").body


@pytest.mark.proxy("tika")
def test_pdfium_reads_a_plain_pdf_as_tika_does_and_without_it(rig, folder):
    info = {"Title": "Drill", "Author": "Fleet office", "Subject": "Safety", "Keywords": "boats", "Deck": "upper"}
    document = pdf(PDF_LINES, PDF_LINES, CreationDate="D:20260706090000Z'", Creator="Writer", **info)
    folder.write("/drill.pdf", saved(document))
    fields = {"deck": "Deck", "made": "pdf:docinfo:created", "by": "pdf:docinfo:creator_tool"}
    rig.add(folder, "fast", extraction={"fields": fields})
    rig.add(folder, "usual", extraction={"pdf_engine": "tika", "fields": fields})

    rig.sync("fast")
    assert rig.extractions == 0
    rig.sync("usual")

    fast, usual = (rig.files(name)["/drill.pdf"] for name in ("fast", "usual"))
    for name in ("body", "title", "author", "subject", "keywords", "page_count", "authored_at", "fields", "thumbnail"):
        assert fast[name] == usual[name]
    assert fast["fields"].keys() == fields.keys()


def test_pdfium_takes_properties_from_xmp_unless_they_are_empty_there(extract):
    document = pdf(PDF_LINES, Author="Fleet office")
    document.docinfo.Team, document.docinfo.Deck = pikepdf.Name.Legal, 5
    with document.open_metadata(set_pikepdf_as_editor=False, update_docinfo=False) as xmp:
        xmp.update({"xmp:ModifyDate": "2026-07-07T09:00:00Z", "dc:creator": [""]})

    content = extract(saved(document))

    names = ("author", "revised_at", "pdf:docinfo:custom:Team", "pdf:docinfo:custom:Deck")
    assert list(map(content.first, names)) == ["Fleet office", "2026-07-07T09:00:00+00:00", "Legal", "5"]


def test_a_member_that_tika_cannot_unpack_is_reported(extract, tmp_path, monkeypatch):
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
