"""Runs the steps on one file in order, and turns their result into `Content`."""

import io
from functools import partial
from typing import IO

from pipelines.extract import properties
from pipelines.extract.content import Content
from pipelines.extract.context import ExtractionContext
from pipelines.extract.placeholders import is_placeholder_title
from pipelines.extract.result import ParseResult, Problem
from pipelines.extract.steps import embedded, ocr, plain_text
from pipelines.extract.steps.convert import convert
from pipelines.extract.steps.parse import parse
from pipelines.extract.text import decoding, text_layer
from pipelines.extract.text.cleaning import cut, one_line, printable, squeezed_if_over
from pipelines.extract.text.layout import layout_of
from pipelines.extract.tika import response
from pipelines.parsers import Unreadable, archives, images
from pipelines.parsers.pdf import pages as pdf_pages

# Text and tables pack to a tenth or a fiftieth. Only a bomb does this much better, and is this large as well.
BOMB_RATIO = 200
MIN_BOMB_SIZE = 50_000_000
MAX_HEADINGS = 500
MAX_HEADING_LENGTH = 200


def read(context: ExtractionContext, file: IO[bytes]) -> Content:
    """Read a whole file, with its members and its thumbnail."""
    result = _run_steps(context, file, depth=0)
    return _content(context, result, _thumbnail(context, file, result))


def read_beginning(context: ExtractionContext, beginning: IO[bytes]) -> Content | None:
    """Read the start of a file that is too large. None if it is not plain text."""
    typed = response.to_result(context.tika.parse(beginning, max_characters=1, timeout=context.timeout), depth=0)
    if not (plain_text.is_plain(typed) and (result := plain_text.read(context, beginning, b"", typed))):
        return None
    result.problem = Problem("truncated", f"{context.settings.too_large_reason} Only its beginning was read.")
    return _content(context, result, None)


def thumbnail_only(context: ExtractionContext, file: IO[bytes]) -> str | None:
    """Make a file's thumbnail without reading its text, and so without Tika."""
    file.seek(0)
    is_pdf = b"%PDF-" in file.read(1024)
    return _thumbnail(context, file, ParseResult(response.PDF if is_pdf else "image/any"))


def _run_steps(context: ExtractionContext, file: IO[bytes], depth: int, *, may_unlock: bool = True) -> ParseResult:
    """Run every step on a file that lies within `depth` archives or mails."""
    if bomb := _reject_bomb(context, file):
        return bomb
    result = parse(context, file, depth)
    if result.has_problem("encrypted"):
        return result
    read_member = partial(_run_steps, context, depth=depth + 1)
    if depth >= response.MAX_NESTING:
        return result
    embedded.reread_members(context, file, result, read_member)
    if result.has_locked_members and may_unlock:
        # Unlock only once, or a parser that the file has taken over could hand back a locked copy for ever.
        embedded.unlock(context, file, result, partial(_run_steps, context, depth=depth, may_unlock=False))
    convert(context, file, result, read_member, may_guess=not depth)
    ocr.recognize(context, file, result)
    for reason in filter(None, (member.truncation_reason for member in result.members)):
        result.mark_truncated(reason)
    return result


def _reject_bomb(context: ExtractionContext, file: IO[bytes]) -> ParseResult | None:
    """The result for an archive that unpacks to too much, or cannot be measured. None for any other file."""
    file.seek(0)
    if not archives.is_archive(file.read(archives.HEADER_SIZE)):
        return None
    limit = max(min(BOMB_RATIO * file.seek(0, io.SEEK_END), context.max_unpacked_size), MIN_BOMB_SIZE)
    try:
        if context.sandboxed(archives.unpacked_size, file, limit, response.MAX_NESTING) <= limit:
            return None
    except Unreadable as error:
        return ParseResult(response.BINARY, problem=Problem.from_error(error))
    if limit == context.max_unpacked_size:
        context.depend_on("max_file_size")
        return ParseResult(response.BINARY, problem=Problem("too_large", context.unpacked_too_large_reason))
    reason = f"It unpacks to more than {BOMB_RATIO} times its size, as an archive bomb does."
    return ParseResult(response.BINARY, problem=Problem("too_large", reason))


def _thumbnail(context: ExtractionContext, file: IO[bytes], result: ParseResult) -> str | None:
    """Make the thumbnail of a picture or a PDF. For a PDF, also set `result.lead` to its first large text."""
    is_pdf, is_wanted = result.mime_type == response.PDF, context.settings.thumbnails
    if not (is_pdf or ocr.is_picture(result.mime_type)) or result.has_problem("encrypted"):
        return None
    context.depend_on("thumbnails")
    try:
        if is_pdf:
            lead, thumbnail = context.sandboxed(pdf_pages.cover, file, result.password, with_thumbnail=is_wanted)
            result.lead = None if not lead or text_layer.is_garbled(lead) or 0 in result.page_faults.garbled else lead
            return thumbnail
        if is_wanted and ocr.can_decode(context, file, result):
            return context.sandboxed(images.thumbnail, file)
    except Unreadable as error:
        if not result.has_text():
            result.problem = result.problem or Problem.from_error(error)
    return None


def _content(context: ExtractionContext, result: ParseResult, thumbnail: str | None) -> Content:
    """Apply the limits on text and properties, and decide the status and reason."""
    text = squeezed_if_over(printable(result.whole_text()), context.settings.max_text_size)
    if len(body := cut(text, context.settings.max_text_size)) < len(text):
        context.mark_text_cut(result)
    normalized, were_cut = properties.normalized(result.properties)
    if were_cut:
        result.mark_truncated(f"Its properties were cut at {properties.MAX_CHARACTERS:,} characters.")
    if language := decoding.language_of(body):
        normalized.setdefault("language", [language])
    if result.problem:
        status, reason = result.problem
    elif body and result.lacks_ocr:
        status, reason = "truncated", f"Some text may be missing. {result.note}"
    elif body:
        status, reason = "ok", f"The text was read. {result.note}" if result.note else "The text was read in full."
    else:
        status, reason = "empty", f"No text was found in the file. {result.note}".rstrip()
    lead = one_line(result.lead or "")[:MAX_HEADING_LENGTH]
    headings = dict.fromkeys(map(one_line, result.headings[:MAX_HEADINGS]))
    return Content(
        "failed" if status == "truncated" and not body and not were_cut else status,
        one_line(reason),
        None if result.mime_type == response.BINARY and status == "too_large" else result.mime_type,
        body=body or None,
        thumbnail=thumbnail,
        properties=normalized,
        lead=lead if lead and not is_placeholder_title(lead) else None,
        headings=[heading[:MAX_HEADING_LENGTH] for heading in headings if heading],
        layout=layout_of(body),
        may_copy=context.may_copy,
    )
