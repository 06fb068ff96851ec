"""Prose is read without Tika, and gives just what it would give with it."""

import re

import pytest

from pipelines.extract.text import prose

PROSE = [
    "Minutes of the meeting\n\nWe agreed, at last, on a date.\nIt is in May.\nAll will come.\n",
    "\ufeff# Notes\r\n\r\nA well-\r\nknown fact: 3 < 4.\r\n",
    "Привет мир",
    "会议记录\n下周继续",
    "Long text\n" + "é word " * 10_000,
]
OTHER = [
    "name,city\nAnn,Oslo\nBob,Rome\n",
    "name;city\nAnn;Oslo\n",
    "name\tcity\nAnn\tOslo\n",
    "Subject: Lunch\nFrom: ann@example.com\n\nAt noon",
    "From ann Mon Jan 1 00:00:00 2024\nSubject: Lunch\n\nAt noon",
    "Saved page\n<html><body>text</body></html>",
    "BEGIN:VCARD\nFN:Ann\nEND:VCARD",
    "junk\n%PDF-1.4\n",
    "#!/bin/sh\necho hello",
    "text\0with a zero",
]


@pytest.mark.parametrize("text", [*PROSE, *OTHER], ids=range(len(PROSE) + len(OTHER)))
def test_the_result_is_the_same_with_and_without_tika(extract, monkeypatch, text):
    assert prose.is_prose(text.encode()[: prose.HEAD_SIZE]) == (text in PROSE)
    directly = extract(text.encode())

    monkeypatch.setattr(prose, "BEGINS_AS_PROSE", re.compile("(?!)"))
    assert directly == extract(text.encode())


def test_prose_is_read_while_tika_is_down(extract, monkeypatch):
    monkeypatch.delattr("pipelines.extract.tika.pool.Tika.parse")

    assert extract(b"Minutes of the meeting").body == "Minutes of the meeting"
