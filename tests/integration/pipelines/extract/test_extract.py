"""The type, text and status of ordinary files."""

import random

import pytest

from docferry.cli.commands.setup.demo import SAMPLES
from tests.support.files import zipped

PDF = (SAMPLES / "fleet/inspection.pdf").read_bytes()
GERMAN = "Die Größe der Übersicht für das Büro ändert sich. Café crème – 5 €."
RUSSIAN = "Отчёт о продажах за третий квартал готов, просим ознакомиться до пятницы."
JAPANESE = "来週の会議では、全文検索の導入について話し合います。"


@pytest.mark.parametrize(
    ("sample", "mime_type", "title", "author", "words"),
    [
        ("fleet/inspection.pdf", "application/pdf", "Safety inspection", "Fleet office", "upper deck"),
        (
            "fleet/maintenance_plan.docx",
            "wordprocessingml.document",
            "Winter maintenance plan",
            "Fleet office",
            "dry dock",
        ),
        ("office/YearlyBudget.xlsx", "spreadsheetml.sheet", "Yearly budget", "Accounts office", "Harbour dues"),
        ("timetable.html", "text/html", "Summer timetable", None, "Bicycles travel free"),
    ],
)
def test_type_title_author_and_body_come_from_the_content(extract, sample, mime_type, title, author, words):
    content = extract((SAMPLES / sample).read_bytes())

    assert (content.status, content.first("title"), content.first("author")) == ("ok", title, author)
    assert content.mime_type.endswith(mime_type)
    assert words in content.body


def test_an_attachment_gives_its_words_but_not_its_title_or_author(extract):
    content = extract(zipped(member=PDF))

    assert (content.mime_type, content.first("title"), content.first("author")) == ("application/zip", None, None)
    assert all(words in content.body for words in ("member", "Safety inspection", "upper deck"))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((GERMAN, encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        *((RUSSIAN, encoding) for encoding in ("cp1251", "koi8-r")),
        *((JAPANESE, encoding) for encoding in ("shift_jis", "euc-jp")),
        pytest.param("plain words " * 30_000 + GERMAN, "utf-8", id="accents only at the end"),
    ],
)
def test_plain_text_reads_the_same_in_any_encoding(extract, text, encoding):
    content = extract(text.encode(encoding))

    assert (content.status, content.mime_type, content.body) == ("ok", "text/plain", text)


def test_accents_are_composed_and_control_characters_removed(extract):
    assert extract("Cafe\u0301 co\xadoperate\x1b[2J".encode("utf-8-sig")).body == "Café cooperate [2J"


def test_the_padding_of_a_dos_file_is_no_part_of_it(extract):
    assert extract(b"an old memo\r\n\x1a" + bytes(100)).body == "an old memo"


def test_a_coloured_log_reads_as_a_plain_one(extract):
    assert extract(b"\x1b[1;32mpassed\x1b[0m\n" * 3).body == "passed\npassed\npassed"


@pytest.mark.parametrize("wrap", [str.encode, lambda text: f"<!doctype html><meta charset=utf-8><p>{text}".encode()])
def test_text_is_cut_only_past_the_limit_and_between_characters(extract, wrap):
    fits, cut = (extract(wrap(JAPANESE * times), max_text_size=len(JAPANESE.encode()) + 2) for times in (1, 1000))

    assert (fits.status, fits.body) == ("ok", JAPANESE)
    assert (cut.status, cut.body) == ("truncated", JAPANESE)
    assert "max_text_size" in cut.reason


def test_a_limit_that_is_met_inside_an_archive_is_reported(extract):
    content = extract(zipped(first="word " * 100_000, second="more"), max_text_size="10KB")

    assert content.status == "truncated"
    assert 9_000 < len(content.body) <= 10_000


@pytest.mark.parametrize(
    ("data", "status"),
    [
        pytest.param((SAMPLES / "office/salaries.pdf").read_bytes(), "encrypted", id="password"),
        pytest.param(b"%PDF-1.4\nand then nothing that belongs in one", "failed", id="damaged"),
        pytest.param(random.Random(1).randbytes(5000), "unsupported", id="noise"),
        pytest.param(b"<html><title>Only a title</title><img src=scan.png></html>", "empty", id="title alone"),
        pytest.param(b" \r\n\t ", "empty", id="blank"),
    ],
)
def test_a_file_with_no_text_says_why(extract, data, status):
    content = extract(data)

    assert (content.status, content.body) == (status, None)
    assert "\n" not in content.reason


def test_what_comes_before_damage_is_kept(extract):
    content = extract(b'<?xml version="1.0"?><a><b>sound words</b><c></a>')

    assert (content.status, content.body) == ("truncated", "sound words")


@pytest.mark.parametrize("start", ["MZ,Mozambique", "P1 incidents", "CWS contract", "ID3,name", "BZh9 is"])
def test_text_that_begins_like_another_format_is_text(extract, start):
    content = extract(f"{start}, and more words\nin a second line\n".encode())

    assert (content.status, content.mime_type) == ("ok", "text/plain")
    assert content.body.startswith(start)


def test_countless_members_are_cut_and_said_to_be(extract, monkeypatch):
    monkeypatch.setattr("pipelines.extract.tika.pool.MAX_MEMBERS", 5)

    content = extract(zipped(**{f"member{number}": f"word{number}" for number in range(20)}))

    assert content.status == "truncated"
    assert "word3" in content.body
    assert "word19" not in content.body
