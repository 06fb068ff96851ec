"""Text that a person sees in a file, but that a parser alone would lose."""

import io
import json
import zipfile
from datetime import date

import docx
import openpyxl
import pikepdf
import pytest

from tests.support import iwork
from tests.support.files import PDF_LINES, mail, needs, pdf, picture, saved, zipped

ENGINES = pytest.mark.parametrize("engine", ["tika", "pdfium"])
STAMP = "Signed electronically, envelope 0A1B2C3D-1111-2222-3333-444455556666"


def drawn(operators):
    document = pdf([])
    document.pages[0].Contents = document.make_stream(operators.encode())
    return document


def with_glyphs(document, glyphs):
    """Make the font of a PDF's first page say that its codes stand for these texts."""
    pairs = "".join(f"<{code:02X}> <{text.encode('utf-16-be').hex()}>\n" for code, text in glyphs.items())
    table = f"begincmap 1 begincodespacerange <00> <FF> endcodespacerange {len(glyphs)} beginbfchar\n{pairs}"
    document.pages[0].Resources.Font.F.ToUnicode = document.make_stream(f"{table}endbfchar endcmap".encode())
    return saved(document)


def garbled():
    glyphs = {code: chr(0xE000 + code) for code in range(33, 127)}
    return with_glyphs(pdf([(20, "Harbour tariff for the coming winter season"), *PDF_LINES]), glyphs)


def stamped(*pictures, mode=0):
    document = pdf(*pictures)
    stamp = drawn(f"BT /F 14 Tf {mode} Tr 20 770 Td ({STAMP}) Tj ET")
    for page in document.pages:
        page.add_overlay(stamp.pages[0])
    return saved(document)


@ENGINES
def test_a_word_that_is_hyphenated_at_the_end_of_a_line_is_rejoined(extract, engine):
    lines = ("We ask for reim-", "bursement by a third-", "party insurer.")
    data = saved(drawn(f"BT /F 11 Tf 13 TL 50 700 Td {' '.join(f'({line}) Tj T*' for line in lines)} ET"))

    for content in (extract(data, pdf_engine=engine), extract(mail(claim=data), pdf_engine=engine)):
        assert "We ask for reimbursement by a third-party insurer." in content.body


@ENGINES
def test_an_accent_joins_the_letter_that_it_is_drawn_over_and_no_other(extract, engine):
    page = drawn("BT /F 12 Tf 50 700 Td [(xx Jos) -60 (') 260 (e says it's fine)] TJ ET")

    content = extract(with_glyphs(page, {ord("'"): "´", ord("x"): "𝑥"}), pdf_engine=engine)

    assert content.body == "𝑥𝑥 José says it´s fine"


@ENGINES
def test_the_address_of_a_link_is_read(extract, engine):
    document = pdf(PDF_LINES)
    action = pikepdf.Dictionary(S=pikepdf.Name.URI, URI="https://tides.example.com/")
    document.pages[0].Annots = [pikepdf.Dictionary(Subtype=pikepdf.Name.Link, Rect=[0, 0, 9, 9], A=action)]

    assert "https://tides.example.com/" in extract(saved(document), pdf_engine=engine).body


@needs("tesseract")
def test_ocr_rejoins_a_hyphenated_word(extract):
    page = picture("We ask for reim-")
    page.paste(picture("bursement of costs").crop((0, 60, 1200, 140)), (0, 120))

    assert "reimbursement" in extract(saved(page, "PNG")).body


@ENGINES
@pytest.mark.parametrize("pieces", [list("BALANCE"), ["BALANCE"]], ids=["by letter", "by word"])
def test_overprinted_bold_is_read_once(extract, engine, pieces):
    places = ((50 + 8 * column + shift, piece) for column, piece in enumerate(pieces) for shift in (0, 0.3))
    data = saved(drawn(" ".join(f"BT /F 12 Tf {x} 700 Td ({piece}) Tj ET" for x, piece in places)))

    assert extract(data, pdf_engine=engine).body == "BALANCE"
    assert extract(zipped(bill=data)).body.split() == ["bill", "BALANCE"]


@ENGINES
def test_the_letters_of_an_arabic_ligature_stay_in_order(extract, engine):
    data = with_glyphs(pdf([(24, "EDCBA")]), dict(zip(b"ABCDE", ["ا", "ل", "س", "لا", "م"], strict=True)))

    content = extract(data, pdf_engine=engine)

    assert (content.body, content.lead) == ("السلام", "السلام")


@needs("tesseract")
@ENGINES
@pytest.mark.parametrize("make", [garbled, lambda: stamped(picture("Harbour tariff"))], ids=["garbled", "stamped"])
def test_a_page_whose_text_layer_is_not_its_text_gets_ocr(extract, make, engine):
    content = extract(make(), pdf_engine=engine)

    assert (content.status, "Harbour tariff" in content.body) == ("ok", True)
    assert not any("\ue000" <= letter <= "\uf8ff" for letter in content.body + (content.lead or ""))


@pytest.mark.parametrize(
    ("make", "status"),
    [
        (garbled, "empty"),
        (lambda: stamped(picture("Harbour tariff")), "truncated"),
        (lambda: saved(pdf(PDF_LINES, picture("Harbour tariff"))), "truncated"),
        (lambda: mail(scan=stamped(picture("Harbour tariff"))), "truncated"),
        (lambda: zipped(scan=saved(picture("Harbour tariff").resize((900, 900)), "PNG")), "truncated"),
    ],
)
def test_a_scan_that_ocr_did_not_read_is_not_ok_and_waits_for_ocr(extract, make, status):
    content = extract(make(), ocr="none")

    assert (content.status, "`ocr` is set to none" in content.reason) == (status, True)
    assert "ocr_of_scans=off" in content.conditions


