"""Renders a PDF's pages with PDFium, for thumbnails and OCR, and finds the large text on its first page."""

import io
import math
import re
import statistics
from collections.abc import Iterator
from itertools import dropwhile, groupby, islice, takewhile
from typing import IO, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from pipelines.parsers.renditions import MAX_OCR_SIDE, THUMBNAIL_SIDE, Thumbnail, for_ocr, thumbnail_of

MAY_COPY = 1 << 4
OCR_SCALE = 300 / 72
LINE = re.compile(r"[^\r\n]+")
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
MAX_LINES = 200
MAX_TITLE_LINES = 3
LARGE_POINTS = 16
LARGE_RATIO = 1.2
MAX_IN_MEMORY = 50_000_000


class Cover(NamedTuple):
    """What a PDF's first page gives: its first large text, which can serve as a title, and a thumbnail."""

    large_text: str | None
    thumbnail: Thumbnail | None


class _Line(NamedTuple):
    text: str
    size: float


def opened(file: IO[bytes], password: str | None = None) -> pdfium.PdfDocument:
    """Open a PDF. A small one is loaded into memory, since PDFium calls back into Python for each read of a file."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return pdfium.PdfDocument(file.read() if size <= MAX_IN_MEMORY else file, password)


def may_copy(document: pdfium.PdfDocument) -> bool:
    """Whether its author lets its text and pictures be copied."""
    return bool(raw.FPDF_GetDocUserPermissions(document) & MAY_COPY)


def cover(file: IO[bytes], password: str | None, *, with_thumbnail: bool) -> Cover:
    """Read a PDF's first page. A PDF that forbids copying gets no thumbnail."""
    with opened(file, password) as document:
        document.init_forms()
        page, thumbnail = document[0], None
        if with_thumbnail and may_copy(document):
            thumbnail = thumbnail_of(page.render(scale=THUMBNAIL_SIDE / max(page.get_size())).to_pil())
        return Cover(_first_large_text(list(_lines(page.get_textpage()))), thumbnail)


def render(file: IO[bytes], password: str | None, number: int, *, with_text: bool) -> bytes:
    """One page as a PNG for OCR. Its text layer has been read already, so it is drawn only `with_text`."""
    with opened(file, password) as document:
        page = document[number]
        for text in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
            raw.FPDFPageObj_SetIsActive(text, with_text)
        scale = min(OCR_SCALE, MAX_OCR_SIDE / max(page.get_size()))
        return for_ocr(page.render(scale=scale, grayscale=True).to_pil())


def _lines(text: pdfium.PdfTextPage) -> Iterator[_Line]:
    """Yield the first lines of a page, each with its font size."""
    matrix = raw.FS_MATRIX()
    for line in islice(LINE.finditer(text.get_text_range()), MAX_LINES):
        letters = [line.start() + place for place, character in enumerate(line[0]) if character.isalnum()]
        if len(letters) > 1:
            # Measure a middle letter, to skip a large initial. Many programs write at one size and scale by the matrix.
            index = raw.FPDFText_GetCharIndexFromTextIndex(text, letters[len(letters) // 2])
            raw.FPDFText_GetMatrix(text, index, matrix)
            words = _with_ligatures_in_order(text, line) if RIGHT_TO_LEFT.search(line[0]) else line[0]
            yield _Line(words, abs(raw.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d))


def _with_ligatures_in_order(text: pdfium.PdfTextPage, line: re.Match[str]) -> str:
    """Put right a line from right to left. PDFium reverses the letters of a ligature, which all have the same box."""

    def box(position: int) -> object:
        index = raw.FPDFText_GetCharIndexFromTextIndex(text, position)
        is_presentation_form = index > 0 and raw.FPDFText_GetUnicode(text, index) != ord(line.string[position])
        return (
            text.get_charbox(index)
            if RIGHT_TO_LEFT.match(line.string, position) and not is_presentation_form
            else position
        )

    glyphs = (list(positions) for _, positions in groupby(range(*line.span()), box))
    return "".join(line.string[position] for glyph in glyphs for position in reversed(glyph))


def _first_large_text(lines: list[_Line]) -> str | None:
    if not lines:
        return None
    usual = statistics.median(line.size for line in lines for _ in line.text)
    rest = list(dropwhile(lambda line: line.size < min(LARGE_POINTS, usual * LARGE_RATIO), lines))
    title = takewhile(lambda line: math.isclose(line.size, rest[0].size, rel_tol=0.02), rest[:MAX_TITLE_LINES])
    return " ".join(line.text for line in title).replace("\ufffe", "") or None
