"""White space and empty cells must not use up `max_text_size`."""

import docx
import openpyxl
import pytest
from openpyxl.comments import Comment

from tests.support.files import saved, zipped

ROWS = range(1, 101)
ODF = "urn:oasis:names:tc:opendocument:xmlns"


def lines(gap):
    return "".join(f"left{row}{gap}right{row}\n" for row in ROWS)


def xlsx():
    sheet = (book := openpyxl.Workbook()).active
    for row in ROWS:
        sheet[f"A{row}"], sheet[f"XFD{row}"] = f"left{row}", f"right{row}"
    sheet["XFD2"].comment = Comment("A remark", "Ann")
    return saved(book)


def ods():
    def cell(text):
        return f"<table:table-cell><text:p>{text}</text:p></table:table-cell>"

    gap = "<table:table-cell/>" * 500
    rows = "".join(f"<table:table-row>{cell(f'left{n}')}{gap}{cell(f'right{n}')}</table:table-row>" for n in ROWS)
    names = " ".join(f'xmlns:{name}="{ODF}:{name}:1.0"' for name in ("office", "table", "text"))
    body = f"<office:body><office:spreadsheet><table:table>{rows}</table:table></office:spreadsheet></office:body>"
    content = f"<office:document-content {names}>{body}</office:document-content>"
    return zipped(mimetype=b"application/vnd.oasis.opendocument.spreadsheet", **{"content.xml": content.encode()})


def word():
    (document := docx.Document()).add_paragraph(lines(" " * 1000))
    return saved(document)


FILES = {
    "xlsx": xlsx,
    "xlsx in a zip": lambda: zipped(**{"wide.xlsx": xlsx()}),
    "ods": ods,
    "docx": word,
    "csv": lambda: lines("," * 2000).encode(),
    "tsv in UTF-16": lambda: lines("\t" * 2000).encode("utf-16"),
    "text": lambda: lines(" " * 2000).encode(),
    "text with wide spaces": lambda: lines("\N{IDEOGRAPHIC SPACE}" * 60).encode(),
    "html": lambda: f"<html><pre>{lines(' ' * 2000)}</pre></html>".encode(),
    "xml": lambda: f'<?xml version="1.0"?><a>{lines(" " * 2000)}</a>'.encode(),
}


@pytest.mark.parametrize("kind", FILES)
def test_padding_costs_no_words(extract, kind):
    content = extract(FILES[kind](), max_text_size=10_000)

    assert content.status == "ok"
    assert set(lines(" ").split()) <= set(content.body.replace(",", " ").split())
    assert ("A remark" in content.body) == ("xlsx" in kind)


@pytest.mark.parametrize("kind", ["xlsx", "csv"])
def test_words_past_the_limit_are_still_cut(extract, kind):
    content = extract(FILES[kind](), max_text_size=500)

    assert (content.status, len(content.body) <= 500, "right20" in content.body) == ("truncated", True, True)
