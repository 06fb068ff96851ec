"""The text and structure in Tika's XHTML. A program wrote that, so its tags are regular even where it is cut off."""

import html
import re

TAG = re.compile(r"<[^>]*>")
END_OF_BLOCK = re.compile(r"</(?:h[1-6]|p|div|li|table|tr)>(?!\n)|<br ?/>")
HEADING = re.compile(r"<h[1-6]\b[^>]*(?<!/)>(.{1,1000}?)</h[1-6]>", re.DOTALL)
FIRST_SHEET = re.compile(r'\s*<div[^>]*?(?: name="([^"]+)"|><(?:h1|div)>([^<]+)<)')


def body_of(document: str) -> str:
    return document.partition("<body>")[2]


def text_of(markup: str) -> str:
    return html.unescape(TAG.sub("", END_OF_BLOCK.sub("\n", markup)))


def headings_of(markup: str) -> list[str]:
    return [text_of(heading) for heading in HEADING.findall(markup)]


def first_sheet_of(markup: str) -> str | None:
    return html.unescape(found[1] or found[2]) if (found := FIRST_SHEET.match(markup)) else None