def test_neither_a_searchable_scan_nor_a_background_counts_as_missing_text(extract):
    searchable, slides = stamped(picture("Harbour tariff"), mode=3), stamped(picture("Theme"), picture("Theme"))

    assert [extract(data, ocr="none").status for data in (searchable, slides)] == ["ok", "ok"]


def test_a_comment_is_not_glued_to_its_table_cell(extract):
    run = (document := docx.Document()).add_table(1, 1).cell(0, 0).paragraphs[0].add_run("Pilotage")
    run.bold = True
    document.add_comment(run, "Check this")

    assert extract(saved(document)).body.split() == ["Pilotage", "Check", "this"]


@pytest.mark.parametrize(
    ("value", "shown_as", "added"),
    [
        (date(2024, 11, 5), "mm-dd-yy", ["2024-11-05"]),
        (date(2024, 11, 5), "d-mmm", ["2024-11-05"]),
        (date(2024, 11, 5), "yyyy-mm-dd", []),
        (1830.25, "#,##0", ["1830.25"]),
        (1830.25, "#,##0.00", []),
        (5012345678900, "0.00E+00", ["5012345678900"]),
        (1 / 3, "0.0", []),
    ],
)
def test_a_cell_also_gives_the_value_that_its_format_hides(extract, value, shown_as, added):
    cell = (book := openpyxl.Workbook()).active["A1"]
    cell.value, cell.number_format = value, shown_as

    content = extract(saved(book))

    assert (content.body.split()[2:], content.lead) == (added, None)
    assert all(one in extract(mail(sheet=saved(book))).body for one in added)


@pytest.mark.parametrize(
    ("make", "kind", "body"),
    [
        (iwork.pages, "pages", "Crème for the galley\na comment"),
        (iwork.keynote, "keynote", "Crème for the galley"),
        (iwork.numbers, "numbers", "Suppliers\nOrders\nCrème for the galley\t-48250.75\t2025-03-14"),
    ],
)
def test_current_iwork_files_are_read(extract, make, kind, body):
    content = extract(data := make("Crème for the galley"))

    assert (content.status, content.mime_type, content.body) == ("ok", f"application/vnd.apple.{kind}", body)
    assert body in extract(mail(attached=data)).body
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        parts = {name: package.read(name) for name in package.namelist()}
    for bundle in (parts, {"Index.zip": data}):
        assert extract(zipped(**{f"Stores.key/{name}": part for name, part in bundle.items()})).body == body


@pytest.mark.parametrize(
    ("data", "status"),
    [
        (iwork.numbers("rope", old_layout=True), "truncated"),
        (zipped(**{"Index/Document.iwa": b"\0\5\0\0wrong"}), "failed"),
        (zipped(**{"Index/Document.iwa": b"secret", ".iwpv2": b"key"}), "encrypted"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_iwork_file_that_cannot_be_read_in_full_says_so(extract, data, status):
    assert extract(data).status == status


NOTE = {"note": "Agenda\nZürich", "fees": [1.50, {"paid": True}]}
OUTPUTS = [{"text": ["4 boats\n"]}, {"data": {"image/png": "QUJD", "text/plain": ["a figure"]}}]
CELLS = [{"cell_type": "markdown", "source": ["# Tides\n", "Zürich"]}, {"source": "count()", "outputs": OUTPUTS}]


@pytest.mark.parametrize(
    ("text", "body", "lead"),
    [
        (json.dumps(NOTE, indent=1), "note: Agenda\nZürich\nfees:\n1.5\npaid: true", None),
        ('[[Link]] to "C:\\new"', '[[Link]] to "C:\\new"', '[[Link]] to "C:\\new"'),
        ('[7, "Z\\u00fcrich"]', "7\nZürich", None),
        (json.dumps({"title": "Café"}), "title: Café", "Café"),
        ('{"a": "Z\\u00fcrich"}\n{"a": "Gen\\u00e8ve"}\n', "a: Zürich\na: Genève", None),
        ('// Ports\n{"a": "Z\\u00fcrich", "b": "cut o', '// Ports\n{"a": "Zürich", "b": "cut o', None),
        (json.dumps({"cells": CELLS, "nbformat": 4}), "# Tides\nZürich\ncount()\n4 boats\n\na figure", "Tides"),
    ],
)
def test_json_and_notebooks_give_their_text(extract, text, body, lead):
    content = extract(text.encode())

    assert (content.status, content.body, content.lead) == ("ok", body, lead)
    assert body in extract(zipped(member=text)).body


@pytest.mark.parametrize(
    ("data", "status", "words", "reason"),
    [
        ("<meta charset=utf-8><p>Genève ".encode() + b"\x92", "ok", "Genève", "utf-8"),
        ("<meta charset=windows-1250><p>Łódź".encode("cp1250"), "ok", "Łódź", "in full"),
        ("<meta charset=utf-8><p>Port Новороссийск".encode("cp1251"), "truncated", "Port", "utf-8"),
        ("<html><p>Порт закрыт до пятницы".encode("cp1251"), "ok", "закрыт", "guessed to be cp1251"),
        ("Порт закрыт до пятницы".encode("cp1251"), "ok", "закрыт", "guessed to be Windows-1251"),
    ],
)
def test_a_declared_character_set_is_used_and_a_guessed_one_is_named(extract, data, status, words, reason):
    content = extract(data)

    assert (content.status, words in content.body, reason in content.reason) == (status, True, True), content
