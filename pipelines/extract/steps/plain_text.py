"""Reads plain text and web pages, and detects their encoding.

Tika judges such a file by its first few kilobytes. It takes many encodings for binary, and confuses text with HTML.
"""

import io
import math
import re
import threading
from typing import IO

import chardet

from pipelines.extract.context import ExtractionContext
from pipelines.extract.result import ParseResult
from pipelines.extract.text import cut, one_line
from pipelines.extract.tika import response
from pipelines.parsers import padding
from pipelines.parsers.markup import web_pages

WEB_PAGES = ("text/html", "application/xhtml+xml")
TEXT_PARSER = "org.apache.tika.parser.csv.TextAndCSVParser"
BEGINS_AS_HTML = re.compile(r"[\s\ufeff]*(?:(?:<[?!][^<]*)*<html|<(?:head|body|title|meta))[\s>]", re.IGNORECASE)
TEXT_BASED_TYPES = re.compile("^text/|^message/|xml|pdf|rtf|postscript|mbox")
BLANK_LINE = re.compile(rb"\n\r?\n")
HEAD_SIZE = 4096
COLOUR_CODE = re.compile(rb"\x1b\[[0-9;]*[mK]")  # In a saved log it would stick to the next word.
# A short text fits one of these by chance more often than it is written in one.
RARE_ENCODINGS = (
    "cp720",
    "cp856",
    "cp860",
    "cp861",
    "cp862",
    "cp863",
    "cp864",
    "cp869",
    "cp1006",
    "hp-roman8",
    "ptcp154",
)
MAX_TITLE_BYTES = 70
LANGUAGE_SAMPLE = range(200, 1000)

_chardet_lock = threading.Lock()  # Without it, each of the first threads loads 25 MB of models for itself.


def is_plain(result: ParseResult) -> bool:
    """Whether Tika took the file for plain text, or for binary, which may be text in an encoding that it lacks."""
    return result.mime_type == response.BINARY or TEXT_PARSER in result.properties.get("X-TIKA:Parsed-By", [])


def read(context: ExtractionContext, file: IO[bytes], start: bytes, result: ParseResult) -> ParseResult | None:
    """Read a file as plain text or as a web page. None if it is neither, so that Tika's result stands."""
    is_web_page = result.mime_type in WEB_PAGES or (
        result.mime_type == "application/xml" and BEGINS_AS_HTML.match(start.decode(errors="ignore"))
    )
    is_text = is_web_page or is_plain(result)
    if not (is_text or _may_be_mistyped(result, start)):
        return None
    # Styles and inline pictures can fill the first megabytes of a page.
    limit = math.inf if is_web_page else context.settings.max_encoded_size
    data, was_cut = _beginning(context, file, limit)
    if (text := decode(data, only_as_utf8=not is_text)) is None:
        return None
    # Tika takes any text with a tag near its start for HTML, and no HTML in UTF-16.
    is_markup = text.lstrip("\ufeff \t\r\n").startswith("<") or text.rstrip()[-7:].lower() == "</html>"
    if is_markup and (is_web_page or BEGINS_AS_HTML.match(text[:HEAD_SIZE])):
        result = _as_web_page(context, text, "application/xhtml+xml" if "xml" in result.mime_type else "text/html")
    else:
        mime_type = result.mime_type if is_plain(result) and result.mime_type != response.BINARY else "text/plain"
        result = ParseResult(mime_type, text, lead=None if text.startswith("BEGIN:V") else first_line(text))
    if was_cut:
        context.mark_text_cut(result)
    return result


def decode(data: bytes, *, only_as_utf8: bool = False) -> str | None:
    """Decode bytes in the encoding that they seem to have. None if they are not text."""
    unpadded = data.rstrip(b"\0\x1a")  # DOS programs fill the last block. In UTF-16 a zero is half a character.
    is_padded = 0 < len(unpadded) < len(data) - 1 and b"\0" not in unpadded
    data = COLOUR_CODE.sub(b"", unpadded if is_padded else data)
    with _chardet_lock:
        encoding = chardet.detect(data, max_bytes=len(data) + 1, exclude_encodings=RARE_ENCODINGS)["encoding"]
    if not encoding or (only_as_utf8 and encoding not in ("ascii", "utf-8")):
        return None
    return data.decode(encoding, "replace")


def first_line(text: str) -> str | None:
    """The first line with a letter or digit, cut to serve as a title. A row of dashes or a lone bracket is skipped."""
    line = re.search(r"[^\r\n]{0,70}?[^\W_][^\r\n]{0,1000}", text[:10_000])
    title = cut(one_line(line[0]), MAX_TITLE_BYTES).rstrip() if line else ""
    return title if len(title) > 1 else None


def language_of(text: str) -> str | None:
    """Guess a text's two-letter language code. None unless both halves of its beginning give the same."""
    sample = one_line(text[: 2 * LANGUAGE_SAMPLE.stop])[: LANGUAGE_SAMPLE.stop]
    if sum(map(str.isalpha, sample)) < LANGUAGE_SAMPLE.start:
        return None
    middle = len(sample) // 2
    with _chardet_lock:
        first, second = (chardet.detect(half.encode())["language"] for half in (sample[:middle], sample[middle:]))
    return first if first and first == second and len(first) == 2 else None


def _beginning(context: ExtractionContext, file: IO[bytes], limit: float) -> tuple[bytes, bool]:
    """Return up to `limit` bytes, and whether there are more. A file that may not fit loses its padding first."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    if size <= context.settings.max_text_size:
        return file.read(), False
    data = bytearray()
    for chunk in padding.unpadded_text(file):
        data += chunk
        if len(data) > limit:
            return bytes(data[: int(limit)]), True
    return bytes(data), False


def _may_be_mistyped(result: ParseResult, start: bytes) -> bool:
    """Whether a file that gave no text may be plain text that Tika took for something else.

    A list that begins "MZ," has the first bytes of a program, and a memo can begin as a mail does.
    """
    if result.has_text():
        return False
    if result.mime_type == "message/rfc822":
        return not BLANK_LINE.search(start.rstrip()) and len(start) < HEAD_SIZE
    if result.mime_type == "application/pdf":
        return not start.lstrip().startswith(b"%PDF-")
    return not TEXT_BASED_TYPES.search(result.mime_type)


def _as_web_page(context: ExtractionContext, markup: str, mime_type: str) -> ParseResult:
    page = context.sandboxed(web_pages.read, markup, context.settings.max_characters)
    headings = [heading for level in sorted(web_pages.HEADINGS) for heading in page.properties.get(level, [])]
    result = ParseResult(mime_type, page.text, properties=page.properties, headings=headings)
    if page.was_cut:
        context.mark_text_cut(result)
    return result
