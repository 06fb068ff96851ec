"""The first step: parses a file with Tika, or with a parser of ours that does better on its format."""

import html
import re
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import IO

from pipelines.extract.context import ExtractionContext
from pipelines.extract.fields import XPATH
from pipelines.extract.result import ParseResult, Problem
from pipelines.extract.steps import plain_text
from pipelines.extract.text import prose, text_layer
from pipelines.extract.tika import response
from pipelines.parsers import Unreadable, padding
from pipelines.parsers.markup import xpaths
from pipelines.parsers.office import cell_values, dca, iwork, rewrites, sqlite
from pipelines.parsers.pdf import text as pdf_text

XML = re.compile(r"[/+]xml$")
NUMBER = re.compile(r"\d[\d.]*(?:-\d\d-\d\d)?")
OLD_TABLES = "The numbers and dates in its tables were not read. Save it again with a current version of its program."
FIRST_TABLE = re.compile(rb'<table:table\s[^<>]{0,1000}?table:name="([^"<]{1,1000})"')
MAX_STYLES_SIZE = 5_000_000  # The styles come before the first sheet, so this much is searched for its name.


def parse(context: ExtractionContext, file: IO[bytes], depth: int) -> ParseResult:
    """Parse a file that lies within `depth` archives or mails."""
    file.seek(0)
    start = (head := file.read(prose.HEAD_SIZE))[: plain_text.HEAD_SIZE]
    is_prose = prose.is_prose(head) and not context.custom_converters(plain_text.TEXT)
    if is_prose and (result := plain_text.read(context, file, start, ParseResult(response.BINARY))):
        return result
    if (
        context.settings.pdf_engine == "pdfium"
        and start.startswith(b"%PDF-")
        and (result := _with_pdfium(context, file))
    ):
        return result
    result = _with_tika(context, file, depth)
    if context.custom_converters(result.mime_type):
        return result
    try:
        if _is_cut_by_padding(context, result):
            result = _rewritten(context, file, result, depth, padding.write_unpadded) or result
        result = _parse_by_format(context, file, start, result, depth) or result
    except Unreadable as error:
        if not result.has_text():
            result.problem = Problem.from_error(error)
    if response.HAS_CELL_VALUES.search(result.mime_type):
        _add_cell_values(context, file, result)
    return result


def _with_tika(context: ExtractionContext, file: IO[bytes], depth: int) -> ParseResult:
    """Parse a file with Tika. If it is encrypted, try each configured password."""

    def attempt(password: str | None) -> ParseResult:
        limit = context.settings.max_characters
        request = partial(context.tika.parse, file, max_characters=limit, timeout=context.timeout, password=password)
        records = request()
        result = response.to_result(records, depth)
        if result.mime_type == response.PDF and text_layer.is_overprinted(result.text):
            records = request(overprinted=True)
            result = response.to_result(records, depth)
        result.password = password
        context.may_copy &= not any(map(response.forbids_copying, records))
        if any(response.TEXT_LIMIT_REACHED in record for record in records):
            context.mark_text_cut(result)
        return result

    result = attempt(None)
    if not result.has_problem("encrypted"):
        return result
    for password in context.passwords():
        # Some formats cannot tell a wrong password from damage.
        if not (opened := attempt(password)).has_problem("encrypted", "failed"):
            return opened
    return ParseResult(result.mime_type, problem=result.problem)


def _with_pdfium(context: ExtractionContext, file: IO[bytes]) -> ParseResult | None:
    """Parse a PDF with PDFium. None if it should be left to Tika."""
    try:
        pdf = context.sandboxed(pdf_text.read, file, context.settings.max_characters)
    except Unreadable:  # Tika may make more of it, and knows the passwords.
        return None
    if not pdf:
        return None
    text = "\n\n".join([*pdf.pages, "\n".join(pdf.other_texts)])
    faults = text_layer.faults_of(pdf.pages, pdf.unmapped_shares)
    if faults.garbled or text_layer.has_doubled_lines(text):  # Tika knows more fonts, and more ways to overprint.
        return None
    result = ParseResult(response.PDF, text_layer.repaired(text), properties=pdf.properties, page_faults=faults)
    context.may_copy &= pdf.may_copy
    if pdf.was_cut:
        context.mark_text_cut(result)
    return result


