"""Reads plain text, JSON and web pages.

Tika judges such a file by its first few kilobytes. It takes many encodings for binary, and confuses text with HTML.
"""

import io
import math
import re
from contextlib import suppress
from typing import IO

from pipelines.extract.context import ExtractionContext
from pipelines.extract.result import ParseResult
from pipelines.extract.text import decoding, first_line, hyphens
from pipelines.extract.tika import response
from pipelines.parsers import Unreadable, padding
from pipelines.parsers.markup import json_text, web_pages

TEXT = "text/plain"
WEB_PAGES = ("text/html", "application/xhtml+xml")
TEXT_PARSER = "org.apache.tika.parser.csv.TextAndCSVParser"
BEGINS_AS_HTML = re.compile(r"[\s\ufeff]*(?:(?:<[?!][^<]*)*<html|<(?:head|body|title|meta))[\s>]", re.IGNORECASE)
TEXT_BASED_TYPES = re.compile("^text/|^message/|xml|pdf|rtf|postscript|mbox")
BLANK_LINE = re.compile(rb"\n\r?\n")
HEAD_SIZE = 4096
COLOUR_CODE = re.compile(rb"\x1b\[[0-9;]*[mK]")  # In a saved log it would stick to the next word.
BEGINS_WITH_TAG = re.compile(rb"(?:\xef\xbb\xbf)?\s*<")
MAX_STRAY_BYTES = 5


def is_plain(result: ParseResult) -> bool:
    """Whether Tika took the file for plain text, or for binary, which may be text in an encoding that it lacks."""
    return result.mime_type == response.BINARY or TEXT_PARSER in result.properties.get("X-TIKA:Parsed-By", [])


def read(context: ExtractionContext, file: IO[bytes], start: bytes, result: ParseResult) -> ParseResult | None:
    """Read a file as plain text or as a web page. None if it is neither, so that Tika's result stands."""
    is_web_page = result.mime_type in WEB_PAGES or (
        (is_plain(result) or result.mime_type == "application/xml")
        and BEGINS_AS_HTML.match(start.decode(errors="ignore"))
    )
    is_text = is_web_page or is_plain(result)
    if not (is_text or _may_be_mistyped(result, start)):
        return None
    # Styles and inline pictures can fill the first megabytes of a page.
    limit = math.inf if is_web_page else context.settings.max_encoded_size
    data, was_cut = _beginning(context, file, limit)
    decoded = decoding.decode_page(data) if is_web_page and BEGINS_WITH_TAG.match(data) else decode(data)
    if not decoded or (decoded.is_guess and not is_text):
        return None
    text = decoded.text
    # Tika takes any text with a tag near its start for HTML, and no HTML in UTF-16.
    is_markup = text.lstrip("\ufeff \t\r\n").startswith("<") or text.rstrip()[-7:].lower() == "</html>"
    if is_markup and (is_web_page or BEGINS_AS_HTML.match(text[:HEAD_SIZE])):
        result = _as_web_page(context, text, "application/xhtml+xml" if "xml" in result.mime_type else "text/html")
    elif looks_like_json(text) and (as_json := _as_json(context, file)):
        return as_json
    else:
        result = _as_text(text, result.mime_type if is_plain(result) and result.mime_type != response.BINARY else TEXT)
    if was_cut:
        context.mark_text_cut(result)
    _report_charset(decoded, result)
    return result


def decode(data: bytes) -> decoding.Decoded | None:
    """Decode a text file, without the control codes that are no part of its text. None if it is not text."""
    unpadded = data.rstrip(b"\0\x1a")  # DOS programs fill the last block. In UTF-16 a zero is half a character.
    is_padded = 0 < len(unpadded) < len(data) - 1 and b"\0" not in unpadded
    return decoding.decode(COLOUR_CODE.sub(b"", unpadded if is_padded else data))


def looks_like_json(text: str) -> bool:
    return bool(json_text.BEGINS_AS_JSON.match(text[:HEAD_SIZE]))


def _report_charset(decoded: decoding.Decoded, result: ParseResult) -> None:
    """Say in the reason if the character set was a guess, or if the one that a page declares does not fit it."""
    if decoded.is_guess:
        result.note = f"Its character set was guessed to be {decoded.charset}."
    elif decoded.is_declared and (lost := result.text.count("\ufffd")):
        reason = f"It declares the character set {decoded.charset}, in which {lost:,} of its characters cannot be read."
        if lost > MAX_STRAY_BYTES:
            result.mark_truncated(reason)
        else:
            result.note = reason


def _as_text(text: str, mime_type: str) -> ParseResult:
    if looks_like_json(text):
        return ParseResult(mime_type, json_text.unescaped(text))
    # In a table, a hyphen at the end of a row has nothing to do with the next row.
    body = hyphens.rejoined(text) if mime_type == TEXT else text
    return ParseResult(mime_type, body, lead=first_line.title_of(text))


def _as_json(context: ExtractionContext, file: IO[bytes]) -> ParseResult | None:
    """Read a file as JSON. None if it is not valid, or too large to parse."""
    with suppress(Unreadable):
        if document := context.sandboxed(json_text.read, file, context.settings.max_characters):
            return context.check_text_limit(ParseResult(document.mime_type, document.text, lead=document.title))
    return None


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