def _parse_by_format(
    context: ExtractionContext, file: IO[bytes], start: bytes, result: ParseResult, depth: int
) -> ParseResult | None:
    """Improve on Tika's result for the formats that it reads badly. None if Tika's result stands."""
    mime_type, limit = result.mime_type, context.settings.max_characters
    if mime_type == "application/x-sqlite3":
        return context.check_text_limit(ParseResult(mime_type, context.sandboxed(sqlite.read, file, limit)))
    if start.startswith(dca.SIGNATURE):
        return context.check_text_limit(ParseResult("application/dca-rft", context.sandboxed(dca.read, file, limit)))
    if response.is_iwork(result):
        return _from_iwork(context, file, result)
    if mime_type == "message/x-emlx":
        return _rewritten(context, file, result, depth, rewrites.from_apple_mail)
    if response.OOXML.search(mime_type) and (not result.text.strip() or result.has_problem("failed")):
        return _rewritten(context, file, result, depth, rewrites.from_strict_ooxml)
    if mime_type == "application/msword" and result.has_problem("encrypted") and (passwords := context.passwords()):
        return _rewritten(context, file, result, depth, partial(rewrites.from_locked_word, passwords=passwords))
    if XML.search(mime_type) and not depth:
        context.depend_on("xpaths")
        if expressions := context.settings.xpaths:
            results = context.sandboxed(xpaths.evaluate, file, expressions)
            result.properties |= {f"{XPATH}{expression}": values for expression, values in results.items()}
    if "opendocument.spreadsheet" in mime_type:
        result.lead = _first_table(file)
    if as_text := plain_text.read(context, file, start, result):
        as_text.properties |= {name: values for name, values in result.properties.items() if name.startswith(XPATH)}
    return as_text


def _is_cut_by_padding(context: ExtractionContext, result: ParseResult) -> bool:
    """Whether Tika, which counts white space, cut the text only because of padding.

    Plain text and web pages never count, since we decode those ourselves.
    """
    is_decoded_here = plain_text.is_plain(result) or result.mime_type in plain_text.WEB_PAGES
    return result.has_problem("truncated") and not is_decoded_here and context.is_mostly_padding(result.whole_text())


def _from_iwork(context: ExtractionContext, file: IO[bytes], from_tika: ParseResult) -> ParseResult:
    """Read a current Pages, Numbers or Keynote file, of which Tika gave only the properties."""
    from_tika.text, from_tika.members, from_tika.headings, from_tika.lead = "", [], [], None
    if not (document := context.sandboxed(iwork.read, file, context.settings.max_characters)):
        return ParseResult(from_tika.mime_type, problem=response.NEEDS_A_PASSWORD)
    lead = document.first_sheet
    result = ParseResult(document.mime_type, document.text, properties=from_tika.properties, lead=lead)
    if document.lacks_numbers:
        result.mark_truncated(OLD_TABLES)
    return context.check_text_limit(result)


def _add_cell_values(context: ExtractionContext, file: IO[bytes], result: ParseResult) -> None:
    """Add the dates and numbers that a workbook shows in another form, as far as `max_text_size` leaves room."""
    room = context.settings.max_text_size - len(result.whole_text().encode(errors="replace"))
    if room > 0 and (shown := set(NUMBER.findall(result.text.replace(",", "")))):
        with suppress(Unreadable):  # All that the cells show has been read.
            values = context.sandboxed(cell_values.read, file, room - 1)
            if hidden := [value for value in values if value not in shown]:
                result.text += "\n" + " ".join(hidden)


def _rewritten(
    context: ExtractionContext,
    file: IO[bytes],
    result: ParseResult,
    depth: int,
    rewrite: Callable[[IO[bytes], IO[bytes]], bool],
) -> ParseResult | None:
    """Parse the copy that `rewrite` makes of a file. None if it makes none."""
    with tempfile.TemporaryFile() as copy:
        if context.sandboxed(rewrite, file, copy):
            return replace(_with_tika(context, copy, depth), mime_type=result.mime_type)
    return None


def _first_table(file: IO[bytes]) -> str | None:
    """The name of the first sheet of an OpenDocument spreadsheet."""
    with suppress(Exception), zipfile.ZipFile(file) as package, package.open("content.xml") as content:
        if table := FIRST_TABLE.search(content.read(MAX_STYLES_SIZE)):
            return html.unescape(table[1].decode())
    return None
